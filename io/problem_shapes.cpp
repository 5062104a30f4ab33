#include "io/problem_shapes.h"

#include "core/language/lexer.h"
#include "io/shapes/readers.h"
#include "io/shapes/shape_files.h"

namespace jetspan::detail {
namespace {

using Names = TomlReader::Names;
using Type = ShapeEntry::Type;

class ShapeReader {
 public:
  ShapeReader(const TomlReader& reader, const Text& name, const toml::table& keys, Description& problem)
      : reader_(reader),
        keys_(keys),
        problem_(problem),
        shape_{name},
        type_(reader.string(get("type"), "type")) {}

  ShapeEntry run() {
    const std::string& type = type_.value;
    if (type == "box") {
      start(Type::box, {"min", "max"});
      shape_.first = reader_.scalars(get("min"), "[0, 0]");
      shape_.second = reader_.scalars(get("max"), "[1, 1]");
    } else if (type == "ball" || type == "disk" || type == "sphere") {
      start(Type::ball, {"center", "radius"});
      shape_.first = reader_.scalars(get("center"), "[0, 0]");
      shape_.radius = reader_.scalar(get("radius"));
    } else if (type == "cylinder") {
      start(Type::cylinder, {"from", "to", "radius"});
      shape_.first = reader_.scalars(get("from"), "[0, 0, 0]", 3);
      shape_.second = reader_.scalars(get("to"), "[0, 0, 1]", 3);
      shape_.radius = reader_.scalar(get("radius"));
    } else if (type == "curve") {
      start(Type::curve, {"s", "x", "y"});
      shape_.first = reader_.scalars(get("s"), R"([0, "2*pi"])", 2);
      shape_.second = {reader_.scalar(get("x")), reader_.scalar(get("y"))};
    } else if (type == "polygon") {
      start(Type::polygon, {"points", "file", "fillet", "scale"});
      if (!read_file_unless("points")) read_points();
    } else if (type == "drawing") {
      start(Type::drawing,
            keys_.contains("strokes") ? Names{"strokes", "labels", "scale"} : Names{"file", "only", "scale"});
      if (!read_file_unless("strokes")) read_strokes();
    } else if (type == "surface") {
      start(Type::surface, {keys_.contains("facets") ? "facets" : "file", "scale"});
      if (!read_file_unless("facets")) read_facets();
    } else if (type == "extrude" || type == "revolve") {
      type == "extrude" ? start(Type::extrude, {"shape", "z"}) : start(Type::revolve, {"shape"});
      shape_.section = reader_.string(get("shape"), "shape, which combines names from [shapes],");
      if (type == "extrude") shape_.first = reader_.scalars(get("z"), "[0, 1]", 2);
    } else {
      const Names types{"box",      "ball",    "disk",    "sphere",  "polygon", "curve",
                        "cylinder", "drawing", "surface", "extrude", "revolve"};
      fail(type_,
           fmt::format("'{}' is no type of shape{}", type, suggestion_or_list(type, types, "the types are")));
    }
    shape_.fillet = one_or_more("fillet");
    shape_.scale = one_or_more("scale");
    shape_.rotate = one_or_more("rotate");
    shape_.move = one_or_more("move");
    return std::move(shape_);
  }

 private:
  const toml::node& get(std::string_view key) const { return reader_.required(keys_, key, shape_.name); }

  void start(Type type, Names known) {
    shape_.type = type;
    known.insert(known.end(), {"type", "rotate", "move"});
    reader_.allow_keys(keys_, known, fmt::format("{} {}", type == Type::extrude ? "an" : "a", type_.value));
  }

  std::vector<Text> one_or_more(std::string_view key) const {
    const toml::node* node = keys_.get(key);
    if (node == nullptr) return {};
    return node->is_array() ? reader_.scalars(*node, "") : std::vector{reader_.scalar(*node)};
  }

