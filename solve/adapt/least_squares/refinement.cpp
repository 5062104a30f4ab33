#include "solve/adapt/least_squares/refinement.h"

#include <algorithm>

#include "solve/adapt/least_squares/smoothness.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::least_squares {
namespace {

/// Waves of very unequal bandwidths need huge amplitudes for mixed terms.
void limit_anisotropy(Degrees& degrees) {
  const int highest = *std::max_element(degrees.begin(), degrees.end());
  for (int& degree : degrees)
    degree = std::max(degree, static_cast<int>(highest * (degrees.size() > 2 ? 0.35 : 0.45)));
}

/// A wave cannot enter a cell that is too coarse for it. That cell then fits zero perfectly, and the
/// indicator shows where the wave is made to die away; refining there would only hide it.
Refinement admit_waves(const Discretisation& space, const std::vector<Assessment>& assessments,
                       double target) {
  const Domain& domain = space.subproblem.operators->model.domain;
  Refinement result;
  for (std::size_t id = 0; id < assessments.size(); ++id) {
    const Cell& cell = space.elements[id].cell;
    const std::vector<int> axes =
        assessments[id].weighted > target ? assessments[id].short_wave_axes : std::vector<int>();
    for (Cell& part : split_along(domain, {cell}, affordable_axes(domain, axes))) {
      part.indicator_before = 0;
      result.mesh.push_back(std::move(part));
    }
  }
  result.changed = result.mesh.size() > assessments.size();
  return result;
}

/// Improves one cell of a mesh.
class Improver {
 public:
  Improver(const Discretisation& space, std::size_t id, const Assessment& assessment, double target,
           std::optional<int> slab_axis)
      : context_(space.context),
        domain_(space.subproblem.operators->model.domain),
        cell_(space.elements[id].cell),
        assessment_(assessment),
        smoothness_(cell_, assessment),
        target_(target),
        gain_(policy.refinement.margin * assessment.weighted / target),
        slab_axis_(slab_axis),
        has_past_(space.subproblem.past != nullptr),
        untried_(cell_.indicator_before == 0),
        alone_(space.elements.size() == 1 &&
               (domain_.dimension() > 3 || volume_share(domain_, cell_.box) > 0.9)),
        cell_count_(slab_axis && !alone_ ? INFINITY : static_cast<double>(space.elements.size())) {
    cell_.indicator_before = assessment.indicator;
  }

  /// `widespread` says that most cells are near the target or above it.
  void add_to(Refinement& result, bool widespread) {
    if (const std::optional<Degrees> degrees = raised_degrees()) {
      result.mesh.emplace_back(cell_).degrees = *degrees;
      result.changed = true;
      return;
    }
    std::vector<int> axes = smoothness_.unresolved_axes(slab_axis_);
    const bool seen = assessment_.unseen_axes == 0;
    const bool unsplittable = seen && !splittable();
    // Past the first slab, what is not smooth in space is mostly a fixed singular point, which no shorter
    // slab helps.
    const bool fixed_point = seen && !smoothness_.smooth() && has_past_;
    if (slab_axis_ && std::erase(axes, *slab_axis_) > 0) {
      // When all cells would gain, a slightly shorter slab is cheaper than a split, which tends to stay.
      if (widespread && seen && gain_ < policy.refinement.widespread_gain &&
          assessment_.indicator < policy.refinement.widespread_indicator)
        axes.clear();
      if (axes.empty() || !(unsplittable || fixed_point))
        result.slab_factor = std::min(result.slab_factor, slab_factor(*slab_axis_, axes));
    }
    if (seen) axes = affordable_axes(domain_, axes);
    const Mesh parts = axes.empty() ? Mesh{cell_} : split_cell(axes);
    result.changed = result.changed || parts.size() != 1 || parts[0].box != cell_.box;
    result.mesh.insert(result.mesh.end(), parts.begin(), parts.end());
  }

 private:
  bool splittable() const { return !affordable_axes(domain_, {0}).empty(); }

  /// The largest basis for each of so many cells. While they are few, a larger one is cheaper than more
  /// faces.
  Index most_functions(double cells) const {
    const double power =
        domain_.dimension() == 3 ? policy.refinement.solid_size_power : policy.refinement.size_power;
    return std::max(
        context_.most_functions,
        static_cast<Index>(static_cast<double>(context_.most_functions_alone) / std::pow(cells, power)));
  }

  bool more_waves_may_help() const {
    if (!splittable()) return true;
    // In a solid one patch is far cheaper than a few, and starts too small to show whether it is smooth.
    const int dimension = domain_.dimension();
    if (alone_ && dimension > 2 && (smoothness_.improving() || (untried_ && assessment_.unseen_axes == 0)))
      return true;
    // At such low degrees a singular point can look smooth, too. Its indicator gives it away.
    return smoothness_.smooth() &&
           (dimension < 3 || alone_ || assessment_.indicator < policy.refinement.solid_smooth ||
            smoothness_.improving());
  }

