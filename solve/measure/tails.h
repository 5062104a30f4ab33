#pragma once

#include "core/model.h"
#include "solve/solution/field.h"

namespace jetspan::detail {

/// Those along which an integral runs to infinity.
Axes infinite_axes(const Model& model, const Extent& extent);

struct Tails {
  Extent extent;     ///< Without them.
  double share = 0;  ///< What they may hold, of the integral of the absolute value.
  bool converge = true;
  double doubt = 0;  ///< What the error of the unknowns may add to the rest, likewise.
};

/// Far out, a solution's error outweighs the solution, and its integral has no limit. This ends each infinite
/// range at the octave of distance that holds least, beyond all that stands out from the relative
/// `uncertainty`.
Tails cut_tails(const Model& model, const Field& field, Graph& graph, Extent extent, NodeId integrand,
                double uncertainty);

}  // namespace jetspan::detail
