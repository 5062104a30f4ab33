#pragma once

// A resonance that the data do not excite shows in no estimate. It shows in how the operator answers other
// data.

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// Whether the operator has free waves, inside or along the boundary, short enough to resonate in the domain.
bool has_waves(const System& system);

/// Throws Singular if the operator has waves, and otherwise Unsuitable: it may merely be ill-conditioned.
[[noreturn]] void refuse_singular(const System& system);

/// From the gains on an answer's patches and on its reference's. A huge gain is real, as with a high
/// contrast, only if both agree on it: otherwise rounding has set it.
bool is_gain_unsettled(double coarse, double fine, bool has_waves);

/// Compares the systems of one problem on several meshes.
class ResonanceTest {
 public:
  /// The norm of a solution over that of its source, in units of the operator's terms. With free waves it is
  /// that for the nearest mode, by inverse iteration, and so one over the relative distance from a resonance.
  /// Without them the source is smooth and has no symmetries. `x` is the problem's own solution. This refuses
  /// an operator that is singular to rounding.
  double gain(const System& system, const Vector& x);

 private:
  Vector scales_;
  Field mode_;  ///< Of the last call with waves.
};

}  // namespace jetspan::detail::weak
