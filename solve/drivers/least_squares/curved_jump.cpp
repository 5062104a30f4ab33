#include "solve/drivers/least_squares/curved_jump.h"

#include <fmt/format.h>

#include "core/geometry/shape_side.h"
#include "core/sampling.h"
#include "core/switches.h"
#include "jetspan/errors.h"
#include "solve/adapt/estimate.h"
#include "solve/drivers/least_squares/forward.h"
#include "solve/forms/policy.h"
#include "solve/solution/describe.h"

namespace jetspan::detail::least_squares {
namespace {

/// The most that halving the width can divide the blur's error by.
constexpr double most_fall = 16;

/// The error that the blur leaves in `narrow`, going by its difference from `wide`, which has twice the
/// width.
std::vector<double> blur_errors(const Model& model, const Field& narrow, const Field& wide,
                                double tolerance) {
  Random random(1);
  const Points points = sample_interior(model.domain, 20000, Sampling::halton, random);
  const std::vector<Slot> slots = value_slots(model.unknown_count());
  ErrorEstimate estimate(model, tolerance);
  estimate.add(wide.evaluate(points, slots), narrow.evaluate(points, slots),
               std::vector<double>(points.size(), 1.0), {}, policy.blur.safety);
  return estimate.errors();
}

}  // namespace

Result solve_with_curved_jump(Context& context, const Model& model, std::vector<double> parameters) {
  for (const Equation& equation : model.equations)
    if (reads(model.graph, equation.residual,
              [&](NodeId id) { return shape_of_side(model.graph, id) != nullptr; }))
      throw InputError(
          quoted(equation.source) +
          " has a material that jumps on a drawn or swept shape. That needs weak patches, which cannot "
          "solve this problem; describe the material by a formula");
  const Operators operators(model);
  const double tolerance = context.budget.options.tolerance;
  const auto is_blur = [](const Parameter& parameter) { return parameter.kind == Parameter::Kind::blur; };
  double& blur = parameters[std::find_if(model.parameters.begin(), model.parameters.end(), is_blur) -
                            model.parameters.begin()];

  Result best =
      solve_forward(context, operators, parameters,
                    std::max(tolerance / policy.blur.tolerance_margin, blur / policy.blur.width_margin));
  if (best.failure && best.failure->status == Status::ill_posed) return best;
  best.errors.assign(model.unknown_count(), INFINITY);
  double last_change = NAN;
  for (double work = 0; work < policy.blur.most_work && best.estimate() > tolerance &&
                        !context.budget.monitor.should_stop(0.3);) {
    blur /= 2;
    const double work_before = context.budget.work;
    Result result;
    try {
      result =
          solve_forward(context, operators, parameters,
                        std::max(tolerance / policy.blur.tolerance_margin, blur / policy.blur.width_margin));
    } catch (const Interrupted&) {
      break;
    }
    if (result.failure) break;
    const std::vector<double> changes =
        blur_errors(model, result.modes[0].field, best.modes[0].field, tolerance);
    // Changes fall steadily with the width. One that does not means that the points have missed a layer, as
    // they may where an unknown places it.
    const double change = std::ranges::max(changes);
    if ((change > tolerance && change > 2 * last_change) ||
        (last_change > most_fall * std::max(change, tolerance)))
      break;
    last_change = change;
    for (std::size_t k = 0; k < changes.size(); ++k) result.errors[k] += changes[k];
    best = std::move(result);
    work = context.budget.work - work_before;
  }
  if (best.estimate() > tolerance)
    best.failure = {
        Status::not_converged,
        fmt::format("the estimated error is {:.1e}, above the tolerance: in {} a material jumps on a curved "
                    "or slanted surface, or at a value of an unknown, and each digit there takes very many "
                    "patches. A ramp in place of the jump is cheaper",
                    best.estimate(), quoted(model.curved_flux_jump.value_or(Source{})))};
  return best;
}

}  // namespace jetspan::detail::least_squares
