#pragma once

#include <span>
#include <vector>

#include "autodiff/tape.h"
#include "solve/forms/dispersion.h"

namespace jetspan::detail {

/// The size that each unknown, and so each of its derivatives, is taken to have on a cell.
struct LocalScales {
  std::vector<double> unknowns;
  std::vector<double> wavenumbers;  ///< By axis: what one derivative multiplies a size by.

  double of(Slot slot) const;
};

/// A linearised operator with its coefficients frozen at some points. Output e is
///
///     L_e v = sum over its terms of a(x) D^alpha v_k.
///
/// Whatever `auto` reads from the coefficients of the residual form, it reads through this.
class Symbol {
 public:
  struct Term {
    int output = 0;
    Slot slot;                             ///< k and alpha.
    int input = 0;                         ///< The slot's place among the tape's.
    const double* coefficients = nullptr;  ///< a, at each point.
  };

  /// `partials` are from a run of the tape, and must outlive this. Those by parameters are left out.
  Symbol(const Tape& tape, const Matrix& partials);

  /// Ascending by output, then slot.
  const std::vector<Term>& terms() const { return terms_; }
  /// The coefficients of the derivative of one order along one axis. Null if there is no such term.
  const double* find(int output, int unknown, int axis, int order) const;

  /// Without the terms of order zero.
  Symbol derivatives() const;

  /// Outputs x points: L v, from the tape's slots of v.
  Matrix apply(const Matrix& jets) const;

  /// Outputs x points: the sum of |a| times the scale of the slot. Dividing a residual by it removes units
  /// and constant factors, and measures it as a relative error in the unknowns.
  Matrix sizes(const LocalScales& scales) const;
  /// Outputs x unknowns: the part of `sizes` that is due to each unknown, as a mean over the points.
  Matrix unknown_sizes(const LocalScales& scales) const;
  /// Outputs x axes: the share of `sizes` that is due to derivatives along each axis, summed over the points.
  Matrix axis_shares(const LocalScales& scales) const;

  /// At one of the points.
  FrozenOperator frozen(Index point) const;

  /// Whether some output is elliptic in the unknown, in the plane of two axes: at every point the derivatives
  /// of that order along both have one sign, and at the given wavenumbers the one along `axis` is more than
  /// `share` of all the derivatives along `normal` alone.
  bool is_elliptic(int unknown, int order, int axis, int normal, std::span<const double> wavenumbers,
                   double share) const;

  /// At one point of a side: 1 / (1 + Pe), with Pe the Peclet number, at the given wavenumber, of the drift
  /// that carries the unknown out through it. It is the largest over the outputs, and 1 without diffusion.
  double diffusion_share(int unknown, Index point, std::span<const double> normal, double wavenumber) const;

 private:
  std::vector<Term> terms_;
  Index outputs_, points_;
};

}  // namespace jetspan::detail
