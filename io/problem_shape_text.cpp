#include "io/problem_shape_text.h"

#include "io/shapes/readers.h"
#include "io/toml_text.h"

namespace jetspan::detail {
namespace {

using Type = ShapeEntry::Type;

std::string polygon_keys(const ShapeEntry& shape) {
  std::vector<std::string> corners;
  for (std::size_t k = 0; k < shape.first.size(); ++k)
    corners.push_back(quoted_list({shape.first[k], shape.second[k]}));
  if (shape.corners)
    for (const auto& [x, y] : *shape.corners) corners.push_back(fmt::format("[{}, {}]", x, y));
  return fmt::format(R"(type = "polygon", points = [{}])", fmt::join(corners, ",\n  "));
}

std::string drawing_keys(const Drawing& drawing) {
  std::string text = R"(type = "drawing", labels = [)";
  const auto out = std::back_inserter(text);
  for (const std::vector<std::string>& label : drawing.labels)
    fmt::format_to(out, "[{0}{1}{0}], ", label.empty() ? "" : "'", fmt::join(label, "', '"));
  text += "], strokes = [\n";
  for (const Stroke& stroke : drawing.strokes) {
    fmt::format_to(out, "  [{}, {}", static_cast<int>(stroke.kind), stroke.label);
    for (const auto& [x, y] : stroke.points) fmt::format_to(out, ", {}, {}", x, y);
    for (const double number : stroke.numbers) fmt::format_to(out, ", {}", number);
    text += "],\n";
  }
  return text + "]";
}

std::string own_keys(const ShapeEntry& shape) {
  const std::string first = quoted_list(shape.first), second = quoted_list(shape.second);
  switch (shape.type) {
    case Type::box: return fmt::format(R"(type = "box", min = {}, max = {})", first, second);
    case Type::ball:
      return fmt::format(R"(type = "ball", center = {}, radius = {})", first, quoted(shape.radius));
    case Type::cylinder:
      return fmt::format(R"(type = "cylinder", from = {}, to = {}, radius = {})", first, second,
                         quoted(shape.radius));
    case Type::curve:
      return fmt::format(R"(type = "curve", s = {}, x = {}, y = {})", first, quoted(shape.second[0]),
                         quoted(shape.second[1]));
    case Type::drawing: return drawing_keys(*shape.drawing);
    case Type::surface:
      return fmt::format("type = \"surface\", facets = '''\n{}'''", obj_text(shape.mesh->list()));
    case Type::extrude:
      return fmt::format(R"(type = "extrude", shape = {}, z = {})", quoted(shape.section), first);
    case Type::revolve: return fmt::format(R"(type = "revolve", shape = {})", quoted(shape.section));
    default: return polygon_keys(shape);
  }
}

}  // namespace

std::string shape_keys(const ShapeEntry& shape) {
  std::string text = own_keys(shape);
  for (const auto& [key, values] : {std::pair{"fillet", &shape.fillet}, std::pair{"scale", &shape.scale},
                                    std::pair{"rotate", &shape.rotate}, std::pair{"move", &shape.move}})
    if (!values->empty()) text += fmt::format(", {} = {}", key, quoted_list(*values));
  return text;
}

}  // namespace jetspan::detail
