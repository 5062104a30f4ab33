#include "solve/discrete/least_squares/context.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/geometry/bodies.h"
#include "core/geometry/region.h"
#include "jetspan/errors.h"
#include "solve/forms/condition_count.h"
#include "solve/forms/policy.h"
#include "solve/forms/residual_form.h"
#include "solve/solution/describe.h"

namespace jetspan::detail::least_squares {
namespace {

/// More digits pay for larger patches. More dimensions make each degree dearer.
int base_degree(const Model& model, double tolerance) {
  const double digits = std::clamp(-std::log10(tolerance), 3.0, 13.0);
  double degree = std::max(0, highest_order(model) - 2);
  switch (model.dimension()) {
    case 1: degree += 8 + digits; break;
    case 2: degree += 5 + 0.95 * digits; break;
    case 3: degree += 3.5 + 0.6 * digits; break;
    case 4: degree += 3.5 + 0.3 * digits; break;
    default: degree += model.dimension() < 9 ? 4 : 2;
  }
  return static_cast<int>(std::lround(degree));
}

std::vector<Vector2> find_ambiguous_corners(const Model& model) {
  const int order = highest_order(model);
  const bool is_system = order == 1 && !model.time_axis && model.unknown_count() > 1;
  std::vector<Vector2> points;
  if (model.domain.shape_dimension() != 2 || !(order == 4 || is_system)) return points;
  constexpr double slight = 1e-6;
  for (const auto& [point, turn] : outline_corners(model.domain.region()->outline()))
    if (std::abs(turn) > slight && turn < (is_system ? 0 : std::numbers::pi / 2 - slight))
      points.push_back(point);
  return points;
}

/// A hinged polygon does not bend as the curve that it stands for (Babuska's paradox), but points between the
/// joints of a run cannot tell the two apart.
void refuse_hinged_runs(const Model& model) {
  if (!model.domain.shape() || !has_runs(model.domain.region()->outline())) return;
  for (const Condition& condition : model.conditions)
    if (model.graph.uses(condition.residual).normals &&
        std::ranges::any_of(model.graph.slots({&condition.residual, 1}),
                            [](Slot slot) { return slot.derivative.order() >= 2; }))
      throw InputError(
          quoted(condition.source) +
          " takes second derivatives along the normal of a polygon with many sides, which then does not "
          "behave as the curve that it stands for. Draw the curve with arcs or splines");
}

}  // namespace

Context::Context(const Model& model, Budget& shared, Device& device)
    : budget(shared),
      solver(device.open_patch_solver()),
      waves(budget.options.seed, budget.options.tolerance * policy.bases.leak),
      surplus(surplus_conditions(model)),
      ambiguous_corners(find_ambiguous_corners(model)) {
  refuse_hinged_runs(model);
  const int dimension = model.dimension(), base = base_degree(model, budget.options.tolerance);
  base_degrees.assign(dimension, base);
  most_functions = dimension > 4 ? policy.bases.most_functions_5d
                                 : function_count(Degrees(dimension, base + (dimension == 1   ? 10
                                                                             : dimension == 4 ? 2
                                                                                              : 3)));
  const Index alone[] = {80, 720, 2000, 4000, 5100};
  most_functions_alone = std::max(most_functions, alone[std::min(dimension, 5) - 1] / model.unknown_count());
}

}  // namespace jetspan::detail::least_squares
