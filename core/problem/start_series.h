#pragma once

#include "core/problem/draft.h"

namespace jetspan::detail {

/// The values and the rates that the expressions of a problem on a line have at its first time, from the
/// initial values and the equations. They are formulas of the place, or NaN where those do not tell.
class StartSeries {
 public:
  /// The draft's integrals and values are not yet local.
  explicit StartSeries(Draft& draft);

  NodeId value(NodeId root);
  NodeId rate(NodeId root);
  /// Of a formula of the place.
  double at(NodeId formula, double place) const;

  /// An end through which other values flow in, at a speed, and displace the initial ones.
  void set_inflow(double place, double speed, std::unordered_map<NodeId, NodeId> values) {
    inflow_ = {place, speed, std::move(values)};
  }

 private:
  NodeId value_of(Slot slot);
  /// Of a marker, given that of its argument.
  NodeId reduced(const Marker& marker, NodeId formula);

  struct Inflow {
    double place = 0, speed = 0;
    std::unordered_map<NodeId, NodeId> values;
  };

  Draft& draft_;
  Scope& scope_;
  Graph& graph_;
  int time_, axis_;
  double first_;
  std::map<Slot, NodeId> starts_;
  Inflow inflow_;
};

}  // namespace jetspan::detail
