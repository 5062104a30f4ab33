#pragma once

#include <complex>

#include "solve/discrete/weak/system.h"

namespace jetspan::detail::weak {

/// Solves (K + z C + z^2 M) x = b, where C and M are the terms in the first and second rates, for up to four
/// complex z in the right half-plane at once. It needs only the real factors of the system's own shift. With
/// those, the conjugate residual method gains a digit in two to five steps whatever the mesh, so one
/// factorisation serves every stage, and steps of many lengths.
///
/// The real and the imaginary part for each z are neighbouring columns of a matrix, which has 4 or 8.
class ShiftedSolver {
 public:
  /// `weights` has the share of each entry of a vector in its squared norm, and zero for those that have no
  /// rate. The system must be factorised, and both must outlive this. K, C and M may be transposed.
  ShiftedSolver(const System& system, double shift, int order, const Vector& weights,
                std::vector<std::complex<double>> zs, Side side = Side::plain);

  /// `columns` hold b, already solved for with the factors, and get x. Returns the norm of the errors, which
  /// is above `accuracy` if the iteration fails.
  double solve(Vector& columns, double accuracy) const;

 private:
  /// One for each z.
  using Numbers = std::array<std::complex<double>, 4>;

  /// Each entry of a vector has so many `Quad`s.
  template <int Quads>
  double solve_in(Vector& columns, double accuracy) const;
  /// The operator less the identity, times x.
  template <int Quads>
  Vector beyond_identity(const Vector& x) const;

  const System& system_;
  const Vector& weights_;
  Side side_;
  int width_;
  std::vector<Numbers> factors_;  ///< Of each order's terms, beyond what is factorised.
};

}  // namespace jetspan::detail::weak
