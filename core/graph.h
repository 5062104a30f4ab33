#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/multi_index.h"
#include "core/op.h"

namespace jetspan::detail {

/// A node's place in its graph. Operands always come before the nodes that use them.
using NodeId = int;
constexpr NodeId no_node = -1;
/// A graph that would grow past this is refused with an InputError.
constexpr int max_graph_nodes = 1'000'000;

struct Node {
  Op op = Op::constant;
  std::array<NodeId, 3> operands{no_node, no_node, no_node};
  double value = 0;       ///< Of a constant.
  int index = 0;          ///< A leaf's axis, parameter, unknown or callback.
  MultiIndex derivative;  ///< Of a field.
  bool operator==(const Node&) const = default;
};

/// What an expression reads.
struct Uses {
  Axes axes = 0;  ///< One bit for each coordinate that it names. A callback names them all.
  bool fields = false, parameters = false, normals = false, callbacks = false;

  /// Whether it is a known formula of the coordinates alone.
  bool is_formula() const { return !fields && !parameters && !normals && !callbacks; }
};

/// A function of the coordinates that a program supplies. It may be called from several threads at once.
using Callback = std::function<double(std::span<const double>)>;

/// The leaves' values at one point.
struct Leaves {
  std::span<const double> coordinates, normal, parameters;
  std::function<double(Slot)> field;

  double value_of(const Node& leaf, const std::vector<Callback>& callbacks) const;
};

/// Real expressions, with derivatives pushed down to the unknowns. Equal subexpressions are one node, and
/// constants are folded as nodes are made, so `is_zero` recognises what is structurally zero.
class Graph {
 public:
  NodeId constant(double value);
  NodeId coordinate(int axis);
  NodeId normal(int axis);
  NodeId parameter(int index);
  NodeId field(Slot slot);
  NodeId callback(Callback function);
  /// Changes the function that a callback's leaf calls.
  void rebind(NodeId leaf, Callback function) { callbacks_[nodes_[leaf].index] = std::move(function); }
  NodeId make(Op op, NodeId a, NodeId b = no_node, NodeId c = no_node);

  /// Keeps what the handles of lookups point to, for this graph and its copies.
  void keep(std::shared_ptr<const void> owner) { kept_.push_back(std::move(owner)); }
  /// An expression of another graph. `leaf` gives the image of each coordinate, normal, parameter and field.
  NodeId copy(const Graph& from, NodeId root, const std::function<NodeId(const Node&)>& leaf);

  /// The total derivative along an axis. Across a jump it is taken piecewise.
  NodeId derivative(NodeId root, int axis);
  /// Supplies a callback's derivative, which is otherwise an InputError.
  void set_derivative(NodeId leaf, int axis, NodeId derivative) { derivatives_[axis][leaf] = derivative; }
  /// The partial derivative with respect to one leaf, all others held fixed.
  NodeId partial(NodeId root, NodeId leaf);
  /// `root` with each key of `replacements` replaced by its value.
  NodeId substitute(NodeId root, const std::unordered_map<NodeId, NodeId>& replacements);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  int size() const { return static_cast<int>(nodes_.size()); }
  const Uses& uses(NodeId id) const { return uses_[id]; }
  bool is_zero(NodeId id) const { return nodes_[id].op == Op::constant && nodes_[id].value == 0; }
  bool is_constant(NodeId id) const { return nodes_[id].op == Op::constant; }
  /// Whether a test merely chooses between two formulas for one smooth function, so that nothing jumps.
  bool is_seam(NodeId test) const { return seams_.contains(test); }
  const std::vector<Callback>& callbacks() const { return callbacks_; }
  const std::vector<std::shared_ptr<const void>>& kept() const { return kept_; }

  /// Every node that the roots read, themselves included, in ascending order.
  std::vector<NodeId> reachable(std::span<const NodeId> roots) const;
  /// The derivatives of unknowns that the roots read, in ascending order.
  std::vector<Slot> slots(std::span<const NodeId> roots) const;
  /// The value at one point. This is the plain reference for `Tape`.
  double evaluate(NodeId root, const Leaves& leaves) const;

 private:
  struct NodeHash {
    std::size_t operator()(const Node& node) const;
  };
  using Memo = std::unordered_map<NodeId, NodeId>;

  NodeId intern(const Node& node);
  bool is(NodeId id, double value) const { return is_constant(id) && nodes_[id].value == value; }
  /// Each gives `no_node` if no identity applies.
  NodeId simplify(Op op, NodeId a, NodeId b, NodeId c);
  NodeId simplify_power(NodeId base, double exponent);

  NodeId differentiate(NodeId root, Memo& memo, const std::function<NodeId(NodeId)>& of_leaf);
  NodeId chain_rule(NodeId id, NodeId da, NodeId db, NodeId dc);
  NodeId slope(NodeId id);
  NodeId scale_change(Op op, NodeId change, NodeId factor);
  NodeId j1_over_argument(NodeId a);

  std::vector<Node> nodes_;
  std::vector<Uses> uses_;
  std::unordered_map<Node, NodeId, NodeHash> ids_;
  std::vector<Callback> callbacks_;
  std::unordered_set<NodeId> seams_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::unordered_map<int, Memo> derivatives_;  ///< By axis.
};

/// For each node of `graph`: 0 if it reads no variable, 1 if it is affine in them, otherwise 2.
std::vector<int> degrees(const Graph& graph, const std::function<bool(const Node&)>& is_variable);

}  // namespace jetspan::detail