  /// `key` holds what the file would.
  bool read_file_unless(std::string_view key) {
    if (keys_.contains(key) && keys_.contains("file"))
      fail(shape_.name, fmt::format("{} takes either '{}' or 'file'", shape_.name.value, key));
    if (!keys_.contains("file") && (keys_.contains(key) || shape_.type == Type::polygon)) return false;
    const std::filesystem::path path = reader_.path(get("file"));
    Names only;
    for (const Text& part : reader_.strings(keys_, "only")) only.push_back(part.value);
    with_place(reader_.string(get("file"), "file"), 0, [&] { read_shape_file(shape_, path, only); });
    problem_.files.push_back(std::filesystem::absolute(path));
    return true;
  }

  void read_points() {
    const toml::array& points = reader_.list(get("points"), "[[0, 0], [1, 0], [0, 1]]");
    std::vector<Vector2> corners;
    for (const toml::node& point : points) {
      const toml::array& pair = reader_.list(point, "[x, y]", 2);
      if (const Vector2 corner{TomlReader::number(pair[0]), TomlReader::number(pair[1])};
          std::isfinite(corner[0] + corner[1]))
        corners.push_back(corner);
    }
    if (corners.size() == points.size()) {
      shape_.corners = std::make_shared<const std::vector<Vector2>>(std::move(corners));
      return;
    }
    for (const toml::node& point : points) {
      const std::vector<Text> corner = reader_.scalars(point, "[x, y]", 2);
      shape_.first.push_back(corner[0]);
      shape_.second.push_back(corner[1]);
    }
  }

  /// As a solution file has them: each is its kind, its label, its points and its numbers.
  void read_strokes() {
    Drawing drawing{.labels = {}};
    for (const toml::node& label : reader_.list(get("labels"), "[[]]")) {
      std::vector<std::string>& parts = drawing.labels.emplace_back();
      for (const toml::node& part : reader_.list(label, "[]"))
        if (!is_valid_name(parts.emplace_back(reader_.string(part, "a label").value)))
          reader_.refuse(part, "this is no name");
    }
    for (const toml::node& entry : reader_.list(get("strokes"), "[[0, 0, 0, 0, 1, 1]]")) {
      std::vector<double> numbers;
      for (const toml::node& number : reader_.list(entry, "[0, 0, 0, 0, 1, 1]"))
        numbers.push_back(TomlReader::number(number));
      const Index size = std::ssize(numbers) - 2;
      const bool is_line = size == 4 && numbers[0] == 0, is_arc = size == 8 && numbers[0] == 1;
      const Index count = is_line ? 2 : is_arc ? 3 : size / 3;
      if (!(is_line || is_arc ||
            (size % 3 == 0 && count >= 2 && count <= max_spline_degree + 1 && numbers[0] == 2)) ||
          !(numbers[1] >= 0 && numbers[1] < static_cast<double>(drawing.labels.size())))
        reader_.refuse(entry, "this is no stroke");
      Stroke& stroke =
          drawing.strokes.emplace_back(Stroke{static_cast<Stroke::Kind>(static_cast<int>(numbers[0])),
                                              {},
                                              {numbers.begin() + 2 + 2 * count, numbers.end()},
                                              static_cast<int>(numbers[1])});
      for (Index k = 1; k <= count; ++k) stroke.points.push_back({numbers[2 * k], numbers[2 * k + 1]});
    }
    shape_.drawing = std::make_shared<const Drawing>(std::move(drawing));
  }

  void read_facets() {
    const Text text = reader_.string(get("facets"), "facets");
    shape_.mesh = with_place(
        shape_.name, 0, [&] { return std::make_shared<const TriangleMesh>(read_obj("facets", text.value)); });
  }

  const TomlReader& reader_;
  const toml::table& keys_;
  Description& problem_;
  ShapeEntry shape_;
  Text type_;
};

}  // namespace

void read_shape(const TomlReader& reader, const Text& name, const toml::node& node, Description& problem) {
  if (!node.is_table())
    reader.refuse(node, R"(a shape is written as { type = "ball", center = [0, 0], radius = 1 })");
  problem.shapes.push_back(ShapeReader(reader, name, *node.as_table(), problem).run());
}

}  // namespace jetspan::detail
