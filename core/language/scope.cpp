// Translation of syntax into the graph, and markers.

#include "core/language/scope.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/language/limits.h"

namespace jetspan::detail {
namespace {

using Kind = SyntaxNode::Kind;

Op binary_op(Kind kind) {
  switch (kind) {
    case Kind::add: return Op::add;
    case Kind::subtract: return Op::subtract;
    case Kind::multiply: return Op::multiply;
    case Kind::divide: return Op::divide;
    case Kind::less: return Op::less;
    case Kind::less_equal: return Op::less_equal;
    case Kind::logical_and: return Op::logical_and;
    case Kind::logical_or: return Op::logical_or;
    default: return Op::power;
  }
}

}  // namespace

std::vector<Value> Scope::lower(const SyntaxPtr& syntax) {
  prepare(definitions_used(syntax), false);
  return translate(syntax);
}

Value Scope::lower(const Text& text) {
  const Value value = lower(parse_expression(text)).back();
  with_place(text, 0, [&] { require_number(value); });
  return value;
}

std::vector<Value> Scope::translate(const SyntaxPtr& syntax) {
  std::vector<Value> values, operands;
  values.reserve(syntax->nodes.size());
  for (const SyntaxNode& node : syntax->nodes) {
    operands.clear();
    for (const int operand : node.operands) operands.push_back(values[operand]);
    const Origin origin{syntax, node.offset};
    values.push_back(
        with_place(syntax->text, node.offset, [&] { return node_value(node, operands, origin); }));
    record(values.back(), operands, origin);
  }
  return values;
}

// A constant that is not finite keeps the origin of the operand that made it so.
void Scope::record(Value value, const std::vector<Value>& operands, const Origin& origin) {
  if (value.array) return;
  const auto is_bad = [this](NodeId id) {
    return id != no_node && graph().is_constant(id) && !std::isfinite(graph()[id].value);
  };
  for (const NodeId id : {value.re, value.im}) {
    for (const Value& operand : operands)
      if (is_bad(id) && is_bad(operand.re) && origins_.contains(operand.re))
        origins_.try_emplace(id, Origin(origins_.at(operand.re)));
    origins_.try_emplace(id, origin);
  }
}

Value Scope::node_value(const SyntaxNode& node, const std::vector<Value>& operands, const Origin& origin) {
  if (node.kind >= Kind::logical_not && !std::ranges::all_of(operands, &Value::is_test))
    throw InputError("'and', 'or' and 'not' join tests, such as x < 1");
  Value result;
  switch (node.kind) {
    case Kind::number: return algebra_.number(node.value);
    case Kind::name: return name_value(node.name, origin);
    case Kind::call: return call_reduction(node, operands, origin);
    case Kind::list: return array_of(operands);
    case Kind::index: return indexed(operands);
    case Kind::inside:
      result = algebra_.real(region(node.name));
      result.is_test = true;
      return result;
    case Kind::negate:
      return map(operands[0], [this](const Value& part) { return algebra_.unary(Op::negate, part); });
    case Kind::prime:
      if (coordinates_.size() != 1)
        throw InputError(
            fmt::format("a prime needs a problem with one coordinate; name the coordinate, as in u_{}",
                        coordinates_.empty() ? "x" : coordinates_[0]));
      result = operands[0];
      for (int k = 0; k < node.value; ++k) result = derivative(result, 0);
      return result;
    case Kind::logical_not: result = algebra_.unary(Op::logical_not, operands[0]); break;
    default: result = binary(binary_op(node.kind), operands[0], operands[1]);
  }
  result.is_test = node.kind >= Kind::less;
  return result;
}

double Scope::number(const Text& text) {
  const SyntaxPtr syntax = parse_expression(text);
  return number(lower(syntax).back(), {syntax, 0});
}

double Scope::number(Value value, const Origin& origin) {
  with_place(origin.syntax->text, origin.offset, [&] { require_number(value); });
  const NodeId id = expand(value.re);
  if (!graph().is_constant(id) || traits(value.re).delta)
    fail(origin,
         "a constant is expected here, but this depends on a coordinate, an unknown or a fitted value");
  if (!graph().is_zero(expand(value.im))) fail(origin, "a real number is expected here");
  if (!std::isfinite(graph()[id].value))
    fail(this->origin(id).value_or(origin), "this is not a finite number");
  return graph()[id].value;
}

std::optional<Origin> Scope::origin(NodeId id) const {
  const auto found = origins_.find(id);
  return found == origins_.end() ? std::nullopt : std::optional(found->second);
}

Traits Scope::traits(NodeId id) {
  while (std::ssize(traits_) <= id) {
    const auto next = static_cast<NodeId>(traits_.size());
    const Node node = graph()[next];
    Traits result{.expansion = next, .order = node.derivative.order(), .switches = is_switch(node.op)};
    if (node.op == Op::parameter) result = marker_traits_[node.index];
    auto operands = node.operands;
    for (int k = 0; k < operand_count(node.op); ++k) {
      const Traits& operand = traits_[operands[k]];
      operands[k] = operand.expansion;
      result.nesting = std::max(result.nesting, operand.nesting);
      result.order = std::max(result.order, operand.order);
      result.delta |= operand.delta;
      result.mean |= operand.mean;
      result.jump |= operand.jump;
      result.rest |= operand.rest;
      result.switches |= operand.switches;
    }
    if (operands != node.operands)
      result.expansion = graph().make(node.op, operands[0], operands[1], operands[2]);
    traits_.push_back(result);
  }
  return traits_[id];
}

// Without an expansion in `traits`, the marker expands to itself.
NodeId Scope::add_marker(Marker marker, Traits traits) {
  const std::tuple key{marker.kind, marker.argument, marker.axis};
  if (const auto found = marker_leaves_.find(key); found != marker_leaves_.end()) return found->second;
  marker.leaf = graph().parameter(static_cast<int>(markers_.size()));
  if (traits.expansion == no_node) traits.expansion = marker.leaf;
  markers_.push_back(marker);
  marker_traits_.push_back(traits);
  return marker_leaves_[key] = marker.leaf;
}

NodeId Scope::derivative(NodeId argument, int axis) {
  Traits result = traits(argument);
  if (result.jump || (result.rest >> axis & 1U) != 0)
    throw InputError(
        "this cannot be differentiated; put the derivative inside the integral, the value or the jump");
  const bool smooth_data = !graph().uses(result.expansion).fields && !result.switches && !result.delta;
  result.expansion = graph().derivative(result.expansion, axis);
  if (smooth_data || (graph().is_zero(result.expansion) && !result.switches && !result.delta))
    return result.expansion;
  result.order = traits(result.expansion).order;
  if (result.order > max_derivative_order)
    throw InputError(
        fmt::format("this is a derivative of order {}, and the limit is {}; add an unknown that "
                    "equals a lower derivative",
                    result.order, max_derivative_order));
  if (++result.nesting > max_derivative_nesting)
    throw InputError(
        fmt::format("derivatives are nested more than {} deep, which is the limit", max_derivative_nesting));
  return add_marker({Marker::Kind::derivative, argument, axis}, result);
}

Value Scope::derivative(Value value, int axis) {
  if (value.array) return map(value, [&](const Value& part) { return derivative(part, axis); });
  if (axis != along_normal) return {stated_derivative(value.re, axis), stated_derivative(value.im, axis)};
  Value sum = algebra_.number(0);
  for (int k = 0; k < std::ssize(coordinates_); ++k) {
    if (coordinates_[k] == "t") continue;
    const Value part = algebra_.real(normal(k));
    sum = algebra_.binary(Op::add, sum, algebra_.binary(Op::multiply, part, derivative(value, k)));
  }
  return sum;
}

NodeId Scope::mean(NodeId integrand) {
  const Traits inner = traits(integrand);
  if (inner.delta) throw InputError("delta cannot be integrated; state the value with 'at x = ...'");
  if (inner.mean) throw InputError("one integral or mean cannot stand inside another");
  if (graph().uses(inner.expansion).normals)
    throw InputError(
        "inside the domain there is no normal; say where the integral is, as in integral(u_n on boundary)");
  if (graph().is_constant(inner.expansion)) return inner.expansion;
  return add_marker({Marker::Kind::mean, inner.expansion}, {.mean = true});
}

std::vector<Marker> Scope::markers_in(NodeId root) const {
  std::vector<Marker> found;
  if (!graph().uses(root).parameters) return found;
  for (const NodeId id : graph().reachable({&root, 1}))
    if (graph()[id].op == Op::parameter) found.push_back(markers_[graph()[id].index]);
  return found;
}

std::vector<Marker> Scope::all_markers_in(NodeId root) const {
  std::vector<Marker> found;
  std::set<NodeId> seen;
  for (std::vector<NodeId> level{root}; !level.empty();) {
    const std::vector<NodeId> nodes = graph().reachable(level);
    level.clear();
    for (const NodeId id : nodes) {
      if (graph()[id].op != Op::parameter || !seen.insert(id).second) continue;
      found.push_back(markers_[graph()[id].index]);
      if (found.back().argument != no_node) level.push_back(found.back().argument);
    }
  }
  return found;
}

}  // namespace jetspan::detail
