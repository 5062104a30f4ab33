// Integrals, means, extremes and values over a place.

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "core/enclosure.h"
#include "core/language/scope.h"

namespace jetspan::detail {
namespace {

bool may_hold_outside(const Graph& graph, NodeId test, const Box& window) {
  if (test == no_node) return true;
  const Formula formula(graph, test);
  std::vector<Interval> ranges;
  for (int side = 0; side < 2 * window.dimension(); ++side) {
    Box beyond{std::vector(window.dimension(), -1e100), std::vector(window.dimension(), 1e100)};
    (side % 2 == 0 ? beyond.hi : beyond.lo)[side / 2] = (side % 2 == 0 ? window.lo : window.hi)[side / 2];
    enclose(formula, beyond.lo, beyond.hi, ranges);
    if (formula.output(ranges, 0).hi != 0) return true;
  }
  return false;
}

}  // namespace

NodeId Scope::region(const std::string& name) {
  const NodeId test = find_region_(*this, name);
  for (int axis = 0; axis < std::ssize(frames_); ++axis)
    if (!map_of(axis).is_identity() && (graph().uses(test).axes >> axis & 1U) != 0)
      throw InputError(
          fmt::format("a shape cannot lie along {}, whose range moves or is infinite; write its test out, as "
                      "in x^2 + y^2 < 1",
                      coordinates_[axis]));
  if (std::ranges::find(tested_shapes_, name) == tested_shapes_.end()) tested_shapes_.push_back(name);
  return test;
}

void Scope::set_shapes(RegionFinder finder, std::vector<std::string> of_domain) {
  find_region_ = std::move(finder);
  domain_shapes_ = std::move(of_domain);
}

bool Scope::is_of_domain(const std::string& part) const {
  return part == "boundary" || std::ranges::count(domain_shapes_, part.substr(0, part.find('.'))) > 0;
}

// The rest is first every coordinate that is not named.
Extent Scope::extent_of(const SyntaxNode& node, const std::vector<Value>& operands, const Origin& origin) {
  const PlaceSyntax place = node.place ? *node.place : PlaceSyntax();
  const std::size_t arguments = operands.size() - place.at.size() - place.tests;
  Extent extent;
  Axes named = 0, fixed = 0;
  for (const Value& coordinate : std::span(operands).subspan(1, arguments - 1)) {
    const std::optional<int> axis = axis_at(coordinate);
    if (!axis)
      throw InputError(fmt::format("the later arguments of {0} name coordinates, as in {0}(a, {1})",
                                   node.name, coordinates_[0]));
    named |= only_axis(*axis);
  }
  for (const PlaceName& part : place.on) {
    if (const auto axis = axis_of(part.name)) {
      named |= only_axis(*axis);
    } else if (is_of_domain(part.name)) {
      extent.on_boundary = true;
      extent.parts.push_back(part.name);
    } else {
      const NodeId test = with_place(origin.syntax->text, part.offset, [&] { return region(part.name); });
      extent.surface = extent.surface == no_node ? test : graph().make(Op::logical_or, extent.surface, test);
    }
  }
  if (extent.on_boundary && extent.surface != no_node)
    throw InputError("take the boundary and a surface inside the domain one at a time");
  if (std::ranges::count(extent.parts, "boundary") > 0) extent.parts.clear();
  for (std::size_t k = 0; k < place.at.size(); ++k) {
    const Origin at{origin.syntax, place.at[k].offset};
    const auto axis = axis_of(place.at[k].name);
    if (!axis)
      fail(at, fmt::format("'{}' is no coordinate{}", place.at[k].name,
                           suggestion_or_list(place.at[k].name, coordinates_, "the coordinates are")));
    if (((fixed | named) >> *axis & 1U) != 0) fail(at, fmt::format("{} is named twice", place.at[k].name));
    fixed |= only_axis(*axis);
    const std::optional<double> known = reference(*axis, operands[arguments + k], at);
    if (!known && node.name != "value")
      fail(at, fmt::format("the range of {} moves, so only value can be taken between its ends",
                           place.at[k].name));
    extent.unplaced |= known ? 0 : only_axis(*axis);
    extent.fixed.push_back({*axis, known ? *known : number(operands[arguments + k], at)});
  }
  for (const Value& test : std::span(operands).last(place.tests)) {
    if (!test.is_test) throw InputError("'where' needs a test, such as y < 1");
    extent.test = extent.test == no_node ? expand(test.re)
                                         : graph().make(Op::logical_and, extent.test, expand(test.re));
  }
  if (node.name == "value" && (named != 0 || extent.is_surface() || extent.fixed.empty()))
    throw InputError(fmt::format("value takes a point, as in value(u at {} = 0)", coordinates_[0]));
  if (window_ && node.name != "value" && !extent.is_surface() && !place.has_region &&
      may_hold_outside(graph(), extent.test, *window_))
    throw InputError(
        fmt::format("in an open domain {0} needs a bounded place: a surface, as in {0}(... on NAME), or a "
                    "shape, as in {0}(... in NAME)",
                    node.name));
  if (named != 0 || node.name == "value") extent.rest = ~(named | fixed) & axes_below(coordinates_.size());
  for (int axis = 0; axis < std::ssize(frames_); ++axis) {
    const bool is_rest = (extent.rest >> axis & 1U) != 0;
    if (node.name == "mean" && map_of(axis).is_infinite() && !is_rest && (fixed >> axis & 1U) == 0 &&
        !extent.is_surface() && extent.test == no_node)
      throw InputError(fmt::format("there is no mean over the infinite range of {}; take the integral",
                                   coordinates_[axis]));
    if (moves(axis) && is_rest && (dependence(operands[0]) >> axis & 1U) != 0 &&
        (dependence(position(axis)) & ~extent.rest) != 0)
      throw InputError(
          fmt::format("the range of {0} moves, so this cannot be a function of {0}; fix {0} too, or "
                      "let it run over {0}",
                      coordinates_[axis]));
  }
  return extent;
}

NodeId Scope::reduce(Reduction reduction, NodeId argument) {
  const Traits inner = traits(argument);
  if (inner.delta) throw InputError("delta cannot be integrated; state the value with 'at x = ...'");
  const Extent& extent = reduction.extent;
  if (inner.jump && extent.surface == no_node && (extent.on_boundary || extent.fixed.empty()))
    throw InputError(
        "jump needs a surface inside the domain: add 'on NAME' for a shape, or a plane such as 'at x = 0.5'");
  if (graph().uses(inner.expansion).normals && !extent.is_surface() && extent.fixed.empty())
    throw InputError(
        "inside the domain there is no normal; say where this is, as in integral(u_n on boundary)");
  if (graph().is_zero(inner.expansion)) return inner.expansion;
  // The measure of a section changes along the axes of a shape.
  const bool has_measure = reduction.kind == Reduction::Kind::integral && !domain_shapes_.empty();
  Axes varies = dependence(argument) | (extent.test == no_node ? 0 : dependence(extent.test));
  for (int axis = 0; axis < std::ssize(frames_); ++axis)
    varies |= (extent.unplaced >> axis & 1U) != 0 ? dependence(position(axis)) : 0;
  for (const int axis : space_) varies |= has_measure ? only_axis(axis) : 0;
  const Traits own{.mean = true, .rest = extent.rest & varies};
  reductions_.push_back(std::move(reduction));
  return add_marker({Marker::Kind::reduction, inner.expansion, static_cast<int>(reductions_.size()) - 1},
                    own);
}

// Over the whole domain it is a mean, which every method can hold a condition on.
NodeId Scope::integral(const Extent& extent, NodeId argument) {
  if (!extent.fixed.empty() || extent.is_surface() || extent.rest != 0 || traits(argument).mean ||
      traits(argument).jump ||
      (!graph().uses(expand(argument)).fields && (axisymmetric_ || extent.test != no_node) && !is_mapped()))
    return reduce({Reduction::Kind::integral, extent}, argument);
  if (extent.test != no_node) argument = graph().make(Op::select, extent.test, argument, graph().constant(0));
  const NodeId average = mean(argument);
  return graph().make(Op::multiply, average, add_marker({Marker::Kind::volume}, {}));
}

Value Scope::call_reduction(const SyntaxNode& node, std::vector<Value> operands, const Origin& origin) {
  const std::string& name = node.name;
  const bool is_sum = name == "integral" || name == "mean";
  const auto declared = symbol_index_.find(name);
  const bool is_table = declared != symbol_index_.end() && symbols_[declared->second].table;
  if (is_table || !(is_sum || name == "maximum" || name == "minimum" || name == "value")) {
    if (node.place) throw InputError("only integral, mean, maximum, minimum and value take a place");
    return call(name, operands, origin);
  }
  Extent extent = extent_of(node, operands, origin);
  for (const auto& [part, index] : components(operands[0]))
    extent.is_contact = extent.is_contact || traits(part.re).jump || traits(part.im).jump;
  if (!is_sum) {
    const auto kind = name == "value"     ? Reduction::Kind::value
                      : name == "maximum" ? Reduction::Kind::maximum
                                          : Reduction::Kind::minimum;
    return map(operands[0], [&](const Value& part) {
      if (kind != Reduction::Kind::value && !algebra_.is_real(part))
        throw InputError("this needs real values; take re(...), im(...) or abs(...) of a complex one");
      return Value{reduce({kind, extent}, part.re), reduce({kind, extent}, part.im)};
    });
  }
  const bool is_plain = !node.place && operands.size() == 1 && !axisymmetric_ && !is_mapped();
  const bool turns = axisymmetric_ && (extent.rest >> space_[0] & 1U) == 0;
  const NodeId weight = graph().make(
      Op::multiply, density(extent),
      turns ? graph().make(Op::multiply, graph().constant(2 * std::numbers::pi), position(space_[0]))
            : graph().constant(1));
  const NodeId measure = name == "mean" ? integral(extent, weight) : graph().constant(1);
  const auto of = [&](NodeId part) {
    if (name == "mean" && is_plain && !traits(part).mean && !traits(part).jump) return mean(part);
    return graph().make(Op::divide, integral(extent, graph().make(Op::multiply, weight, part)), measure);
  };
  return map(operands[0], [&](const Value& part) { return Value{of(part.re), of(part.im)}; });
}

}  // namespace jetspan::detail
