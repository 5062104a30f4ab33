#include "core/problem/region.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/formula.h"
#include "core/geometry/primitive.h"
#include "core/language/limits.h"

namespace jetspan::detail {
namespace {

using NodeKind = SyntaxNode::Kind;
using Type = ShapeEntry::Type;

/// The name of all of space, unless a shape has it.
constexpr std::string_view everywhere = "everywhere";
/// The window reaches beyond the shapes by this share of their largest width.
constexpr double window_margin = 0.75;

// The entry that each node names, or null for an operation and for all of space.
std::vector<const ShapeEntry*> resolve(const Description& description, const Syntax& syntax) {
  if (std::ssize(syntax.nodes) >= std::ptrdiff_t{2} * max_shapes)
    fail(syntax.text, fmt::format("this names shapes more than {} times, which is the limit", max_shapes));
  std::vector<std::string> names;
  for (const ShapeEntry& shape : description.shapes) names.push_back(shape.name.value);
  std::vector<const ShapeEntry*> entries;
  for (const SyntaxNode& node : syntax.nodes) {
    entries.push_back(nullptr);
    if (node.kind == NodeKind::add || node.kind == NodeKind::subtract || node.kind == NodeKind::multiply)
      continue;
    if (node.kind != NodeKind::name)
      fail(syntax.text, node.offset,
           "a shape is made of names from [shapes] with + (union), - (difference) and * (intersection)");
    const auto found = std::ranges::find(names, node.name);
    if (found == names.end() && node.name == everywhere) {
      if (names.empty())
        fail(syntax.text, node.offset,
             "an open domain needs a body or a material under [shapes], which also tells its dimension");
      continue;
    }
    if (found == names.end())
      fail(syntax.text, node.offset,
           fmt::format("'{}' is not under [shapes]{}", node.name,
                       suggestion_or_list(node.name, names, "the shapes are")));
    entries.back() = &description.shapes[found - names.begin()];
  }
  return entries;
}

bool is_swept(const ShapeEntry& shape) { return shape.type == Type::extrude || shape.type == Type::revolve; }

std::vector<std::string> names_in(const Text& expression) {
  std::vector<std::string> names;
  const SyntaxPtr syntax = parse_expression(expression);
  for (const SyntaxNode& node : syntax->nodes)
    if (node.kind == NodeKind::name) names.push_back(node.name);
  return names;
}

class ShapeBuilder {
 public:
  ShapeBuilder(const Description& description, std::span<const SyntaxPtr> definitions, Scope& scope)
      : description_(description), definitions_(definitions), scope_(scope) {}

  ShapePtr build(const ShapeEntry& shape) {
    if (!built_.contains(&shape)) built_[&shape] = with_place(shape.name, 0, [&] { return make(shape); });
    return built_[&shape];
  }

  ShapePtr build(const Text& expression) {
    const SyntaxPtr syntax = parse_expression(expression);
    const std::vector<const ShapeEntry*> entries = resolve(description_, *syntax);
    std::vector<ShapePtr> shapes;
    for (const SyntaxNode& node : syntax->nodes) {
      if (node.kind == NodeKind::name) {
        const ShapeEntry* entry = entries[shapes.size()];
        shapes.push_back(entry != nullptr ? build(*entry) : window(region_dimension(description_)));
        continue;
      }
      const auto combine = node.kind == NodeKind::add        ? shape_union
                           : node.kind == NodeKind::subtract ? shape_difference
                                                             : shape_intersection;
      shapes.push_back(with_place(syntax->text, node.offset, [&] {
        return combine(shapes[node.operands[0]], shapes[node.operands[1]]);
      }));
    }
    return shapes.back();
  }

