#pragma once

#include <optional>
#include <vector>

#include "core/problem/evolution.h"

namespace jetspan::detail {

/// Whether an unknown has a flux, but no second derivative in space, as in a conservation law.
bool is_inviscid(const Model& model, int unknown);
bool has_inviscid_unknown(const Model& model);

/// An evolution that diffuses everywhere.
struct Viscous {
  Model model;
  /// As stated: the diffusivities that may vanish, and the bases of roots. It has dropped their signs, so
  /// where one of them is negative, it is another problem.
  std::vector<NodeId> diffusivities, bases;
  /// By unknown: if it starts at zero somewhere and is divided by, the size below which it counts as dry.
  std::vector<double> films;
};

/// Replaces each diffusivity D that is absent or may vanish by sqrt(D^2 + e^2), where e is `strength` times
/// the square of the domain's width over the span. What diffuses is the quantity under the time derivative,
/// so it stays conserved. Nothing if there is no such diffusivity.
std::optional<Viscous> with_viscosity(const Model& model, double strength);

/// On a line, spreads each jump of the initial values over a width, evenly to both sides. A step from a sharp
/// one changes it by its whole size however short it is, which Newton's method may not survive.
void smooth_starts(Evolution& evolution, double width);

}  // namespace jetspan::detail
