#pragma once

// Static condensation of a dense system
//
//     [A11 A12] [x1]   [b1]
//     [A21 A22] [x2] = [b2],
//
// which leaves the Schur complement  A22 - A21 inverse(A11) A12  for the open unknowns x2.

#include <functional>
#include <vector>

#include "linalg/columns.h"

namespace jetspan::detail {

/// Of a symmetric system only the upper triangles of `a11` and `a22` are read, and `a21t` is empty.
struct FrontBlocks {
  FrontBlocks(Index closed, Index open, bool is_symmetric)
      : symmetric(is_symmetric),
        a11(closed, closed),
        a12(closed, open),
        a21t(is_symmetric ? 0 : closed, open),
        a22(open, open) {}

  bool symmetric;
  Matrix a11, a12, a21t, a22;  ///< `a21t` is the transpose of A21.
};

enum class Side { plain, transposed };

/// The factors of one condensation: Cholesky's where that works, and otherwise LU with row pivoting. Results
/// do not depend on the number of threads.
class Front {
 public:
  Front() = default;
  /// Takes what it needs of `blocks`, and leaves the Schur complement in `a22`. `poll` is called now and
  /// then, from any thread, and may throw.
  explicit Front(FrontBlocks& blocks, int threads = 1, const std::function<void()>& poll = {});

  Index closed() const { return right_.rows(); }
  Index open() const { return right_.cols(); }

  /// Takes b1 to an intermediate vector, and adds its share of the Schur complement's right side to `open`.
  /// Both take `width` sides at once, as in columns.h.
  void forward(double* closed, double* open, Side side, int width = 1) const;
  /// Takes that intermediate vector to x1, given x2.
  void backward(double* closed, const double* open, Side side, int width = 1) const;

  Index bytes() const { return upper_.bytes() + lower_.bytes() + right_.bytes() + left_.bytes(); }
  static double flops(Index closed, Index open, bool symmetric);

 private:
  /// Returns L and U in one square.
  Matrix factorise_with_pivots(FrontBlocks& blocks);
  bool has_pivots() const { return !order_.empty(); }

  // P S A11 = L U, with a scaling S and an order P of the rows. Without pivots, L = U'.
  PackedTriangle upper_, lower_;  ///< U, and the transpose of L.
  Matrix right_, left_;           ///< inverse(L) P S A12, and the transpose of A21 inverse(U).
  std::vector<Index> order_;
  std::vector<double> scales_;
};

}  // namespace jetspan::detail
