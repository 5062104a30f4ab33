#include "core/problem/signals.h"

#include <algorithm>
#include <map>

namespace jetspan::detail {
namespace {

/// The factor of each signal. Nothing stands for an expression that is no such sum.
using Sum = std::optional<std::map<NodeId, NodeId>>;

class Expander {
 public:
  Expander(const Evolution& evolution, int most)
      : result{evolution},
        graph_(result.evolution.instant.graph),
        time_(graph_.parameter(evolution.time)),
        one_(graph_.constant(1)),
        most_(most) {
    result.functions.push_back(one_);
  }

  bool rewrite(NodeId& root) {
    std::unordered_map<NodeId, NodeId> zeros;
    NodeId sum = graph_.constant(0);
    for (const Slot slot : graph_.slots({&root, 1})) {
      const NodeId leaf = graph_.field(slot);
      zeros[leaf] = graph_.constant(0);
      sum = graph_.make(Op::add, sum, graph_.make(Op::multiply, graph_.partial(root, leaf), leaf));
    }
    const Sum data = expand(graph_.substitute(root, zeros));
    if (!data) return false;
    std::vector<NodeId>& functions = result.functions;
    for (const auto& [signal, factor] : *data) {
      const auto place = std::ranges::find(functions, signal) - functions.begin();
      if (place == std::ssize(functions)) functions.push_back(signal);
      const auto index = static_cast<int>(std::ssize(result.evolution.instant.parameters) + place);
      sum = graph_.make(Op::add, sum, graph_.make(Op::multiply, graph_.parameter(index), factor));
    }
    root = sum;
    return std::ssize(functions) <= most_;
  }

  Signals result;

 private:
  static Sum term(NodeId signal, NodeId factor) { return std::map<NodeId, NodeId>{{signal, factor}}; }
  Sum constant(double value) { return term(one_, graph_.constant(value)); }

  Sum plus(Sum a, const Sum& b) {
    if (!a || !b) return std::nullopt;
    for (const auto& [signal, factor] : *b)
      if (const auto [entry, is_new] = a->try_emplace(signal, factor); !is_new)
        entry->second = graph_.make(Op::add, entry->second, factor);
    std::erase_if(*a, [&](const auto& term) { return graph_.is_zero(term.second); });
    return std::ssize(*a) <= most_ ? a : std::nullopt;
  }

  /// Applies an operation to the signals of each pair of terms, and another to their factors.
  template <class OnFactors>
  Sum combine(const Sum& a, const Sum& b, Op on_signals, const OnFactors& on_factors) {
    if (!a || !b) return std::nullopt;
    Sum sum{std::in_place};
    for (const auto& [signal, factor] : *a)
      for (const auto& [other, its_factor] : *b)
        sum = plus(sum, term(graph_.make(on_signals, signal, other), on_factors(factor, its_factor)));
    return sum;
  }

  Sum times(const Sum& a, const Sum& b, Op op = Op::multiply) {
    return combine(a, b, op, [&](NodeId x, NodeId y) { return graph_.make(op, x, y); });
  }

  Sum minus(const Sum& a, const Sum& b) { return plus(a, times(constant(-1), b)); }

  /// A test's factors are 0 or 1 up to their sign, and a branch is evaluated only where it is taken.
  Sum where(const Sum& test, const Sum& branch) {
    return combine(test, branch, Op::multiply, [&](NodeId share, NodeId factor) {
      return graph_.make(Op::select, share, graph_.make(Op::multiply, share, factor), graph_.constant(0));
    });
  }

  Sum expand(NodeId root) {
    std::unordered_map<NodeId, Sum> sums;
    std::unordered_set<NodeId> timed{time_};
    for (const NodeId id : graph_.reachable({&root, 1})) {
      const Node node = graph_[id];
      if (std::ranges::any_of(node.operands, [&](NodeId operand) { return timed.contains(operand); }))
        timed.insert(id);
      const Uses uses = graph_.uses(id);
      Sum sum = !timed.contains(id)               ? term(one_, id)
                : uses.axes == 0 && !uses.normals ? term(id, one_)
                                                  : expand_mixed(node, sums);
      sums[id] = std::move(sum);
    }
    return plus(Sum(std::in_place), sums[root]);
  }

  Sum expand_mixed(const Node& node, std::unordered_map<NodeId, Sum>& sums) {
    const Sum a = sums[node.operands[0]], b = sums[node.operands[1]], c = sums[node.operands[2]];
    switch (node.op) {
      case Op::negate: return minus(constant(0), a);
      case Op::add: return plus(a, b);
      case Op::subtract: return minus(a, b);
      case Op::multiply:
      case Op::logical_and: return times(a, b);
      case Op::divide: return b && b->size() == 1 ? times(a, b, Op::divide) : std::nullopt;
      case Op::logical_not: return minus(constant(1), a);
      case Op::logical_or: return minus(plus(a, b), times(a, b));
      case Op::select: return plus(where(a, b), where(minus(constant(1), a), c));
      default: return std::nullopt;
    }
  }

  Graph& graph_;
  NodeId time_, one_;
  int most_;
};

}  // namespace

std::optional<Signals> with_signals(const Evolution& evolution, int most) {
  if (!evolution.instant.linear || !evolution.has_steady_terms) return std::nullopt;
  Expander expander(evolution, most);
  Model& instant = expander.result.evolution.instant;
  if (!instant.flux_form) return std::nullopt;
  FluxForm& form = *instant.flux_form;
  const auto rewrite = [&](std::vector<NodeId>& roots) {
    return std::all_of(roots.begin(), roots.end(), [&](NodeId& root) { return expander.rewrite(root); });
  };
  if (!rewrite(form.sources) || !rewrite(form.conditions) ||
      !std::all_of(form.fluxes.begin(), form.fluxes.end(), rewrite))
    return std::nullopt;
  if (!std::all_of(form.loads.begin(), form.loads.end(),
                   [&](PointLoad& load) { return expander.rewrite(load.strength); }) ||
      !std::all_of(form.joints.begin(), form.joints.end(),
                   [&](Joint& joint) { return expander.rewrite(joint.residual); }))
    return std::nullopt;
  for (std::size_t k = 0; k < form.conditions.size(); ++k)
    instant.conditions[k].residual = form.conditions[k];
  for (std::size_t e = 0; e < form.sources.size(); ++e) instant.equations[e].residual = form.sources[e];
  instant.parameters.resize(instant.parameters.size() + expander.result.functions.size(),
                            {Parameter::Kind::given, "signal", 1});
  return std::move(expander.result);
}

}  // namespace jetspan::detail
