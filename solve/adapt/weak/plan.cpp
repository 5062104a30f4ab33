#include "solve/adapt/weak/plan.h"

#include <numeric>

#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// The level to which the largest of some errors must be cut for the norm of all to fall to `target`.
double threshold(std::vector<double> errors, double power, double target) {
  std::ranges::sort(errors);
  double left = std::pow(target, power);
  for (std::size_t k = 0; k < errors.size(); ++k) {
    const double level = left / static_cast<double>(errors.size() - k);
    if (std::pow(errors[k], power) > level) return std::pow(level, 1 / power);
    left -= std::pow(errors[k], power);
  }
  return INFINITY;
}

/// For each patch, the factor by which its error must fall for the total to reach `target`.
std::vector<double> needs_for(const Indicators& indicators, double target) {
  std::vector<double> locals, pollutions;
  for (const PatchIndicator& patch : indicators.patches) {
    locals.push_back(patch.local);
    pollutions.push_back(patch.pollution);
  }
  // Each kind of error gets about the share of the target that it has now, and what the other does not use.
  const double local = indicators.local_total(), pollution = indicators.total() - local;
  const double least = policy.weak.least_target_share,
               share = local > 0 ? std::lerp(least, 1 - least, local / indicators.total()) : least;
  const double most_local = threshold(locals, 2, std::max(share * target, target - pollution));
  const double most_pollution = threshold(pollutions, 1, std::max((1 - share) * target, target - local));
  for (std::size_t id = 0; id < locals.size(); ++id)
    locals[id] = std::max(locals[id] / most_local, std::sqrt(pollutions[id] / most_pollution));
  return locals;
}

/// The degree that is needed where a constant decay would call for `plain`, from a patch of the given degree.
double with_slowing(double plain, int degree, double decay) {
  const double more = std::max(0.0, plain - degree);
  return plain + policy.weak.slowing * decay * more * (more + 2) / degree;
}

/// The share of a patch's error that a piece keeps, since it varies along axes that the planes do not divide.
double kept_by(std::span<const Plane> planes, const PatchIndicator& indicator) {
  Vector3 rest = indicator.blame;
  for (const Plane& plane : planes) rest[plane.axis] = 0;
  const double all = std::reduce(indicator.blame.begin(), indicator.blame.end());
  return all > 0 ? policy.weak.unsplit_share * std::sqrt(std::reduce(rest.begin(), rest.end()) / all) : 0;
}

/// Graded towards each layer, down to a piece that holds it.
std::vector<Plane> planes_in_layers(const MeshPatch& patch, const PatchIndicator& indicator) {
  const Brick& brick = patch.brick();
  std::vector<Plane> planes;
  for (const int axis : all_axes)
    for (const int end : {0, 1}) {
      const double least = policy.weak.thinnest * brick.rounding(axis) / policy.weak.grading;
      for (double width = brick.width(axis);
           indicator.layers[axis][end] * width > layer_depths(patch.degree) && width > least;) {
        width *= policy.weak.grading;
        planes.push_back({axis, end == 0 ? brick.lo[axis] + width : brick.hi[axis] - width});
      }
    }
  return planes;
}

/// What a patch is divided towards, and the share of each piece that the next one has.
struct Grading {
  std::vector<Edge> edges;
  double share = 0;
};

class Planner {
 public:
  Planner(Mesh& mesh, const WeakPolicy::Limits& limits) : mesh_(mesh), limits_(limits) {}

  void keep(const MeshPatch& patch, int degree) {
    plan.push_back({patch.brick(), degree, patch.partition});
    changed = changed || degree > patch.degree;
  }

