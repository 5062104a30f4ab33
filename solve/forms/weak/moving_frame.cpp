#include "solve/forms/weak/moving_frame.h"

namespace jetspan::detail::weak {
namespace {

NodeId slope_of(Graph& graph, int unknown) { return graph.field({unknown, MultiIndex().plus(0)}); }

std::unordered_map<NodeId, NodeId> true_slopes(const MovingFrame& frame, Graph& graph) {
  const NodeId factor = graph.make(Op::divide, graph.constant(1), frame.stretch(graph));
  std::unordered_map<NodeId, NodeId> images;
  for (int k = 0; k < frame.unknowns; ++k)
    images[slope_of(graph, k)] = graph.make(Op::multiply, factor, slope_of(graph, k));
  return images;
}

}  // namespace

NodeId MovingFrame::stretch(Graph& graph) const {
  return graph.make(Op::add, graph.constant(1), graph.parameter(first + 1));
}

NodeId MovingFrame::in_volume(Graph& graph, NodeId root) const {
  const NodeId q = graph.coordinate(0);
  const auto affine = [&](int parameter) {
    return graph.make(Op::add, graph.parameter(parameter),
                      graph.make(Op::multiply, graph.parameter(parameter + 1), q));
  };
  std::unordered_map<NodeId, NodeId> images = true_slopes(*this, graph);
  images[q] = graph.make(Op::add, q, affine(first));
  for (int k = 0; k < unknowns; ++k) {
    const NodeId rate = graph.field({k + unknowns}),
                 carried = graph.make(Op::multiply, affine(first + 2), images[slope_of(graph, k)]);
    images[rate] = graph.make(Op::subtract, rate, carried);
  }
  return graph.substitute(root, images);
}

NodeId MovingFrame::on_boundary(Graph& graph, NodeId root) const {
  return graph.substitute(root, true_slopes(*this, graph));
}

}  // namespace jetspan::detail::weak
