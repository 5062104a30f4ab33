#include "core/problem/conservation_law.h"

#include <algorithm>
#include <cmath>

#include "core/geometry/gauss.h"
#include "core/switches.h"

namespace jetspan::detail {
namespace {

/// As a polynomial of the unknowns' values; infinite for any other function.
double degree_of(const Graph& graph, NodeId root, int unknowns) {
  std::unordered_map<NodeId, double> degrees;
  for (const NodeId id : graph.reachable({&root, 1})) {
    if (!graph.uses(id).fields) continue;
    const Node& node = graph[id];
    const double a = degrees[node.operands[0]], b = degrees[node.operands[1]];
    const double exponent =
        node.op == Op::power && graph.is_constant(node.operands[1]) ? graph[node.operands[1]].value : -1;
    double degree = INFINITY;
    if (node.op == Op::field && node.index < unknowns && node.derivative.order() == 0) degree = 1;
    if (node.op == Op::add || node.op == Op::subtract || node.op == Op::negate) degree = std::max(a, b);
    if (node.op == Op::multiply || (node.op == Op::divide && b == 0)) degree = a + b;
    if (exponent > 0 && exponent == std::floor(exponent)) degree = a * exponent;
    degrees[id] = degree;
  }
  return degrees[root];
}

class Integrator {
 public:
  Integrator(Graph& graph, const Evolution& evolution)
      : graph_(graph),
        unknowns_(evolution.instant.unknown_count()),
        parameters_(instant_parameters(evolution, {})) {
    const Box& bounds = evolution.instant.domain.bounds();
    for (int axis = 0; axis < bounds.dimension(); ++axis)
      point_.push_back(std::lerp(bounds.lo[axis], bounds.hi[axis], 0.3719 + 0.1237 * axis));
    parameters_[evolution.time] = std::lerp(evolution.first, evolution.last, 0.4637);
  }

  /// The function whose derivative by each unknown is the factor in `source` of `leaves[unknown]`. It is the
  /// integral along the ray from zero, for which a Gauss rule is exact.
  std::optional<NodeId> potential(NodeId source, std::span<const NodeId> leaves) {
    std::vector<NodeId> factors;
    NodeId along = graph_.constant(0), sum = along;
    double degree = 0;
    for (int k = 0; k < unknowns_; ++k) {
      factors.push_back(graph_.partial(source, leaves[k]));
      degree = std::max(degree, degree_of(graph_, factors[k], unknowns_));
      along = graph_.make(Op::add, along, graph_.make(Op::multiply, factors[k], graph_.field({k})));
    }
    if (degree == 0) return along;
    if (degree > most_degree || reads(graph_, along, [&](NodeId id) { return is_switch(graph_[id].op); }))
      return std::nullopt;
    for (const auto [share, weight] : gauss_nodes({0, 1}, static_cast<int>(degree) / 2 + 1)) {
      std::unordered_map<NodeId, NodeId> images;
      for (int k = 0; k < unknowns_; ++k)
        images[graph_.field({k})] = graph_.make(Op::multiply, graph_.constant(share), graph_.field({k}));
      sum = graph_.make(
          Op::add, sum,
          graph_.make(Op::multiply, graph_.constant(weight / share), graph_.substitute(along, images)));
    }
    for (int k = 0; k < unknowns_; ++k) {
      const double wanted = sample(factors[k]), found = sample(graph_.partial(sum, graph_.field({k})));
      if (!(std::abs(found - wanted) <= 1e-11 * std::abs(wanted))) return std::nullopt;
    }
    return sum;
  }

 private:
  static constexpr double most_degree = 16;

  /// Polynomials that agree at a point of no special kind are one.
  double sample(NodeId id) const {
    return graph_.evaluate(
        id, {point_, {}, parameters_, [](Slot slot) { return std::cbrt(2.1 + slot.unknown); }});
  }

  Graph& graph_;
  int unknowns_;
  std::vector<double> point_, parameters_;
};

}  // namespace

std::optional<ConservationLaw> conservation_law_of(const Evolution& evolution) {
  const Model& instant = evolution.instant;
  const int unknowns = instant.unknown_count(), dimension = instant.dimension();
  if (!instant.flux_form || std::ranges::count(evolution.orders, 1) < unknowns ||
      std::ssize(instant.equations) != unknowns)
    return std::nullopt;
  ConservationLaw law{.graph = instant.graph, .fluxes = std::vector<std::vector<NodeId>>(dimension)};
  Graph& graph = law.graph;
  std::vector<std::vector<NodeId>> leaves(dimension + 1);  // The slopes along each axis, and then the rates.
  std::unordered_map<NodeId, NodeId> zeros;
  for (int axis = 0; axis <= dimension; ++axis)
    for (int k = 0; k < unknowns; ++k) {
      const Slot slot = axis < dimension ? Slot{k, MultiIndex().plus(axis)} : Slot{k + unknowns};
      zeros[leaves[axis].emplace_back(graph.field(slot))] = graph.constant(0);
    }

  Integrator integrator(graph, evolution);
  const NodeId time = graph.parameter(evolution.time);
  for (int e = 0; e < unknowns; ++e) {
    const NodeId source = instant.flux_form->sources[e];
    const std::optional<NodeId> stored = integrator.potential(source, leaves[dimension]);
    if (!stored || reads(graph, *stored, [&](NodeId id) { return id == time; })) return std::nullopt;
    NodeId rest = source;
    for (int axis = 0; axis < dimension; ++axis) {
      const std::optional<NodeId> carried = integrator.potential(source, leaves[axis]);
      if (!carried || reads(graph, *carried, [&](NodeId id) { return is_jump(graph[id].op); }))
        return std::nullopt;
      const NodeId flux = graph.make(Op::add, instant.flux_form->fluxes[e][axis], *carried);
      if (std::ranges::any_of(graph.slots({&flux, 1}), [](Slot slot) { return slot.derivative.order() > 0; }))
        return std::nullopt;
      law.fluxes[axis].push_back(flux);
      rest = graph.make(Op::subtract, rest, graph.derivative(*carried, axis));
    }
    law.stored.push_back(*stored);
    law.sources.push_back(graph.substitute(rest, zeros));
  }
  return law;
}

}  // namespace jetspan::detail
