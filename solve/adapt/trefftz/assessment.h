#pragma once

// The functions solve the equations, so the residuals on boundaries and interfaces are the only cause of an
// error. On fresh points they give the largest of these, for each unknown:
//
//   local      A residual that the functions miss is a short wave, and dies away within its depth.
//   amplified  The gain, times the residual, times the sine of the angle by which the functions miss the mode
//              that has that gain. The residual is orthogonal to what they hold of it. The angle shows in how
//              the gain grows from the coarse fit to the fine one.
//   corner     A residual at a distance d from a corner feeds its r^-s, which carries it far: by d^s, and not
//              by d. Both fits have the same innermost centre, and miss that alike. This takes s = 1/2.
//   compared   The distance between the two fits, times the residual that is left, over what the fine
//              one has removed.
//   balance    The net flux that a stiff body is left with, over the stiffness of what holds it.
//   aliased    The step that the fit would take on the fresh points.

#include "solve/adapt/trefftz/layout.h"
#include "solve/discrete/trefftz/fit.h"
#include "solve/discrete/trefftz/gauge.h"

namespace jetspan::detail::trefftz {

struct Assessment {
  std::vector<Indicator> indicators;
  Squares squares;                  ///< Their sum,
  double far_squares = 0;           ///< and that in the fit of the points far away.
  std::vector<double> errors;       ///< By unknown, relative to its variation.
  double local = 0, amplified = 0;  ///< The largest of the first kind, and of the others.
  /// False if a large gain still grows, as it would without end if the solution were not unique.
  bool is_gain_settled = true;
  /// A balance is an integral, and its weight magnifies what the points miss of it. True if that is what
  /// limits the fit.
  bool lacks_points = false;

  double estimate() const { return std::ranges::max(errors); }
};

Assessment assess(const Model& model, Equations& equations, const NestedFits& fits,
                  std::span<const Batch> fresh, std::span<const Gauge> gauges, const Samples& samples,
                  double tolerance);

}  // namespace jetspan::detail::trefftz
