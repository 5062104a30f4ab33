#include "device/block.h"

#include <algorithm>
#include <unordered_map>

namespace jetspan::detail {
namespace {

/// Whether a test or a sign reads a second derivative. Partial derivatives do not show such a dependence.
bool branches_on_second_order(const Graph& graph, std::span<const NodeId> outputs) {
  std::vector<NodeId> branches = graph.reachable(outputs);
  std::erase_if(branches, [&](NodeId id) {
    const Op op = graph[id].op;
    return op != Op::less && op != Op::less_equal && op != Op::sign && op != Op::logical_not;
  });
  const std::vector<Slot> slots = graph.slots(branches);
  return std::any_of(slots.begin(), slots.end(),
                     [](const Slot& slot) { return slot.derivative.order() == 2; });
}

/// The largest set of axes, at least two, whose pure second derivatives enter only through their sum. That is
/// so when every output has the same partial derivative with respect to each of them.
Axes find_laplacian(Graph& graph, std::span<const NodeId> outputs) {
  const std::vector<Slot> slots = graph.slots(outputs);
  if (std::any_of(slots.begin(), slots.end(), [](const Slot& slot) { return slot.derivative.order() > 2; }) ||
      branches_on_second_order(graph, outputs))
    return 0;

  std::vector<std::vector<NodeId>> partials(max_dimensions);
  for (const Slot& slot : slots) {
    for (int axis = 0; axis < max_dimensions; ++axis) {
      if (slot.derivative[axis] != 2) continue;
      partials[axis].push_back(graph.field({slot.unknown, {}}));
      for (const NodeId output : outputs) partials[axis].push_back(graph.partial(output, graph.field(slot)));
    }
  }
  Axes best = 0;
  for (const std::vector<NodeId>& candidate : partials) {
    Axes axes = 0;
    for (int axis = 0; axis < max_dimensions; ++axis)
      if (!candidate.empty() && partials[axis] == candidate) axes |= only_axis(axis);
    if (axis_count(axes) > std::max(1, axis_count(best))) best = axes;
  }
  return best;
}

}  // namespace

JetFormula::JetFormula(Graph graph, std::vector<NodeId> outputs) {
  // The second derivative along the Laplacian's first axis stands for the sum, and the others become zero.
  const Axes laplacian_axes = find_laplacian(graph, outputs);
  const auto is_summed = [&](const Slot& slot) {
    for (int axis = 0; axis < max_dimensions; ++axis)
      if ((laplacian_axes >> axis & 1U) != 0 && slot.derivative[axis] == 2) return true;
    return false;
  };
  std::unordered_map<NodeId, NodeId> zeros;
  for (const Slot& slot : graph.slots(outputs))
    if (is_summed(slot) && slot.derivative[first_axis(laplacian_axes)] != 2)
      zeros[graph.field(slot)] = graph.constant(0);
  if (!zeros.empty())
    for (NodeId& output : outputs) output = graph.substitute(output, zeros);
  tape = Tape(std::move(graph), outputs);

  std::vector<MultiIndex> wanted;
  for (const Slot& slot : tape.slots())
    if (!is_summed(slot)) wanted.push_back(slot.derivative);
  channels = Channels(wanted, laplacian_axes);
  for (const Slot& slot : tape.slots())
    reads.push_back({slot.unknown, is_summed(slot) ? channels.laplacian() : channels.find(slot.derivative)});
}

}  // namespace jetspan::detail
