#include "core/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/interruption.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// The double below 1. No problem would state a test against it, so it marks a seam in any copy of a formula.
constexpr double seam_bound = 1 - 0x1p-53;

// Products lose about half an ulp a factor, so higher powers are left to pow.
constexpr double max_expanded_power = 8;
// What it costs to look a node up, in operations of a formula.
constexpr std::size_t lookup_operations = 10;

bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::logical_and || op == Op::logical_or;
}

}  // namespace

double Leaves::value_of(const Node& leaf, const std::vector<Callback>& callbacks) const {
  switch (leaf.op) {
    case Op::coordinate: return coordinates[leaf.index];
    case Op::normal: return normal[leaf.index];
    case Op::parameter: return parameters[leaf.index];
    case Op::field: return field({leaf.index, leaf.derivative});
    case Op::callback: return callbacks[leaf.index](coordinates);
    default: return leaf.value;
  }
}

std::size_t Graph::NodeHash::operator()(const Node& node) const {
  auto hash = static_cast<std::uint64_t>(node.op);
  const auto mix = [&hash](std::uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15ULL;
    hash ^= hash >> 29;
  };
  for (const NodeId operand : node.operands) mix(static_cast<std::uint64_t>(operand));
  mix(std::bit_cast<std::uint64_t>(node.value));
  mix(static_cast<std::uint64_t>(node.index));
  mix(node.derivative.bits());
  return hash;
}

NodeId Graph::intern(const Node& node) {
  Interruption::count(lookup_operations);
  if (const auto found = ids_.find(node); found != ids_.end()) return found->second;
  if (size() >= max_graph_nodes)
    throw InputError(fmt::format("the expressions expand to more than {} operations, which is the limit",
                                 max_graph_nodes));
  Uses uses{.fields = node.op == Op::field,
            .parameters = node.op == Op::parameter,
            .normals = node.op == Op::normal,
            .callbacks = node.op == Op::callback};
  if (node.op == Op::coordinate) uses.axes = only_axis(node.index);
  if (node.op == Op::callback) uses.axes = axes_below(max_dimensions);
  for (int k = 0; k < operand_count(node.op); ++k) {
    const Uses& operand = uses_[node.operands[k]];
    uses.axes |= operand.axes;
    uses.fields |= operand.fields;
    uses.parameters |= operand.parameters;
    uses.normals |= operand.normals;
    uses.callbacks |= operand.callbacks;
  }
  const NodeId id = size();
  nodes_.push_back(node);
  uses_.push_back(uses);
  if (node.op == Op::less && is(node.operands[1], seam_bound)) seams_.insert(id);
  if (!std::isnan(node.value)) ids_.emplace(node, id);  // A NaN would never be found again.
  return id;
}

NodeId Graph::constant(double value) { return intern({.value = value == 0 ? 0.0 : value}); }
NodeId Graph::coordinate(int axis) { return intern({.op = Op::coordinate, .index = axis}); }
NodeId Graph::normal(int axis) { return intern({.op = Op::normal, .index = axis}); }
NodeId Graph::parameter(int index) { return intern({.op = Op::parameter, .index = index}); }

NodeId Graph::field(Slot slot) {
  return intern({.op = Op::field, .index = slot.unknown, .derivative = slot.derivative});
}

NodeId Graph::callback(Callback function) {
  callbacks_.push_back(std::move(function));
  return intern({.op = Op::callback, .index = static_cast<int>(callbacks_.size()) - 1});
}

NodeId Graph::make(Op op, NodeId a, NodeId b, NodeId c) {
  const auto known = [this](NodeId id) { return id == no_node || is_constant(id); };
  const auto value = [this](NodeId id) { return id == no_node ? 0.0 : nodes_[id].value; };
  if (known(a) && known(b) && known(c)) return constant(apply(op, value(a), value(b), value(c)));
  if (const NodeId simpler = simplify(op, a, b, c); simpler != no_node) return simpler;
  if (commutes(op) && b < a) std::swap(a, b);
  return intern({.op = op, .operands = {a, b, c}});
}

NodeId Graph::simplify(Op op, NodeId a, NodeId b, NodeId c) {
  switch (op) {
    case Op::negate: return nodes_[a].op == Op::negate ? nodes_[a].operands[0] : no_node;
    case Op::abs: return nodes_[a].op == Op::abs ? a : no_node;
    case Op::sqrt:
      return nodes_[a].op == Op::multiply && nodes_[a].operands[0] == nodes_[a].operands[1]
                 ? make(Op::abs, nodes_[a].operands[0])
                 : no_node;
    case Op::add: return is_zero(a) ? b : is_zero(b) ? a : no_node;
    case Op::subtract:
      if (a == b) return constant(0);
      return is_zero(b) ? a : is_zero(a) ? make(Op::negate, b) : no_node;
    case Op::multiply:
      if (is_constant(b)) std::swap(a, b);
      if (is(a, -1)) return make(Op::negate, b);
      if (a == b && nodes_[a].op == Op::abs) return make(op, nodes_[a].operands[0], nodes_[a].operands[0]);
      return is_zero(a) ? a : is(a, 1) ? b : no_node;
    case Op::divide: return is_zero(a) || is(b, 1) ? a : no_node;
    case Op::power: return is_constant(b) ? simplify_power(a, nodes_[b].value) : no_node;
    case Op::min:
    case Op::max: return a == b ? a : no_node;
    case Op::logical_and: return is_zero(a) || is_zero(b) ? constant(0) : no_node;
    case Op::select:
      if (is_constant(a)) return is_zero(a) ? c : b;
      return b == c ? b : no_node;
    default: return no_node;
  }
}

