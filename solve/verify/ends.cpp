#include "solve/verify/ends.h"

#include <fmt/format.h>

#include "autodiff/tape.h"
#include "solve/solution/describe.h"
#include "solve/solution/integral.h"

namespace jetspan::detail {

std::optional<Failure> test_ends(const Model& model, const Mode& mode, bool has_failed) {
  constexpr double closed = 1e-2, rounding = 1e-4;  // Of the first width, and of the largest.
  if (std::ranges::none_of(model.maps, &AxisMap::moves)) return std::nullopt;
  const Points points = integration_rule(model.domain, mode.field);
  const Tape tape(model.graph, {&model.density, 1}, Tape::Derivatives::none);
  const Matrix densities =
      tape.run(points, mode.field.evaluate(points, tape.slots()), mode.parameters).values;
  const double largest = std::ranges::max(densities.values());
  const bool starts_open =
      std::ranges::all_of(model.maps, [](const AxisMap& map) { return map.kind == AxisMap::Kind::plain; });
  for (Index i = 0; i < points.size(); ++i)
    if (has_failed ? starts_open && densities(0, i) < closed * densities(0, 0)
                   : densities(0, i) < -rounding * largest)
      return Failure{
          .message = fmt::format("the ends of a range meet or cross near {}; end the time before that, or "
                                 "give the end a [guess]",
                                 describe_point(model, points[i]))};
  return std::nullopt;
}

}  // namespace jetspan::detail
