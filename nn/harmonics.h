#pragma once

// Real harmonics on the circle and on the sphere, each with a mean square of 1. They are numbered by degree
// n. On the circle, n > 0 has cos(n phi) and sin(n phi). On the sphere it has P_n, and then P_n^m cos(m phi)
// and P_n^m sin(m phi) for each m.

#include <vector>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// Also the number of those of lower degrees.
constexpr int first_harmonic(int dimension, int degree) {
  return dimension == 3 ? degree * degree : degree == 0 ? 0 : 2 * degree - 1;
}
int harmonic_degree(int dimension, int harmonic);

struct HarmonicTerm {
  int harmonic = 0;
  double factor = 0;
};
/// The product of a harmonic and a coordinate of the direction, as harmonics of the next degrees up and down.
void multiply_harmonic(int dimension, int harmonic, int axis, std::vector<HarmonicTerm>& terms);

/// `directions` is dimension x points, and `values` is harmonics x points, for all up to a degree.
void evaluate_harmonics(ConstMatrixView directions, int degree, MatrixView values);

}  // namespace jetspan::detail
