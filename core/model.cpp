#include "core/model.h"

#include <fmt/format.h>

namespace jetspan::detail {

std::string stated_point(const Model& model, std::span<const double> point, int digits) {
  std::string text;
  for (int axis = 0; axis < std::ssize(point); ++axis) {
    const AxisMap map = model.map_of(axis);
    const double position = map.position(point[axis]);
    text += fmt::format("{}{}", axis > 0 ? ", " : "", model.coordinates[axis]);
    text += !map.moves          ? fmt::format(" = {:.{}g}", position, digits)
            : map.is_infinite() ? fmt::format(" at {:.{}g} from its end", position, digits)
                                : fmt::format(" at {:.{}g} of its range", position, digits);
  }
  return text;
}

}  // namespace jetspan::detail