  /// So that the patch's error falls by the factor `need` now, and by `further` more in the end. Only a
  /// plan that `is_last` takes all of the degrees that a slow decay calls for.
  void refine(const MeshPatch& patch, const PatchIndicator& indicator, double need, double further,
              bool is_last = false) {
    const int degree = patch.degree, waves = wave_degree(indicator);
    if (waves > limits_.highest_degree) {
      Vector3 blame = indicator.wave_degrees;
      for (double& share : blame) share /= std::ranges::max(indicator.wave_degrees);
      return split(patch, {.decay = 1, .blame = blame, .hull = patch.brick()}, degree, 1);
    }
    if (add_pieces(patch.brick(), planes_in_layers(patch, indicator), degree)) return;
    if (need * further < policy.weak.surplus * indicator.decay && indicator.decay < policy.weak.rough_at_edge)
      return keep(patch, std::max({degree - 1, std::min(degree, limits_.lowest_degree), waves}));
    if (need <= 1 || waves > degree) return keep(patch, std::max(degree, waves));

    // Pollution comes from the singularity itself, so it is sure to fall with a further level.
    const int levels =
        std::clamp(static_cast<int>(std::ceil(std::log(need) / std::log(policy.weak.gain_of_a_level))), 1,
                   std::max(limits_.most_levels, indicator.pollution > indicator.local / 2 ? 2 : 1));
    // At the lowest degree, the coefficients do not yet tell.
    const bool is_lowest = degree <= policy.weak.lowest_degree;
    const double decay = is_lowest ? std::min(indicator.decay, limits_.rough) : indicator.decay;
    if (indicator.decay > policy.weak.fast_decay) {
      // What grading leaves of the error needs a higher degree.
      const Grading grading = towards_edges(patch, indicator.blame);
      const double left = need * kept_by(planes_towards(grading, patch.brick()), indicator);
      const int more =
          static_cast<int>(std::min(2.0, std::log1p(left) / -std::log(std::min(decay, limits_.rough))));
      if (grade(patch, grading, std::max(degree, std::min(degree + more, limits_.highest_degree)), levels))
        return;
    }
    if (decay > limits_.rough || indicator.must_split)
      return split(patch, indicator, degree, std::min(levels, 2));

    // For a piece whose coefficients fall at a rate of their own, and that keeps some share of the error.
    const auto degree_for = [&](double gain, double its_decay, double kept) {
      const double own = std::log(gain) - degree * std::log(decay),
                   rest = std::log(gain * kept) - degree * std::log(its_decay);
      return std::max<double>(limits_.lowest_degree,
                              with_slowing(std::max(own, rest) / -std::log(its_decay), degree, its_decay));
    };
    const auto next_degree = [&](double its_decay, double kept) {
      const double most =
          std::min(degree + limits_.most_degrees - (decay > policy.weak.fast_decay && !is_last ? 1 : 0),
                   limits_.highest_degree);
      return std::max(waves, static_cast<int>(std::min(most, std::ceil(degree_for(need, its_decay, kept)))));
    };
    const auto cost = [&](double its_decay, double kept) {
      return std::pow(degree_for(need * further, its_decay, kept) + limits_.cost_offset, limits_.cost_power);
    };

    // Take whichever reaches the end for least: a higher degree, or a split along fewer or more axes.
    double least = degree < limits_.highest_degree ? cost(decay, 1) : INFINITY;
    std::vector<Plane> best;
    for (const double blame : {policy.weak.least_blame, policy.weak.slight_blame}) {
      const std::vector<Plane> planes = planes_for(patch.brick(), indicator, blame);
      double sum = 0;
      for (const Brick& piece : divide(patch.brick(), planes))
        sum += cost(decay_on(piece, indicator), kept_by(planes, indicator));
      if (decay < policy.weak.fast_decay) sum *= limits_.smooth_split;
      if (sum < least) std::tie(least, best) = std::pair(sum, planes);
    }
    const std::size_t first = plan.size();
    if ((is_lowest && decay > policy.weak.rough_at_edge && degree < limits_.highest_degree) ||
        !add_pieces(patch.brick(), best, degree))
      return keep(patch, next_degree(decay, 1));
    for (std::size_t k = first; k < plan.size(); ++k)
      plan[k].degree = next_degree(decay_on(plan[k].brick, indicator), kept_by(best, indicator));
  }

  /// Likewise, but it gets at least the given degree, or else its pieces keep its own.
  void refine_above(const MeshPatch& patch, const PatchIndicator& indicator, double need, int degree) {
    const std::size_t first = plan.size();
    refine(patch, indicator, need, 1, true);
    if (plan.size() > first + 1) degree = patch.degree;
    for (std::size_t k = first; k < plan.size(); ++k) plan[k].degree = std::max(plan[k].degree, degree);
  }

