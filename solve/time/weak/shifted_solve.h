#pragma once

#include <complex>

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// Solves (K + z C + z^2 M) x = b, where C and M are the terms in the first and second rates, for any complex z in
/// the right half-plane. It needs only the real factors of the system's own shift, with which GMRES gains a digit in
/// two to five steps whatever the mesh. So one factorisation serves every stage, and steps of many lengths.
class ShiftedSolver {
 public:
  using Complex = std::complex<double>;

  /// `weights` has the share of each entry of a vector in its squared norm, and zero for those that have no rate.
  /// The system must be factorised, and both must outlive this.
  ShiftedSolver(const System& system, double shift, int order, const Vector& weights)
      : system_(system), shift_(shift), order_(order), weights_(weights) {}

  /// `real` and `imaginary` hold b, already solved for with the factors, and get x. The second is empty for a real
  /// z. Returns the norm of the error, which is at most `accuracy` unless the iteration fails.
  double solve(Complex z, Vector& real, Vector& imaginary, double accuracy) const;

 private:
  using Parts = std::array<Vector, 2>;

  Parts apply(Complex z, const Parts& x) const;
  Complex product(const Parts& a, const Parts& b) const;

  const System& system_;
  double shift_;
  int order_;
  const Vector& weights_;
};

}  // namespace jetspan::detail::weak
