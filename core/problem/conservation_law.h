#pragma once

#include "core/problem/evolution.h"

namespace jetspan::detail {

/// Equations of the form  d/dt M(x, u) + div F(x, t, u) + S(x, t, u) = 0.
struct ConservationLaw {
  Graph graph;  ///< That of the evolution's instant, with more nodes.
  std::vector<NodeId> stored, sources;
  std::vector<std::vector<NodeId>> fluxes;  ///< By axis, and then by equation.
};

/// Nothing unless the equations have that form. Rates, and slopes that are not under a derivative, may have
/// polynomials of the unknowns as factors, if they add up to the derivative of one, as u u_x does.
std::optional<ConservationLaw> conservation_law_of(const Evolution& evolution);

}  // namespace jetspan::detail
