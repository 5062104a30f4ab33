#include "io/problem_shape_text.h"

#include "io/toml_text.h"

namespace jetspan::detail {

std::string shape_keys(const ShapeEntry& shape) {
  switch (shape.type) {
    case ShapeEntry::Type::box:
      return fmt::format(R"(type = "box", min = {}, max = {})", quoted_list(shape.first),
                         quoted_list(shape.second));
    case ShapeEntry::Type::ball:
      return fmt::format(R"(type = "ball", center = {}, radius = {})", quoted_list(shape.first),
                         quoted(shape.radius));
    case ShapeEntry::Type::cylinder:
      return fmt::format(R"(type = "cylinder", from = {}, to = {}, radius = {})", quoted_list(shape.first),
                         quoted_list(shape.second), quoted(shape.radius));
    case ShapeEntry::Type::curve:
      return fmt::format(R"(type = "curve", s = {}, x = {}, y = {})", quoted_list(shape.first),
                         quoted(shape.second[0]), quoted(shape.second[1]));
    default: break;
  }
  std::vector<std::string> corners;
  for (std::size_t k = 0; k < shape.first.size(); ++k)
    corners.push_back(quoted_list({shape.first[k], shape.second[k]}));
  return fmt::format(R"(type = "polygon", points = [{}])", fmt::join(corners, ", "));
}

}  // namespace jetspan::detail