  /// A box round all shapes, of the domain or not, and round the point sources.
  ShapePtr window(int dimension) {
    Box box{std::vector<double>(dimension, INFINITY), std::vector<double>(dimension, -INFINITY)};
    for (const ShapeEntry& entry : description_.shapes) {
      if (dimension_of(entry) == 2 && dimension == 3 && std::ranges::any_of(description_.shapes, is_swept))
        continue;
      if (dimension_of(entry) != dimension)
        fail(entry.name, fmt::format("in an open domain every shape has its {} dimensions", dimension));
      const Box own = build(entry)->bounds;
      for (int axis = 0; axis < dimension; ++axis) {
        box.lo[axis] = std::min(box.lo[axis], own.lo[axis]);
        box.hi[axis] = std::max(box.hi[axis], own.hi[axis]);
      }
    }
    Graph& graph = scope_.graph();
    const std::vector<double> origin(scope_.coordinates().size());
    for (int k = 0; k < scope_.marker_count(); ++k) {
      const Marker delta = scope_.marker(k);
      if (delta.kind != Marker::Kind::delta || delta.axis >= dimension ||
          !graph.uses(delta.argument).is_formula())
        continue;
      const NodeId slope = graph.derivative(delta.argument, delta.axis);
      if (!graph.is_constant(slope) || graph.is_zero(slope)) continue;
      const double place = -graph.evaluate(delta.argument, {.coordinates = origin}) / graph[slope].value;
      box.lo[delta.axis] = std::min(box.lo[delta.axis], place);
      box.hi[delta.axis] = std::max(box.hi[delta.axis], place);
    }
    double width = 0;
    for (int axis = 0; axis < dimension; ++axis) width = std::max(width, box.width(axis));
    for (int axis = 0; axis < dimension; ++axis) {
      box.lo[axis] -= window_margin * width;
      box.hi[axis] += window_margin * width;
    }
    return box_shape(std::string(window_name), box);
  }

  CurveFunction curve(const ShapeEntry& shape) {
    Scope& scope = curve_scope();
    std::array<NodeId, 4> outputs{};
    for (int k = 0; k < 2; ++k) {
      const Value value = scope.lower(shape.second[k]);
      outputs[k] = scope.expand(value.re);
      if (!scope.algebra().is_real(value) || scope.graph().uses(value.re).normals ||
          scope.graph().uses(outputs[k]).parameters || scope.traits(value.re).delta)
        fail(shape.second[k], 0, "a curve's x and y must be real functions of s");
      outputs[k + 2] = scope.graph().derivative(outputs[k], 0);
    }
    return [formula = Formula(scope.graph(), outputs)](double s) {
      thread_local std::vector<double> values;
      formula.run({.coordinates = {&s, 1}}, values);
      return std::array{formula.output(values, 0), formula.output(values, 1), formula.output(values, 2),
                        formula.output(values, 3)};
    };
  }

 private:
  ShapePtr make(const ShapeEntry& shape) {
    const std::string& name = shape.name.value;
    if (name == "boundary")
      fail(shape.name, "'boundary' means the whole boundary; give this shape another name");
    const Affine map = placement_of(shape, scope_);
    const auto placed = [](const ShapePtr& plane, const Affine& own) {
      return own == Affine() ? plane : mapped_shape(*plane, own);
    };
    const std::vector<double> a = numbers(shape.first);
    if (shape.type == Type::curve) return placed(curve_shape(name, curve(shape), a[0], a[1]), map);
    const std::vector<double> b = numbers(shape.second), shift = numbers(shape.move);
    const auto point = [&](std::vector<double> own) {
      if (own.size() <= 3) {
        std::copy_n(map(Brick::vector_of(own)).begin(), own.size(), own.begin());
        return own;
      }
      for (std::size_t k = 0; k < shift.size(); ++k) own[k] += shift[k];
      return own;
    };
    const double scale = scale_of(shape);
    const Affine scaled = map.after(Affine::scaling({scale, scale, scale}));
    switch (shape.type) {
      case Type::box:
        if (shape.rotate.empty()) return box_shape(name, {point(a), point(b)});
        return a.size() == 2 ? mapped_shape(*box_shape(name, {a, b}), map) : mapped_box(name, {a, b}, map);
      case Type::ball: return ball_shape(name, point(a), scope_.number(shape.radius));
      case Type::cylinder:
        return cylinder_shape(name, map(Brick::vector_of(a)), map(Brick::vector_of(b)),
                              scope_.number(shape.radius));
      case Type::drawing: return placed(drawing_shape(name, *shape.drawing), scaled);
      case Type::surface: return mesh_shape(name, shape.mesh, scaled);
      case Type::extrude: return swept_shape(name, section(shape), Interval{a[0], a[1]}, map);
      case Type::revolve: return swept_shape(name, section(shape), std::nullopt, map);
      default: break;
    }
    std::vector<Vector2> corners = corners_of(shape, scope_);
    for (Vector2& corner : corners) corner = scale * corner;
    std::vector<double> fillets = numbers(shape.fillet);
    if (fillets.size() == 1) fillets = std::vector(corners.size(), fillets[0]);
    if (!fillets.empty() && fillets.size() != corners.size())
      fail(shape.fillet[0],
           fmt::format("fillet takes one radius, or one for each of the {} corners", corners.size()));
    return placed(polygon_shape(name, std::move(corners), std::move(fillets)), map);
  }