  /// Divides a patch along the axes that are to blame: towards an end if the trouble is there.
  void split(const MeshPatch& patch, const PatchIndicator& indicator, int degree, int levels) {
    const Brick& brick = patch.brick();
    const std::vector<Plane> planes = planes_for(brick, indicator, policy.weak.least_blame);
    Edge focus{brick};
    bool is_graded = patch.partition->is_whole() && !planes.empty();
    for (const Plane& plane : planes) {
      const double lean = lean_of(indicator, plane.axis);
      is_graded = is_graded && std::abs(lean) > policy.weak.strong_lean;
      focus.brick = focus.brick.section({plane.axis, (lean > 0 ? brick.hi : brick.lo)[plane.axis]});
    }
    if (!(is_graded && grade(patch, {{focus}, policy.weak.grading}, degree, levels)) &&
        !add_pieces(brick, planes, degree))
      keep(patch, degree);
  }

  /// The named edges that lie on it. Grading would not lower an error that varies only along one.
  Grading towards_edges(const MeshPatch& patch, const Vector3& blame = {1, 1, 1}) const {
    Grading grading{.share = limits_.edge_grading};
    std::ranges::copy_if(mesh_.edges, std::back_inserter(grading.edges), [&](const Edge& edge) {
      const auto is_to_blame = [&](int axis) {
        return edge.brick.flat(axis) && blame[axis] >= policy.weak.least_blame;
      };
      return edge.lies_on(patch.brick()) && std::ranges::any_of(all_axes, is_to_blame);
    });
    return grading;
  }

  /// Divides a patch geometrically towards edges. False if it has none, or is too small.
  bool grade(const MeshPatch& patch, const Grading& grading, int degree, int levels) {
    const std::size_t first = plan.size();
    add_graded(patch.brick(), grading, degree, levels, patch.brick().free_axes());
    if (plan.size() > first + 1) return changed = true;
    plan.pop_back();
    return false;
  }

  /// Each level divides the pieces that lie on an edge once along each of `axes`, the longest first. A piece
  /// that has come away from the edges stays whole.
  void add_graded(const Brick& brick, const Grading& grading, int degree, int levels, unsigned axes) {
    std::vector<Plane> planes = planes_towards(grading, brick);
    if (planes.empty() || levels == 0) return plan.push_back({brick, degree});
    std::erase_if(planes, [&](const Plane& plane) { return (axes >> plane.axis & 1U) == 0; });
    if (planes.empty())
      return add_graded(
          brick, grading,
          levels % 2 == 0 ? std::max(std::min(degree, limits_.lowest_degree), degree - 1) : degree,
          levels - 1, brick.free_axes());
    const int axis =
        std::ranges::max(planes, {}, [&](const Plane& plane) { return brick.width(plane.axis); }).axis;
    std::erase_if(planes, [&](const Plane& plane) { return plane.axis != axis; });
    for (const Brick& piece : divide(brick, mesh_.planes.snap(planes, brick)))
      add_graded(piece, grading, degree, levels, axes & ~(1U << axis));
  }

  bool add_pieces(const Brick& brick, const std::vector<Plane>& wanted, int degree) {
    const std::vector<Plane> planes = mesh_.planes.snap(wanted, brick);
    if (planes.empty()) return false;
    for (const Brick& piece : divide(brick, planes)) plan.push_back({piece, degree});
    return changed = true;
  }

  std::vector<PlannedPatch> plan;
  bool changed = false;

 private:
  double lean_of(const PatchIndicator& indicator, int axis) const {
    return limits_.grades || indicator.must_split ? indicator.lean[axis] : 0;
  }

  std::vector<Plane> planes_for(const Brick& brick, const PatchIndicator& indicator,
                                double least_blame) const {
    std::vector<Plane> planes;
    for (int axis = 0; axis < 3; ++axis) {
      if (indicator.blame[axis] < least_blame || brick.flat(axis)) continue;
      const double lean = indicator.decay > limits_.rough ? lean_of(indicator, axis) : 0;
      const double share = std::abs(lean) <= policy.weak.strong_lean ? 0.5
                           : lean > 0                                ? 1 - policy.weak.grading
                                                                     : policy.weak.grading;
      // On a grid of the box, so that neighbours agree.
      const double place =
          (std::lerp(indicator.hull.lo[axis], indicator.hull.hi[axis], share) - brick.lo[axis]) /
          brick.width(axis);
      planes.push_back(
          {axis, std::lerp(brick.lo[axis], brick.hi[axis], std::clamp(std::round(8 * place), 1.0, 7.0) / 8)});
    }
    return planes;
  }

