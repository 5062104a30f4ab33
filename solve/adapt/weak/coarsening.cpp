#include "solve/adapt/weak/coarsening.h"

#include <bit>

#include "solve/adapt/weak/plan.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// A joined patch may have so many degrees more than the usual one.
constexpr int more_degrees = 2;
/// An error that rose over the last half of a step is taken to go on rising for so many more.
constexpr double half_steps_ahead = 4;

/// Of a step on a patch, which is mostly that of multiplying by its matrices.
double step_cost(const Brick& brick, int degree) {
  return std::pow(static_cast<double>(Polynomials::count(std::popcount(brick.free_axes()), degree) + 8),
                  policy.steps.cost_power);
}

/// Patches that take the place of some, and what a step on them costs.
struct Cover {
  std::vector<PlannedPatch> patches;
  double cost = 0;

  void add(const Cover& other) {
    patches.insert(patches.end(), other.patches.begin(), other.patches.end());
    cost += other.cost;
  }
};

/// A group of patches is one new patch, or two groups on either side of a plane. The best choice for each
/// group is found once. Joining pairs as they come would leave patches that match no neighbour.
class Coarsener {
 public:
  Coarsener(const PatchMesh& mesh, const Indicators& indicators, JointFit& fit, const CoarseningAim& aim)
      : mesh_(mesh), indicators_(indicators), fit_(fit), aim_(aim) {}

  Cover alone(int id, int least_degree) const {
    const MeshPatch& patch = mesh_[id];
    const PatchIndicator& indicator = indicators_.patches[id];
    const bool spares = patch.degree > std::max(least_degree, wave_degree(indicator)) &&
                        indicator.local < aim_.allowed * std::min(indicator.decay, policy.weak.rough_at_edge);
    return spares ? fresh({patch.brick(), patch.degree - 1, patch.partition}, {&id, 1})
                  : Cover{{{patch.brick(), patch.degree, patch.partition}},
                          step_cost(patch.brick(), patch.degree)};
  }

  const Cover& best(std::span<const int> group) {
    Brick hull = Brick::nothing();
    for (const int id : group) hull.enclose(mesh_[id].brick());
    if (const auto found = known_.find(hull); found != known_.end()) return found->second;
    Cover cheapest{.cost = INFINITY};
    for (const int axis : all_axes) {
      const std::optional<double> position = parting(group, hull, axis);
      if (!position) continue;
      std::array<std::vector<int>, 2> sides;
      for (const int id : group) sides[mesh_[id].brick().lo[axis] < *position ? 0 : 1].push_back(id);
      Cover both = best(sides[0]);
      both.add(best(sides[1]));
      if (both.cost < cheapest.cost) cheapest = std::move(both);
    }
    if (cheapest.patches.empty()) {
      cheapest.cost = 0;
      for (const int id : group) cheapest.add(alone(id, aim_.usual_degree));
    }
    if (cheapest.patches.size() == 2) cheapest = joined(group, hull, std::move(cheapest));
    return known_[hull] = std::move(cheapest);
  }

 private:
  Cover fresh(const PlannedPatch& patch, std::span<const int> group) const {
    const bool is_whole = std::ranges::all_of(group, [&](int id) { return mesh_[id].partition->is_whole(); });
    const double setting_up = is_whole ? policy.steps.whole_setting_up : policy.steps.cut_setting_up;
    return {{patch}, step_cost(patch.brick, patch.degree) * (1 + setting_up / aim_.steps_left)};
  }

  /// The plane across an axis, nearest to the middle, that passes between the patches.
  std::optional<double> parting(std::span<const int> group, const Brick& hull, int axis) const {
    std::vector<Interval> ranges;
    for (const int id : group) ranges.push_back(mesh_[id].brick().range(axis));
    std::ranges::sort(ranges, {}, &Interval::lo);
    const auto offset = [&](double position) { return std::abs(position - hull.center()[axis]); };
    std::optional<double> nearest;
    for (double reached = ranges[0].hi; const Interval& range : ranges) {
      if (range.lo >= reached && !hull.flat(axis) && (!nearest || offset(range.lo) < offset(*nearest)))
        nearest = range.lo;
      reached = std::max(reached, range.hi);
    }
    return nearest;
  }

  /// One patch for the group, if that holds the solution for less than the pair does.
  Cover joined(std::span<const int> group, const Brick& hull, Cover pair) {
    double local = 0;
    PatchIndicator waves;
    for (const int id : group) {
      const PatchIndicator& own = indicators_.patches[id];
      local = std::hypot(local, own.local);
      for (const int axis : all_axes)
        if (!hull.flat(axis))
          waves.wave_degrees[axis] =
              std::max(waves.wave_degrees[axis],
                       own.wave_degrees[axis] * hull.width(axis) / mesh_[id].brick().width(axis));
    }
    const int lowest = std::max(aim_.usual_degree, wave_degree(waves));
    int highest =
        std::max({aim_.usual_degree + more_degrees, pair.patches[0].degree, pair.patches[1].degree});
    while (highest >= lowest && fresh({hull, highest}, group).cost >= pair.cost) --highest;
    if (highest < lowest || 2 * local > aim_.allowed) return pair;
    const Matrix misses = fit_.misses(group, hull, highest);
    for (int degree = lowest; degree <= highest; ++degree) {
      // What is coming nearer would soon need the patches again.
      const double earlier = misses(0, degree), now = misses(1, degree);
      const double ahead = now > earlier ? now * std::pow(now / earlier, half_steps_ahead) : earlier;
      if (std::hypot(local, aim_.emphasis(hull) * ahead) < aim_.allowed) return fresh({hull, degree}, group);
    }
    return pair;
  }

  const PatchMesh& mesh_;
  const Indicators& indicators_;
  JointFit& fit_;
  const CoarseningAim& aim_;
  std::map<Brick, Cover> known_;  ///< By the group's hull.
};

}  // namespace

std::optional<std::vector<PlannedPatch>> plan_coarsening(const PatchMesh& mesh, const PatchMesh& first,
                                                         const Indicators& indicators, JointFit& fit,
                                                         const CoarseningAim& aim) {
  std::vector<std::vector<int>> groups(first.size());
  double before = 0;
  for (int id = 0; id < std::ssize(mesh); ++id) {
    const Brick& brick = mesh[id].brick();
    const auto root = std::ranges::find_if(first, [&](const MeshPatch& own) {
      return own.brick().contains(brick.lo) && own.brick().contains(brick.hi);
    });
    groups.at(root - first.begin()).push_back(id);
    before += step_cost(brick, mesh[id].degree);
  }
  Coarsener coarsener(mesh, indicators, fit, aim);
  Cover all;
  for (const std::vector<int>& group : groups)
    if (!group.empty())
      all.add(group.size() == 1 ? coarsener.alone(group[0], policy.weak.lowest_degree)
                                : coarsener.best(group));
  return all.cost < (1 - policy.steps.least_saving) * before ? std::optional(std::move(all.patches))
                                                             : std::nullopt;
}

}  // namespace jetspan::detail::weak
