#pragma once

#include <deque>

#include "solve/discrete/weak/system.h"
#include "solve/time/small_system.h"

namespace jetspan::detail::weak {

/// A rational Krylov space (Ruhe, 1984) for  B x' + K x = F g(t),  or the same with x''. It holds the starts,
/// and grows by solves with  K + s^q B  for real shifts s. B must be symmetric and positive. The basis is
/// orthonormal in B plus a small weight on the traces, which B does not see, and whose errors would otherwise
/// grow from vector to vector.
class KrylovSpace {
 public:
  /// The system must be factorised at `shift`, and outlive this. `starts` are the value and the rate.
  KrylovSpace(const System& system, int order, double shift, std::array<Vector, 2> starts,
              std::vector<Vector> loads);

  /// Grows to `size` vectors, unless it is complete before. The system must be factorised at `shift`.
  void grow(Index size, double shift);

  Index size() const { return size_; }
  Index seeds() const { return std::ssize(pending_); }
  bool is_complete() const { return pending_.empty(); }
  ConstMatrixView basis() const { return basis_.view().block(0, 0, size_, basis_.cols()); }

  /// The Galerkin projection of the equations.
  SmallSystem projected() const;
  /// In B: the products of a vector with the basis, and its norm.
  Vector overlaps(const Vector& x) const;
  double norm(const Vector& x) const;
  /// The residual of the equations, for these components of the solution and of its rate, and these signals.
  Vector residual(const double* values, const double* rates, const double* signals) const;

 private:
  Vector weighted(const Vector& x) const;
  void add(Vector x, double shift);
  /// `add` leaves out the product with the operator, which is cheaper for many vectors at once.
  void finish_images(Index first);

  const System& system_;
  int order_;
  std::array<Vector, 2> starts_;
  std::vector<Vector> loads_;
  std::deque<Vector> pending_;  ///< Right sides.
  Index size_ = 0;
  double trace_weight_ = 0;
  Matrix basis_, images_;  ///< A row for each vector, and K times it, with room for more.
  Matrix stiffness_, capacity_;
};

}  // namespace jetspan::detail::weak
