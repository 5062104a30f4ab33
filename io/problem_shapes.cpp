#include "io/problem_shapes.h"

namespace jetspan::detail {

using Names = TomlReader::Names;
using Type = ShapeEntry::Type;

void read_shape(const TomlReader& reader, const Text& name, const toml::node& node, Description& problem) {
  if (!node.is_table())
    reader.refuse(node, R"(a shape is written as { type = "ball", center = [0, 0], radius = 1 })");
  const toml::table& keys = *node.as_table();
  const auto get = [&](std::string_view key) -> const toml::node& {
    return reader.required(keys, key, name);
  };
  const Text type = reader.string(get("type"), "type");
  const auto allow = [&](Names known) {
    known.emplace_back("type");
    reader.allow_keys(keys, known, fmt::format("a {}", type.value));
  };
  ShapeEntry shape{.name = name};
  if (type.value == "box") {
    allow({"min", "max"});
    shape = {name, Type::box, reader.scalars(get("min"), "[0, 0]"), reader.scalars(get("max"), "[1, 1]")};
  } else if (type.value == "ball" || type.value == "disk" || type.value == "sphere") {
    allow({"center", "radius"});
    shape = {name, Type::ball, reader.scalars(get("center"), "[0, 0]"), {}, reader.scalar(get("radius"))};
  } else if (type.value == "cylinder") {
    allow({"from", "to", "radius"});
    shape = {name, Type::cylinder, reader.scalars(get("from"), "[0, 0, 0]", 3),
             reader.scalars(get("to"), "[0, 0, 1]", 3), reader.scalar(get("radius"))};
  } else if (type.value == "curve") {
    allow({"s", "x", "y"});
    shape = {name,
             Type::curve,
             reader.scalars(get("s"), R"([0, "2*pi"])", 2),
             {reader.scalar(get("x")), reader.scalar(get("y"))}};
  } else if (type.value == "polygon") {
    allow({"points"});
    shape.type = Type::polygon;
    for (const toml::node& point : reader.list(get("points"), "[[0, 0], [1, 0], [0, 1]]")) {
      const std::vector<Text> corner = reader.scalars(point, "[x, y]", 2);
      shape.first.push_back(corner[0]);
      shape.second.push_back(corner[1]);
    }
  } else {
    const Names types{"box", "ball", "disk", "sphere", "polygon", "curve", "cylinder"};
    fail(type, fmt::format("'{}' is no type of shape{}", type.value,
                           suggestion_or_list(type.value, types, "the types are")));
  }
  problem.shapes.push_back(std::move(shape));
}

}  // namespace jetspan::detail
