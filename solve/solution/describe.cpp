#include "solve/solution/describe.h"

#include <fmt/format.h>

namespace jetspan::detail {

std::string quoted(const Source& source) {
  return fmt::format("{}{}`{}`", source.place, source.place.empty() ? "" : ": ", source.text);
}

std::string describe_point(const Model& model, std::span<const double> point) {
  return stated_point(model, point.first(model.dimension()), 4);
}

}  // namespace jetspan::detail
