#include "solve/response/resolution.h"

namespace jetspan::detail::weak {

std::vector<double> widths_a_degree(const Model& model) {
  constexpr double slack = 1.3;  // The highest of all are hardly ever determined.
  std::vector<double> widths(model.dimension(), INFINITY);
  for (const FittedField& field : model.field_fit.fields)
    for (int axis = 0; axis < model.dimension(); ++axis)
      if ((model.graph.uses(field.value).axes >> axis & 1U) != 0 && field.degrees.back() > 0)
        widths[axis] =
            std::min(widths[axis], slack * model.domain.bounds().width(axis) / field.degrees.back());
  return widths;
}

std::vector<PlannedPatch> resolving(std::vector<PlannedPatch> plan, std::span<const double> widths) {
  for (std::size_t k = 0; k < plan.size(); ++k)
    for (int axis = 0; axis < std::ssize(widths); ++axis)
      while (plan[k].brick.width(axis) > widths[axis] * plan[k].degree) {
        const auto [lower, upper] = plan[k].brick.halves({axis, plan[k].brick.center()[axis]});
        plan[k] = {lower, plan[k].degree};
        plan.push_back({upper, plan[k].degree});
      }
  return plan;
}

}  // namespace jetspan::detail::weak
