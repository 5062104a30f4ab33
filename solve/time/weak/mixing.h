#pragma once

#include <vector>

#include "linalg/matrix.h"

namespace jetspan::detail::weak {

/// Anderson's acceleration of an iteration  x <- x - f(x). It
/// goes on from the combination of all iterates whose correction f is least, which removes the few modes that
/// an old Jacobian leaves to converge slowly.
class Mixing {
 public:
  /// An iterate has rows, and `weights` has the share of each entry of a row in its squared norm. It must
  /// outlive this.
  explicit Mixing(const std::vector<double>& weights) : weights_(weights) {}

  /// Takes the correction at the present iterate, and returns what to subtract from it.
  Matrix step(const Matrix& correction);
  /// The next correction is not compared with the last.
  void forget() { last_ = {}; }

 private:
  /// Subtracting `step` from an iterate's successor lowers its correction by `correction`.
  struct Pair {
    Matrix correction, step;
  };
  double product(const Matrix& a, const Matrix& b) const;

  const std::vector<double>& weights_;
  std::vector<Pair> differences_;  ///< Their corrections are orthonormal.
  Pair last_;
};

}  // namespace jetspan::detail::weak