  /// The decay to expect on a half of a patch. Coefficients that fall as rho^-n come from a singularity on
  /// the ellipse of that sum of half-axes. It lies off the end that they lean to, or else beside the middle.
  double decay_on(const Brick& piece, const PatchIndicator& indicator) const {
    const double reach = (indicator.decay + 1 / indicator.decay) / 2;
    double away = 0, leaning = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double lean = indicator.blame[axis] < policy.weak.least_blame ? 0 : indicator.lean[axis];
      leaning = std::max(leaning, std::abs(lean));
      away = std::max(away, piece.center()[axis] > indicator.hull.center()[axis] ? -lean : lean);
    }
    const double z = leaning < policy.weak.strong_lean / 2 ? 2 * reach - 0.8
                     : away > leaning / 2                  ? 2 * reach - 0.3
                                                           : 2 * reach - 1;
    return z - std::sqrt(z * z - 1);
  }

  std::vector<Plane> planes_towards(const Grading& grading, const Brick& brick) const {
    std::vector<Plane> planes;
    for (const Edge& edge : grading.edges)
      for (int axis = 0; axis < 3 && edge.lies_on(brick); ++axis) {
        if (!edge.brick.flat(axis) || brick.flat(axis)) continue;
        const double at = edge.brick.lo[axis];
        const double far = at - brick.lo[axis] < brick.hi[axis] - at ? brick.hi[axis] : brick.lo[axis];
        const bool inside = brick.is_divided_by({axis, at}, 1e-3 * brick.width(axis));
        planes.push_back({axis, inside ? at : std::lerp(at, far, grading.share)});
      }
    return planes;
  }

  Mesh& mesh_;
  const WeakPolicy::Limits& limits_;
};

}  // namespace

int wave_degree(const PatchIndicator& indicator) {
  const double needed = std::ranges::max(indicator.wave_degrees);
  return needed < 1 ? 0 : static_cast<int>(std::min(1e6, std::ceil(policy.weak.wave_margin * needed + 2)));
}

int first_degree(int dimension, double tolerance) {
  const double digits = std::clamp(-std::log10(tolerance), 0.0, 14.0);
  return std::max(
      policy.weak.lowest_degree,
      static_cast<int>(std::lround(policy.weak.by_dimension[dimension - 1].degrees_a_digit * digits)));
}

int marching_degree(int dimension, double tolerance, bool is_higher) {
  const int plain = first_degree(dimension, tolerance) + policy.steps.more_degrees[dimension - 1];
  return is_higher ? std::max(plain, std::min(plain + policy.steps.travel_degrees[dimension - 1],
                                              policy.steps.travel_limit))
                   : plain;
}

bool holds_waves(const Mesh& mesh, const Indicators& indicators) {
  for (std::size_t id = 0; id < mesh.patches.size(); ++id)
    if (wave_degree(indicators.patches[id]) > mesh.patches[id].degree ||
        !planes_in_layers(mesh.patches[id], indicators.patches[id]).empty())
      return false;
  return true;
}

std::optional<std::vector<PlannedPatch>> plan_refinement(Mesh& mesh, const Indicators& indicators,
                                                         double target, double last_target,
                                                         const WeakPolicy::Limits& limits) {
  const std::vector<double> needs = needs_for(indicators, target);
  const bool waves_first =
      !holds_waves(mesh, indicators) && indicators.local_total() > policy.weak.unresolved;

  Planner planner(mesh, limits);
  for (std::size_t id = 0; id < mesh.patches.size(); ++id) {
    planner.refine(mesh.patches[id], indicators.patches[id], waves_first ? 0 : needs[id],
                   std::max(1.0, target / last_target));
  }
  return planner.changed ? std::optional(std::move(planner.plan)) : std::nullopt;
}

