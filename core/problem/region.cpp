#include "core/problem/region.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/formula.h"
#include "core/geometry/primitive.h"
#include "core/language/limits.h"

namespace jetspan::detail {
namespace {

using Kind = SyntaxNode::Kind;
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
    if (node.kind == Kind::add || node.kind == Kind::subtract || node.kind == Kind::multiply) continue;
    if (node.kind != Kind::name)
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

class ShapeBuilder {
 public:
  ShapeBuilder(const Description& description, std::span<const SyntaxPtr> definitions, Scope& scope)
      : description_(description), definitions_(definitions), scope_(scope) {}

  ShapePtr build(const ShapeEntry& shape) {
    const std::string& name = shape.name.value;
    if (name == "boundary")
      fail(shape.name, "'boundary' means the whole boundary; give this shape another name");
    const std::vector<double> a = numbers(shape.first);
    if (shape.type == Type::curve) return curve_shape(name, curve(shape), a[0], a[1]);
    const std::vector<double> b = numbers(shape.second);
    if (shape.type == Type::box) return box_shape(name, {a, b});
    if (shape.type == Type::ball) return ball_shape(name, a, scope_.number(shape.radius));
    if (shape.type == Type::cylinder)
      return cylinder_shape(name, {a[0], a[1], a[2]}, {b[0], b[1], b[2]}, scope_.number(shape.radius));
    std::vector<std::array<double, 2>> corners;
    for (std::size_t k = 0; k < a.size(); ++k) corners.push_back({a[k], b[k]});
    return polygon_shape(name, std::move(corners));
  }

  /// A box round all shapes, of the domain or not, and round the point sources.
  ShapePtr window(int dimension) {
    Box box{std::vector<double>(dimension, INFINITY), std::vector<double>(dimension, -INFINITY)};
    for (const ShapeEntry& entry : description_.shapes) {
      if (dimension_of(entry) != dimension)
        fail(entry.name, fmt::format("in an open domain every shape has its {} dimensions", dimension));
      const Box own = with_place(entry.name, 0, [&] { return build(entry); })->bounds;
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
};

}  // namespace

int dimension_of(const ShapeEntry& shape) {
  if (shape.type == Type::polygon || shape.type == Type::curve) return 2;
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

CurveFunction curve_of(const ShapeEntry& shape, const Description& description,
                       std::span<const SyntaxPtr> definitions, Scope& scope) {
  return ShapeBuilder(description, definitions, scope).curve(shape);
}

std::vector<std::string> domain_shapes(const Description& description) {
  std::vector<std::string> names;
  if (const SyntaxPtr syntax = description.shape ? parse_expression(*description.shape) : nullptr)
    for (const SyntaxNode& node : syntax->nodes)
      if (node.kind == Kind::name) names.push_back(node.name);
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
  const SyntaxPtr syntax = parse_expression(*description.shape);
  const std::vector<const ShapeEntry*> entries = resolve(description, *syntax);
  ShapeBuilder builder(description, definitions, scope);
  std::map<const ShapeEntry*, ShapePtr> built;
  std::vector<ShapePtr> shapes;
  for (const SyntaxNode& node : syntax->nodes) {
    if (const ShapeEntry* entry = entries[shapes.size()]) {
      if (!built.contains(entry))
        built[entry] = with_place(entry->name, 0, [&] { return builder.build(*entry); });
      shapes.push_back(built[entry]);
      continue;
    }
    if (node.kind == Kind::name) {
      shapes.push_back(builder.window(region_dimension(description)));
      continue;
    }
    const auto combine = node.kind == Kind::add        ? shape_union
                         : node.kind == Kind::subtract ? shape_difference
                                                       : shape_intersection;
    shapes.push_back(with_place(syntax->text, node.offset,
                                [&] { return combine(shapes[node.operands[0]], shapes[node.operands[1]]); }));
  }
  return shapes.back();
}

}  // namespace jetspan::detail
