#pragma once

#include <string>
#include <vector>

#include "autodiff/tape.h"

namespace jetspan::detail::weak {

/// Thrown when a problem turns out not to suit weak patches. Least squares then takes it over.
struct Unsuitable {
  std::string reason;
};

/// The equations are elliptic, no part of the boundary has a condition too many, and the part at `point`
/// lacks one.
struct Underdetermined : Unsuitable {
  std::vector<double> point;
};

/// The operator has free waves, and one of them solves the problem without data, to rounding.
struct Singular : Unsuitable {};

/// The diffusion vanishes, or turns negative, at a state that the solution reaches.
struct Degenerate : Unsuitable {};

/// Ever finer waves grow ever faster in time.
struct Backward : Unsuitable {};

/// Sources and fluxes do not balance, and no condition lets the difference out.
struct Unbalanced : Unsuitable {};

/// Newton's method has found no solution from its start.
struct Stalled : Unsuitable {};

/// Numbers what the weak form reads and, alike, what it tests with: each unknown's value, then the gradient
/// of each primal unknown, then the scalars of the border. As results, these are each equation's source, its
/// flux, and the integrands of the border's equations. Unknowns are in the form's own order, with the primal
/// ones, which have traces, before the multipliers.
struct Channels {
  int dimension = 0, primal = 0, unknowns = 0, scalars = 0;
  bool has_outlets = false;  ///< Some viscosity is artificial, and needs no condition where the flow leaves.

  int gradient(int unknown, int axis) const { return unknowns + unknown * dimension + axis; }
  int scalar(int index) const { return gradient(primal, 0) + index; }
  int count() const { return scalar(scalars); }

  bool is_gradient(int channel) const { return channel >= unknowns && channel < scalar(0); }
  /// The unknown of a value or a gradient; for a scalar, `unknowns` plus its index.
  int owner(int channel) const {
    return channel < unknowns     ? channel
           : is_gradient(channel) ? (channel - unknowns) / dimension
                                  : unknowns + channel - scalar(0);
  }
};

/// Formulas at points, in terms of channels.
struct Pointwise {
  static constexpr int fixed = -1;

  Tape values, with_partials;
  /// The channel of each of the tapes' slots, and then of each parameter, which may be `fixed`.
  std::vector<int> inputs;
  std::vector<int> rates;    ///< For each of those, how often it is differentiated in time.
  std::vector<int> outputs;  ///< The channel of each result, unless they are those of a boundary.
};

}  // namespace jetspan::detail::weak
