#pragma once

#include "solve/basis/trefftz/multipole_sum.h"
#include "solve/mesh/trefftz/skeleton.h"

namespace jetspan::detail::trefftz {

struct WaveResponse {
  Expansion expansion;
  double miss = 0;  ///< Its root mean square error.
};

/// A solution of L u + f = 0 on a bounded part, for the operator's `other_sources`, which are nodes of the
/// graph. They must be waves of one length, with laplace(f) = mu f, as where an incident wave enters a body.
/// Then u = -adj(L) f / det L(mu) is such a wave too, and is fitted by regular multipoles. Throws Declined.
WaveResponse response_to_waves(Graph& graph, const Operator& system, const Skeleton& skeleton, int part);

}  // namespace jetspan::detail::trefftz