std::vector<PlannedPatch> plan_reference(Mesh& mesh, const Indicators& indicators, int dimension,
                                         bool may_resonate, double target) {
  const auto& limits = policy.weak.by_dimension[dimension - 1];
  // All patches gain by their higher degree, and only what that leaves calls for more.
  Indicators raised = indicators;
  std::vector<double> shares;
  for (std::size_t id = 0; id < mesh.patches.size(); ++id) {
    PatchIndicator& patch = raised.patches[id];
    const int more = limits.reference_degrees, degree = mesh.patches[id].degree;
    const double slowed = with_slowing(degree + more, degree, patch.decay) - degree;
    shares.push_back(std::pow(std::max(policy.weak.trusted_decay, patch.decay), more * more / slowed));
    patch.local *= shares[id];
    patch.pollution *= shares[id] * (patch.decay < policy.weak.rough_at_edge ? shares[id] : 1);
  }
  const std::vector<double> rests = needs_for(raised, target);
  const double local = indicators.local_total();
  double largest = 0;
  for (int id = 0; id < std::ssize(mesh.patches); ++id)
    largest = std::max(largest, indicators.share(id, local));

  Planner planner(mesh, limits);
  for (int id = 0; id < std::ssize(mesh.patches); ++id) {
    const MeshPatch& patch = mesh.patches[id];
    const PatchIndicator& indicator = indicators.patches[id];
    const int degree = patch.degree + limits.reference_degrees;
    if (may_resonate && planner.grade(patch, planner.towards_edges(patch), degree, limits.reference_levels))
      continue;
    if (indicator.decay < policy.weak.rough_at_edge &&
        indicators.share(id, local) <
            policy.weak.idle_share * indicators.total() / static_cast<double>(mesh.patches.size())) {
      planner.keep(patch, degree - 1);
      continue;
    }
    const bool is_rough = indicator.decay > policy.weak.rough_at_edge;
    const double need = rests[id] / shares[id];
    if (const int levels =
            static_cast<int>(std::lround(std::log(need + 1) / std::log(policy.weak.gain_of_a_level)));
        is_rough && levels > limits.reference_levels &&
        planner.grade(patch, planner.towards_edges(patch, indicator.blame), degree,
                      std::min(levels, limits.reference_levels + 1)))
      continue;
    const bool matters = indicators.share(id, local) > limits.reference_share * largest;
    if (matters && is_rough &&
        planner.grade(patch, planner.towards_edges(patch, indicator.blame), degree, limits.reference_levels))
      continue;
    if (matters && indicator.decay > policy.weak.singular_decay)
      planner.split(patch, indicator, degree, 1);
    else if (rests[id] > 1)
      planner.refine_above(patch, indicator, need, degree);
    else
      planner.keep(patch, degree);
  }
  return std::move(planner.plan);
}

std::optional<std::vector<PlannedPatch>> plan_sharpening(Mesh& mesh, const Indicators& indicators,
                                                         int dimension, double target) {
  const std::vector<double> needs = needs_for(indicators, target);
  Planner planner(mesh, policy.weak.by_dimension[dimension - 1]);
  for (std::size_t id = 0; id < mesh.patches.size(); ++id)
    planner.refine_above(mesh.patches[id], indicators.patches[id], needs[id], mesh.patches[id].degree);
  return planner.changed ? std::optional(std::move(planner.plan)) : std::nullopt;
}

std::optional<std::vector<PlannedPatch>> plan_halving(Mesh& mesh, std::span<const unsigned> axes) {
  Planner planner(mesh, policy.weak.by_dimension[0]);
  for (std::size_t id = 0; id < axes.size(); ++id) {
    const MeshPatch& patch = mesh.patches[id];
    std::vector<Plane> planes;
    for (const int axis : all_axes)
      if ((axes[id] >> axis & 1U) != 0) planes.push_back({axis, patch.brick().center()[axis]});
    if (!planner.add_pieces(patch.brick(), planes, patch.degree)) planner.keep(patch, patch.degree);
  }
  return planner.changed ? std::optional(std::move(planner.plan)) : std::nullopt;
}

}  // namespace jetspan::detail::weak
