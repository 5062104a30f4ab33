#pragma once

// The equations as a patch of a line sees them while it moves (the arbitrary Lagrangian-Eulerian form). Its
// coordinate q stays that of the step's start. A point is at  x = q + a + b q,  and has the speed  s = c + d
// q. With J = 1 + b, the equation  F_x + S = 0  becomes  F_q + J S = 0,  in which
//
//     u_x = u_q / J,    u_t = (the rate at a fixed q) - s u_q / J.

#include "core/graph.h"

namespace jetspan::detail::weak {

struct MovingFrame {
  static constexpr int parameter_count = 4;

  int first = 0;  ///< The parameter a. The others follow.
  int unknowns = 0;

  NodeId stretch(Graph& graph) const;
  NodeId in_volume(Graph& graph, NodeId root) const;
  /// Which stands still.
  NodeId on_boundary(Graph& graph, NodeId root) const;
};

}  // namespace jetspan::detail::weak
