#pragma once

#include "linalg/arnoldi.h"
#include "solve/discrete/least_squares/linearisation.h"

namespace jetspan::detail::least_squares {

/// The eigenpairs nearest to a shift, by restarted block Arnoldi on the factorised solve. With residuals
/// (L - E M) u, the operator is (L - shift M)^-1 M, in the least-squares sense: it damps what the patches do
/// not resolve, so spurious eigenvalues lie far from the shift.
class ShiftInvert {
 public:
  using Vector = KrylovVector;
  using Pair = Eigenpair;

  /// The shift is the eigenvalue's value in the subproblem. The discretisation must outlive this.
  ShiftInvert(const Discretisation& space, const EigenRequest& request, const std::vector<double>& typical);

  /// The `count` pairs nearest to the shift, nearest first. The block is that large, so no multiple
  /// eigenvalue is undercounted. It begins with `starts` and is filled up with random functions. All but the
  /// last `spare` are iterated until their relative residuals are below `accuracy`.
  std::vector<Pair> nearest(Index count, Index spare, const std::vector<Field>& starts,
                            double accuracy) const;

  Iterate iterate_of(const Vector& vector, std::complex<double> eigenvalue) const;
  /// Of a complex problem, whose parts alternate among the unknowns.
  Vector times_i(const Vector& vector) const;
  /// The weighted values of any function.
  std::vector<double> values_of(const Iterate& iterate) const;

 private:
  Vector apply(const Iterate& iterate) const;
  Vector random_vector(int seed) const;

  const Discretisation& space_;
  EigenRequest request_;
  std::complex<double> shift_;
  Linearisation linearisation_;
};

}  // namespace jetspan::detail::least_squares