  double scale_of(const ShapeEntry& shape) {
    const double scale = shape.scale.empty() ? 1 : scope_.number(shape.scale[0]);
    if (shape.scale.size() > 1 || !(scale >= 1e-30 && scale <= 1e30))
      fail(shape.scale[0], "scale must be one positive number");
    return scale;
  }

  ShapePtr section(const ShapeEntry& shape) {
    const SyntaxPtr syntax = parse_expression(shape.section);
    const std::vector<const ShapeEntry*> entries = resolve(description_, *syntax);
    for (std::size_t k = 0; k < entries.size(); ++k)
      if (syntax->nodes[k].kind == NodeKind::name &&
          (entries[k] == nullptr || dimension_of(*entries[k]) != 2))
        fail(shape.section, syntax->nodes[k].offset,
             fmt::format("only a plane shape can be {}, and '{}' is none",
                         shape.type == Type::extrude ? "extruded" : "revolved", syntax->nodes[k].name));
    return build(shape.section);
  }

  std::vector<double> numbers(const std::vector<Text>& texts) {
    std::vector<double> values;
    for (const Text& text : texts) values.push_back(scope_.number(text));
    return values;
  }

  // A curve sees its parameter s and the definitions, and no coordinate or unknown.
  Scope& curve_scope() {
    if (!curve_scope_) {
      curve_scope_.emplace(description_.complex);
      curve_scope_->add_coordinate({"s"});
      for (std::size_t k = 0; k < definitions_.size(); ++k)
        if (const Text& name = description_.definitions[k].name; name.value != "s")
          curve_scope_->add_definition(name, definitions_[k]);
    }
    return *curve_scope_;
  }

