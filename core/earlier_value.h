#pragma once

#include "core/graph.h"

namespace jetspan::detail {

/// The callback that stands for a derivative of an unknown at an earlier time. Whoever holds the solution
/// puts one that reads it in this one's place. Until then it gives a harmless number, for the checks that
/// sample.
struct EarlierValue {
  Slot slot;
  double lag = 0;

  double operator()(std::span<const double> /*point*/) const { return 0.7; }

  /// Null for any other node.
  static const EarlierValue* of(const Graph& graph, NodeId id) {
    return graph[id].op == Op::callback ? graph.callbacks()[graph[id].index].target<EarlierValue>() : nullptr;
  }
};

}  // namespace jetspan::detail
