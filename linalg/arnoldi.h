#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "core/points.h"

namespace jetspan::detail {

/// A function, as its amplitudes and as numbers in which the L2 product is a plain one.
struct KrylovVector {
  std::vector<double> amplitudes, values;
};

struct Eigenpair {
  std::complex<double> value;
  KrylovVector vector;  ///< Of unit norm; orthogonal to the others of the same eigenvalue.
};

/// An operator (L - shift M)^-1 M.
struct ShiftInverted {
  std::complex<double> shift;
  std::function<KrylovVector(const KrylovVector&)> apply;
  /// Takes the values anew from the amplitudes.
  std::function<void(KrylovVector&)> revalue;
  /// Of a complex problem. A pair is then listed twice, once for a function and once for i times it. The
  /// shift should be off the real axis, or the conjugate eigenvalues of a real operator cannot be told apart.
  std::function<KrylovVector(const KrylovVector&)> times_i;
};

/// The eigenpairs of L - E M nearest to the shift, nearest first, by restarted block Arnoldi: one for each
/// vector of the first block, so that no multiple eigenvalue is undercounted. All but the last `spare` are
/// iterated until their relative residuals are below `accuracy`.
std::vector<Eigenpair> nearest_pairs(const ShiftInverted& inverse, std::vector<KrylovVector> block,
                                     Index spare, double accuracy);

/// In a complex problem a mode and i times it are one. This keeps one of each.
std::vector<Eigenpair> distinct_modes(
    const std::vector<Eigenpair>& pairs, const std::function<KrylovVector(const KrylovVector&)>& times_i,
    const std::function<bool(std::complex<double>, std::complex<double>)>& are_equal);

/// Removes from `vector` its parts along some orthonormal ones, and normalises it. Returns the share of its
/// norm that was left.
double orthonormalise(KrylovVector& vector, const std::vector<KrylovVector>& others);

/// The part of `vector` along some orthonormal ones.
KrylovVector projection(const KrylovVector& vector, const std::vector<KrylovVector>& onto);

}  // namespace jetspan::detail