NodeId Graph::simplify_power(NodeId base, double exponent) {
  if (exponent == 0.5) return make(Op::sqrt, base);
  if (exponent != std::floor(exponent) || std::abs(exponent) > max_expanded_power) return no_node;
  NodeId product = constant(1);
  for (int rest = static_cast<int>(std::abs(exponent)); rest > 0; rest /= 2) {
    if (rest % 2 == 1) product = make(Op::multiply, product, base);
    if (rest > 1) base = make(Op::multiply, base, base);
  }
  return exponent < 0 ? make(Op::divide, constant(1), product) : product;
}

// J1(a) / a = sum_k (-a^2/4)^k / (2 k! (k+1)!). Near 0 the quotient and its derivatives cancel, so the series
// is used for a^2 < 1, where ten terms reach rounding.
NodeId Graph::j1_over_argument(NodeId a) {
  const NodeId square = make(Op::multiply, a, a);
  NodeId series = constant(0.5);
  for (int k = 10; k >= 1; --k) {
    const NodeId ratio = make(Op::divide, square, constant(4.0 * k * (k + 1)));
    series = make(Op::subtract, constant(0.5), make(Op::multiply, ratio, series));
  }
  return make(Op::select, make(Op::less, square, constant(seam_bound)), series,
              make(Op::divide, make(Op::j1, a), a));
}

NodeId Graph::substitute(NodeId root, const std::unordered_map<NodeId, NodeId>& replacements) {
  Memo images = replacements;
  for (const NodeId id : reachable({&root, 1})) {
    if (images.contains(id)) continue;
    const Node node = nodes_[id];
    auto operands = node.operands;
    for (int k = 0; k < operand_count(node.op); ++k) operands[k] = images.at(operands[k]);
    images[id] = operands == node.operands ? id : make(node.op, operands[0], operands[1], operands[2]);
  }
  return images.at(root);
}

NodeId Graph::copy(const Graph& from, NodeId root, const std::function<NodeId(const Node&)>& leaf) {
  Memo images{{no_node, no_node}};
  for (const NodeId id : from.reachable({&root, 1})) {
    const Node& node = from[id];
    const auto [a, b, c] = node.operands;
    const NodeId image = node.op == Op::constant   ? constant(node.value)
                         : node.op == Op::callback ? callback(from.callbacks_[node.index])
                         : a == no_node            ? leaf(node)
                                                   : make(node.op, images[a], images[b], images[c]);
    images[id] = image;
  }
  return images[root];
}

std::vector<NodeId> Graph::reachable(std::span<const NodeId> roots) const {
  std::vector<bool> seen(nodes_.size());
  std::vector<NodeId> found;
  const auto visit = [&](NodeId id) {
    if (id == no_node || seen[id]) return;
    seen[id] = true;
    found.push_back(id);
  };
  for (const NodeId root : roots) visit(root);
  for (std::size_t next = 0; next < found.size();)
    for (const NodeId operand : nodes_[found[next++]].operands) visit(operand);
  Interruption::count(lookup_operations * found.size());
  std::ranges::sort(found);
  return found;
}

std::vector<Slot> Graph::slots(std::span<const NodeId> roots) const {
  std::vector<Slot> found;
  for (const NodeId id : reachable(roots))
    if (nodes_[id].op == Op::field) found.push_back({nodes_[id].index, nodes_[id].derivative});
  std::ranges::sort(found);
  return found;
}

double Graph::evaluate(NodeId root, const Leaves& leaves) const {
  const std::vector<NodeId> order = reachable({&root, 1});
  std::vector<double> values;
  values.reserve(order.size());
  const auto value = [&](NodeId id) {
    return id == no_node ? 0.0 : values[std::ranges::lower_bound(order, id) - order.begin()];
  };
  for (const NodeId id : order) {
    const Node& node = nodes_[id];
    const auto [a, b, c] = node.operands;
    values.push_back(operand_count(node.op) == 0 ? leaves.value_of(node, callbacks_)
                                                 : apply(node.op, value(a), value(b), value(c)));
  }
  return values.back();
}

std::vector<int> degrees(const Graph& graph, const std::function<bool(const Node&)>& is_variable) {
  std::vector<int> degree(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const auto of = [&](int k) { return node.operands[k] == no_node ? 0 : degree[node.operands[k]]; };
    switch (node.op) {
      case Op::field:
      case Op::parameter: degree[id] = is_variable(node) ? 1 : 0; break;
      case Op::negate:
      case Op::add:
      case Op::subtract: degree[id] = std::max(of(0), of(1)); break;
      case Op::multiply: degree[id] = std::min(2, of(0) + of(1)); break;
      case Op::divide: degree[id] = of(1) > 0 ? 2 : of(0); break;
      case Op::select: degree[id] = of(0) > 0 ? 2 : std::max(of(1), of(2)); break;
      default: degree[id] = of(0) + of(1) + of(2) > 0 ? 2 : 0;
    }
  }
  return degree;
}

}  // namespace jetspan::detail