  const Description& description_;
  std::span<const SyntaxPtr> definitions_;
  Scope& scope_;
  std::optional<Scope> curve_scope_;
  std::map<const ShapeEntry*, ShapePtr> built_;
};

}  // namespace

int dimension_of(const ShapeEntry& shape) {
  if (shape.type == Type::polygon || shape.type == Type::curve || shape.type == Type::drawing) return 2;
  if (shape.type == Type::surface || is_swept(shape)) return 3;
  const auto dimension = std::ssize(shape.first);
  if (shape.type == Type::cylinder && (dimension != 3 || shape.second.size() != 3))
    fail(shape.name, "a cylinder's 'from' and 'to' each need three numbers");
  if (shape.type == Type::box && shape.first.size() != shape.second.size())
    fail(shape.name, "a box's 'min' and 'max' need the same number of entries");
  if (dimension < 1 || dimension > max_dimensions)
    fail(shape.name,
         fmt::format("this shape has {} dimensions; it can have 1 to {}", dimension, max_dimensions));
  return static_cast<int>(dimension);
}

std::vector<Vector2> corners_of(const ShapeEntry& shape, Scope& scope) {
  std::vector<Vector2> corners = shape.corners ? *shape.corners : std::vector<Vector2>();
  for (std::size_t k = 0; k < shape.first.size(); ++k)
    corners.push_back({scope.number(shape.first[k]), scope.number(shape.second[k])});
  return corners;
}

CurveFunction curve_of(const ShapeEntry& shape, const Description& description,
                       std::span<const SyntaxPtr> definitions, Scope& scope) {
  return ShapeBuilder(description, definitions, scope).curve(shape);
}

ShapePtr build_shape(const ShapeEntry& shape, const Description& description,
                     std::span<const SyntaxPtr> definitions, Scope& scope) {
  return ShapeBuilder(description, definitions, scope).build(shape);
}

Affine placement_of(const ShapeEntry& shape, Scope& scope) {
  const int dimension = dimension_of(shape), count = static_cast<int>(shape.rotate.size());
  if (count > 0 && !(count == 1 && dimension == 2) && !((count == 1 || count == 3) && dimension == 3))
    fail(shape.rotate[0],
         "rotate takes one angle for a plane shape, and for a solid one about z, or three about x, y and z");
  if (!shape.move.empty() && std::ssize(shape.move) != dimension)
    fail(shape.move[0], fmt::format("move needs a number for each of the shape's {} coordinates", dimension));
  Affine map;
  for (int k = 0; k < count; ++k) {
    const Text& text = shape.rotate[k];
    const double degrees = scope.number(text);
    const std::vector<SyntaxNode> nodes = parse_expression(text)->nodes;
    if (std::abs(degrees) < 7 && std::ranges::count(nodes, "pi", &SyntaxNode::name) > 0 &&
        text.value.find("180") == std::string::npos)
      fail(text, "rotate is in degrees, and this looks like radians");
    map = Affine::rotation(count == 1 ? 2 : k, degrees).after(map);
  }
  for (std::size_t k = 0; k < shape.move.size() && dimension <= 3; ++k)
    map.shift[k] = scope.number(shape.move[k]);
  return map;
}

std::vector<std::string> domain_shapes(const Description& description) {
  std::vector<std::string> names =
      description.shape ? names_in(*description.shape) : std::vector<std::string>();
  for (const ShapeEntry& shape : description.shapes)
    if (is_swept(shape) && std::ranges::count(names, shape.name.value) > 0)
      std::ranges::copy(names_in(shape.section), std::back_inserter(names));
  return names;
}

int region_dimension(const Description& description) {
  if (!description.shape) {
    const auto is_space = [](const RangeEntry& range) { return range.name.value != "t"; };
    if (description.shapes.empty() || std::ranges::any_of(description.ranges, is_space)) return 0;
    const Text& name = description.shapes[0].name;
    fail(name, fmt::format("no domain uses this shape; add shape = \"{}\" under [domain]", name.value));
  }
  const SyntaxPtr syntax = parse_expression(*description.shape);
  const std::vector<const ShapeEntry*> entries = resolve(description, *syntax);
  const auto first = std::ranges::find_if(entries, [](const ShapeEntry* entry) { return entry != nullptr; });
  const ShapeEntry& leader = first != entries.end() ? **first : description.shapes[0];
  const int dimension = dimension_of(leader);
  for (std::size_t k = 0; k < entries.size(); ++k)
    if (entries[k] != nullptr && dimension_of(*entries[k]) != dimension)
      fail(syntax->text, syntax->nodes[k].offset,
           fmt::format("'{}' has {} dimensions, but '{}' has {}", entries[k]->name.value,
                       dimension_of(*entries[k]), leader.name.value, dimension));
  return dimension;
}

ShapePtr build_region(const Description& description, std::span<const SyntaxPtr> definitions, Scope& scope) {
  if (!description.shape) return nullptr;
  return ShapeBuilder(description, definitions, scope).build(*description.shape);
}

}  // namespace jetspan::detail