  /// The degrees that should reach the target, if more waves will help and a patch of that size is allowed.
  std::optional<Degrees> raised_degrees() const {
    if (!more_waves_may_help()) return std::nullopt;
    const int dimension = domain_.dimension();
    const double decay = std::max(policy.refinement.least_decay, smoothness_.decay());
    Index most = most_functions(cell_count_);
    if (!splittable()) most = std::max<Index>(most, policy.refinement.unsplittable_functions);
    if (!slab_axis_ && dimension == 2 && decay > policy.refinement.quick_decay)
      most = std::max(most, context_.most_functions * 5 / 4);
    // A large patch gets no margin, since each degree doubles its cost.
    const double needed =
        std::log(alone_ && dimension > 2 ? gain_ / policy.refinement.margin : gain_) / decay;

    // Decay often quickens with the degree, so a part of the predicted step is worth a try. In many
    // dimensions faces cost so much that any step is.
    for (const double share : {1.0, alone_ ? 0.5 : 0.75, dimension < 4 ? 0.75 : 0.0}) {
      const double steps = std::clamp(share * needed, dimension < 3 ? 2.0 : 1.0, 100.0);
      Degrees degrees = cell_.degrees;
      for (int axis = 0; axis < dimension; ++axis) {
        // Mixed terms need the other axes too, each as far as it is to blame.
        const double directional_indicator =
            smoothness_.directional_indicator(axis, alone_ ? std::nullopt : slab_axis_);
        if (!alone_ && axis == slab_axis_ &&
            (directional_indicator < policy.smoothness.marked_axis || !smoothness_.smooth()))
          continue;
        const int step = static_cast<int>(directional_indicator < policy.smoothness.marked_axis
                                              ? std::round(2 * directional_indicator * steps)
                                              : std::ceil(steps));
        degrees[axis] += alone_ ? std::min(step, std::max(2, cell_.degrees[axis] * 2 / 3)) : step;
      }
      limit_anisotropy(degrees);
      if (function_count(degrees) <= most) return degrees;
    }
    return std::nullopt;
  }

  /// How much shorter the slab must be, if the cell is also halved along `split_axes`.
  double slab_factor(int slab_axis, const std::vector<int>& split_axes) const {
    if (!smoothness_.smooth()) return split_axes.empty() ? 0.25 : policy.refinement.shortening;
    std::vector<double> halved(domain_.dimension(), 1.0);
    for (const int axis : split_axes) halved[axis] = 0.5;
    return std::clamp(smoothness_.widening(slab_axis, target_ / policy.refinement.margin, halved),
                      policy.refinement.shortening, split_axes.empty() ? 0.8 : 1.0);
  }

  /// The cell's parts, with no more waves than they should need.
  Mesh split_cell(const std::vector<int>& axes) const {
    const bool smooth = smoothness_.smooth() || assessment_.indicator < policy.refinement.keeps_degree;
    Cell cell = cell_;
    for (const int axis : axes) {
      // Halving adds a little under log 2 to the gain from each degree.
      const double gain_per_degree =
          -std::log(std::min(0.1, assessment_.indicator)) / cell.degrees[axis] + 0.4;
      const double needed = smooth ? std::ceil(std::log(gain_ / assessment_.indicator) / gain_per_degree) : 0;
      cell.degrees[axis] =
          std::min(cell.degrees[axis], std::max(context_.base_degrees[axis], static_cast<int>(needed)));
    }
    if (!smooth)
      for (int axis = 0; axis < domain_.dimension(); ++axis)
        cell.degrees[axis] = std::min(cell.degrees[axis], context_.base_degrees[axis]);

    const Index most = most_functions(
        slab_axis_ || !smooth ? INFINITY : std::ldexp(cell_count_, static_cast<int>(axes.size())));
    while (function_count(cell.degrees) > most) --*std::max_element(cell.degrees.begin(), cell.degrees.end());

    // At a singular point several rounds would each split the part that holds it: do two at once.
    const bool twice = !smoothness_.smooth() && !slab_axis_ && gain_ > policy.refinement.double_split_gain &&
                       volume_share(domain_, cell.box) < policy.refinement.double_split_volume &&
                       assessment_.indicator < policy.refinement.double_split_indicator;
    Mesh parts;
    for (const Cell& part : split_along(domain_, {cell}, axes))
      for (Cell& piece : twice&& part.box.contains(assessment_.worst_point)
                             ? split_along(domain_, {part}, axes)
                             : Mesh{part})
        parts.push_back(std::move(piece));
    return parts;
  }

  const Context& context_;
  const Domain& domain_;
  Cell cell_;
  const Assessment& assessment_;
  Smoothness smoothness_;
  double target_, gain_;  ///< The indicator is to be divided by `gain_`.
  std::optional<int> slab_axis_;
  bool has_past_, untried_, alone_;
  double cell_count_;  ///< Infinite in a march, where many more will follow.
};

}  // namespace

Refinement plan_refinement(const Discretisation& space, const std::vector<Assessment>& assessments,
                           double target, std::optional<int> slab_axis) {
  const Assessment& worst = worst_of(assessments);
  if (Refinement result = admit_waves(space, assessments, target); result.changed) return result;

  const double reach = Smoothness(space.elements[&worst - assessments.data()].cell, worst).smooth()
                           ? policy.refinement.smooth_reach
                           : policy.refinement.singular_reach;
  const auto near_target =
      std::count_if(assessments.begin(), assessments.end(),
                    [&](const Assessment& other) { return other.weighted > target / 10; });
  Refinement result;
  for (std::size_t id = 0; id < assessments.size(); ++id) {
    const Cell& cell = space.elements[id].cell;
    const Assessment& assessment = assessments[id];
    if (assessment.weighted > std::max(target, worst.weighted / (Smoothness(cell, assessment).own()
                                                                     ? reach
                                                                     : policy.refinement.borrowed_reach))) {
      Improver(space, id, assessment, target, slab_axis)
          .add_to(result, 2 * near_target >= std::ssize(assessments));
    } else {
      result.mesh.push_back(cell);
      if (assessment.weighted <= target) result.mesh.back().indicator_before = 0;
    }
  }

  return result;
}

}  // namespace jetspan::detail::least_squares
