#pragma once

#include <span>

#include "linalg/matrix.h"

namespace jetspan::detail {

// Matrix products on one thread. They allocate nothing, and are fastest when the columns of `c` are a
// multiple of four.

enum class Update { assign, add, subtract };

void multiply(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update = Update::assign);     // a b
void multiply_tn(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update = Update::assign);  // a' b
void multiply_nt(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update = Update::assign);  // a b'
/// a b', of which only the entries on the diagonal and above it are right.
void multiply_nt_upper(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update = Update::assign);
/// a b, and faster if b is one column. Its sums do not go in order, which costs digits where large
/// neighbouring terms cancel, as those of a sine layer do.
void multiply_by_dots(ConstMatrixView a, ConstMatrixView b, MatrixView c, Update update = Update::assign);

double dot(const double* a, const double* b, Index count);
/// to += factor * from.
void add_multiple(double factor, const double* from, Index count, double* to);
void add_multiple(double factor, ConstMatrixView from, MatrixView to);

Matrix transposed(ConstMatrixView a);
Matrix copy_of(ConstMatrixView a);
/// a b, in a matrix of its own.
Matrix product(ConstMatrixView a, ConstMatrixView b);
/// Makes the leading square symmetric, from its upper triangle. `a` has no more rows than columns.
void mirror_upper(MatrixView a);

/// A small matrix for work, which is not initialised. Its rows all start on a cache line, and its memory is
/// what the thread's last one had, so it is in the cache already.
class WorkMatrix {
 public:
  WorkMatrix(Index rows, Index cols);
  ~WorkMatrix();
  WorkMatrix(const WorkMatrix&) = delete;
  WorkMatrix& operator=(const WorkMatrix&) = delete;

  MatrixView view() const { return view_; }

 private:
  std::vector<double> memory_;
  MatrixView view_;
};

}  // namespace jetspan::detail
