// Symbolic differentiation of a Graph.

#include <numbers>

#include "core/graph.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

bool is_piecewise_constant(Op op) {
  return op == Op::sign || op == Op::logical_not || (op >= Op::less && op <= Op::logical_or);
}

}  // namespace

NodeId Graph::derivative(NodeId root, int axis) {
  return differentiate(root, derivatives_[axis], [this, axis](NodeId id) {
    const Node leaf = nodes_[id];
    if (leaf.op == Op::callback)
      throw InputError(
          "this differentiates a callback; supply its gradient, which serves for first derivatives");
    if (leaf.op != Op::field) return constant(leaf.op == Op::coordinate && leaf.index == axis ? 1 : 0);
    if (leaf.derivative.order() == MultiIndex::capacity)
      throw InputError("derivatives are taken up to order 4");
    return field({leaf.index, leaf.derivative.plus(axis)});
  });
}

NodeId Graph::partial(NodeId root, NodeId leaf) {
  Memo memo{{leaf, constant(1)}};
  return differentiate(root, memo, [this](NodeId) { return constant(0); });
}

NodeId Graph::differentiate(NodeId root, Memo& memo, const std::function<NodeId(NodeId)>& of_leaf) {
  std::vector<NodeId> pending{root};
  while (!pending.empty()) {
    const NodeId id = pending.back();
    const Node node = nodes_[id];
    if (!memo.contains(id)) {
      std::array<NodeId, 3> changes{no_node, no_node, no_node};
      const int end = is_piecewise_constant(node.op) ? 0 : operand_count(node.op);
      for (int k = node.op == Op::select ? 1 : 0; k < end; ++k) {
        const auto found = memo.find(node.operands[k]);
        if (found == memo.end())
          pending.push_back(node.operands[k]);
        else
          changes[k] = found->second;
      }
      if (pending.back() != id) continue;
      const NodeId result =
          operand_count(node.op) == 0 ? of_leaf(id) : chain_rule(id, changes[0], changes[1], changes[2]);
      memo[id] = result;
    }
    pending.pop_back();
  }
  return memo.at(root);
}

// `change` times, or over, `factor`. Where a select makes the change zero, so is the result, even if the
// factor is not finite there, as in the derivative of sqrt(max(x, 0)).
NodeId Graph::scale_change(Op op, NodeId change, NodeId factor) {
  if (is_zero(change)) return change;
  const Node node = nodes_[change];
  const auto [test, yes, no] = node.operands;
  if (node.op == Op::select && is_zero(no)) return make(Op::select, test, make(op, yes, factor), no);
  if (node.op == Op::select && is_zero(yes)) return make(Op::select, test, yes, make(op, no, factor));
  return make(op, change, factor);
}

NodeId Graph::chain_rule(NodeId id, NodeId da, NodeId db, NodeId dc) {
  const auto vanishes = [this](NodeId change) { return change == no_node || is_zero(change); };
  if (vanishes(da) && vanishes(db) && vanishes(dc)) return constant(0);
  const auto times = [this](NodeId change, NodeId factor) {
    return scale_change(Op::multiply, change, factor);
  };
  const Node node = nodes_[id];
  const NodeId a = node.operands[0];
  const NodeId b = node.operands[1];
  switch (node.op) {
    case Op::negate: return make(Op::negate, da);
    case Op::add:
    case Op::subtract: return make(node.op, da, db);
    case Op::multiply: return make(Op::add, times(da, b), times(db, a));
    case Op::divide: return scale_change(Op::divide, make(Op::subtract, da, times(db, id)), b);
    case Op::power: {
      const NodeId by_base = make(Op::multiply, b, make(Op::power, a, make(Op::subtract, b, constant(1))));
      if (is_zero(db)) return times(da, by_base);
      // a^b log a tends to 0 with a^b.
      const NodeId by_exponent = make(Op::select, id, make(Op::multiply, id, make(Op::log, a)), constant(0));
      return make(Op::add, times(da, by_base), times(db, by_exponent));
    }
    case Op::atan2:
      return scale_change(Op::divide, make(Op::subtract, times(da, b), times(db, a)),
                          make(Op::add, make(Op::multiply, a, a), make(Op::multiply, b, b)));
    case Op::min: return make(Op::select, make(Op::less, a, b), da, db);
    case Op::max: return make(Op::select, make(Op::less, b, a), da, db);
    case Op::select: return make(Op::select, a, db, dc);
    case Op::lookup: {
      const NodeId c = node.operands[2];
      const auto along = [&](int argument) {
        return make(Op::lookup, constant(Lookup::of(nodes_[a].value).derivative(argument).handle()), b, c);
      };
      return make(Op::add, is_zero(db) ? db : times(db, along(0)), is_zero(dc) ? dc : times(dc, along(1)));
    }
    case Op::log: return scale_change(Op::divide, da, a);
    default: return times(da, slope(id));
  }
}

// f'(a) for the node y = f(a).
NodeId Graph::slope(NodeId id) {
  const Op op = nodes_[id].op;
  const NodeId a = nodes_[id].operands[0];
  const NodeId one = constant(1);
  const auto square = [this](NodeId x) { return make(Op::multiply, x, x); };
  const auto over = [this](double top, NodeId x) { return make(Op::divide, constant(top), x); };
  const auto bell = [&](double height) {
    return make(Op::multiply, constant(height), make(Op::exp, make(Op::negate, square(a))));
  };
  switch (op) {
    case Op::sin: return make(Op::cos, a);
    case Op::cos: return make(Op::negate, make(Op::sin, a));
    case Op::tan: return make(Op::add, one, square(id));
    case Op::asin: return over(1, make(Op::sqrt, make(Op::subtract, one, square(a))));
    case Op::acos: return over(-1, make(Op::sqrt, make(Op::subtract, one, square(a))));
    case Op::atan: return over(1, make(Op::add, one, square(a)));
    case Op::sinh: return make(Op::cosh, a);
    case Op::cosh: return make(Op::sinh, a);
    case Op::tanh: return square(make(Op::sech, a));  // 1 - y^2 would cancel in the tails.
    case Op::sech: return make(Op::negate, make(Op::multiply, id, make(Op::tanh, a)));
    case Op::asinh: return over(1, make(Op::sqrt, make(Op::add, square(a), one)));
    case Op::acosh: return over(1, make(Op::sqrt, make(Op::subtract, square(a), one)));
    case Op::atanh: return over(1, make(Op::subtract, one, square(a)));
    case Op::exp: return id;
    case Op::sqrt: return over(0.5, id);
    case Op::abs: return make(Op::sign, a);
    case Op::erf: return bell(2 * std::numbers::inv_sqrtpi);
    case Op::erfc: return bell(-2 * std::numbers::inv_sqrtpi);
    case Op::j0: return make(Op::negate, make(Op::j1, a));
    case Op::j1: return make(Op::subtract, make(Op::j0, a), j1_over_argument(a));
    default: return constant(NAN);
  }
}

}  // namespace jetspan::detail
