#include "solve/drivers/volumes/solve.h"

#include "core/collocation.h"
#include "solve/forms/formula_sets.h"
#include "solve/forms/volumes/policy.h"
#include "solve/mesh/volumes/cell_tree.h"
#include "solve/time/volumes/march.h"
#include "solve/verify/boundary_count.h"

namespace jetspan::detail::volumes {
namespace {

/// Whether a formula has a feature that cells of every size so far might miss. One rule may meet it by
/// chance.
bool hides(const Model& model, NodeId root, const Locus* locus, int count,
           std::span<const double> parameters) {
  const GivenFormulas formulas(model.graph, {&root, 1});
  if (formulas.empty()) return false;
  Box box = model.domain.bounds();
  // A search stays clear of its box's faces, on which conditions lie.
  for (int axis = 0; axis < box.dimension() && locus != nullptr; ++axis) {
    box.lo[axis] -= 1e3 * model.rounding(axis);
    box.hi[axis] += 1e3 * model.rounding(axis);
  }
  return std::ranges::any_of(std::array{count, count + count / 4}, [&](int own) {
    const std::vector counts(model.dimension(), own);
    const Box& bounds = model.domain.bounds();
    const std::vector<GivenFormulas::Finding> findings =
        locus != nullptr ? formulas.search(locus_points(model, *locus, bounds, counts), box,
                                           locus_of(model, *locus, box), parameters)
                         : formulas.search(quadrature(model.domain, bounds, counts), box,
                                           volume_of(model.domain, false), parameters);
    return std::ranges::any_of(findings,
                               [](const GivenFormulas::Finding& finding) { return finding.missed > 0; });
  });
}

bool has_hidden_data(const Model& model, std::span<const double> parameters) {
  const int kind = model.dimension() - 2;
  const auto is_time = [&](Locus::Fixed fixed) { return fixed.axis == model.time_axis; };
  return std::ranges::any_of(model.equations,
                             [&](const Equation& equation) {
                               return hides(model, equation.residual, nullptr, policy.data_points[kind],
                                            parameters);
                             }) ||
         std::ranges::any_of(model.conditions, [&](const Condition& condition) {
           const bool is_start = std::ranges::any_of(condition.locus.fixed, is_time);
           return hides(model, condition.residual, &condition.locus,
                        (is_start ? policy.start_points : policy.data_points)[kind], parameters);
         });
}

bool is_plain(const Model& model, const Evolution& evolution) {
  return evolution.last > evolution.first && model.weak_feature.empty() && !model.auto_feature &&
         model.maps.empty() && model.auxiliary_count == 0 && !model.has_delay() &&
         model.point_loads().empty();
}

}  // namespace

std::optional<Result> solve(Budget& budget, const Model& model, const std::vector<double>& parameters,
                            IfSmooth if_smooth) {
  const std::optional<Evolution> evolution = evolution_of(model);
  const std::optional<LawTapes> law =
      evolution && is_plain(model, *evolution) ? LawTapes::of(*evolution) : std::nullopt;
  if (!evolution || !law || has_hidden_data(model, parameters)) throw Unfit{};

  const double tolerance = budget.options.tolerance;
  const int dimension = evolution->instant.dimension();
  SharpLimit limit(budget, model, 2);
  Result best;
  const char* cause = "smaller ones would take too long";
  try {
    for (int depth = policy.first_depth[dimension - 1];
         best.estimate() > tolerance && depth <= CellTree::most_level; ++depth) {
      const double work_before = budget.work;
      std::optional<Marched> marched = march(budget, model, *evolution, *law, parameters, depth);
      if (!marched && !std::isfinite(best.estimate())) throw Unfit{};
      if (!marched) {
        cause = "on smaller ones a state arises at which the equations are not finite, or not hyperbolic";
        break;
      }
      best = {.errors = std::vector(model.unknown_count(), 0.0)};
      best.modes.push_back({std::move(marched->field), parameters});
      budget.has_solution = true;
      limit.add(*evolution, best, policy.negligible_change * tolerance,
                marched->is_smooth ? policy.smooth_gain
                : model.linear     ? policy.contact_gain
                                   : policy.shock_gain);
      best.indicator = best.residual = limit.change();
      budget.monitor.report({.stage = "estimating",
                             .patches = static_cast<int>(best.modes[0].field.patches().size()),
                             .error_estimate = best.estimate()});
      if (marched->is_smooth && limit.gain() > 0 && if_smooth == IfSmooth::give_way &&
          best.estimate() > tolerance)
        return std::nullopt;
      // The error of a shock falls with the root of the cells' size.
      const double work = budget.work - work_before,
                   needed = work * std::pow(best.estimate() / tolerance, 2 * dimension);
      const bool is_hopeless = std::isfinite(needed) && needed > 10 * policy.most_work;
      if (!std::isfinite(budget.options.max_seconds) &&
          work > (is_hopeless ? policy.hopeless_share : 1) * policy.most_work / dimension)
        break;
    }
  } catch (const Interrupted&) {
    if (best.modes.empty()) throw;
    cause = "smaller ones would not fit the limits on time and memory";
  }
  if (best.estimate() > tolerance)
    best.failure = lack_of_sharpness(best.estimate(), "smeared over a few cells", cause);
  if (std::optional<Failure> lack =
          best.failure ? std::nullopt : test_boundary_count(model, best.modes.data()))
    best.failure = std::move(lack);
  return best;
}

}  // namespace jetspan::detail::volumes
