#include "nn/harmonics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jetspan::detail {
namespace {

using std::numbers::sqrt2;

/// The mean of z times the normalised Legendre functions (n, m) and (n + 1, m).
double axial(int n, int m) {
  return std::sqrt(((n + 1.0) * (n + 1) - m * m) / ((2.0 * n + 1) * (2 * n + 3)));
}

/// The same for sin(theta), (n, m) and (to, m + 1), where `to` is n + 1 or n - 1.
double transverse(int dimension, int n, int m, int to) {
  if (dimension == 2) return 1;
  return to > n ? std::sqrt((n + m + 1.0) * (n + m + 2) / ((2.0 * n + 1) * (2 * n + 3)))
                : -std::sqrt((n - m) * (n - m - 1.0) / ((2.0 * n - 1) * (2 * n + 1)));
}

int harmonic_of(int dimension, int n, int m, bool is_sine) {
  return (dimension == 3 ? n * n : 0) + (m == 0 ? 0 : 2 * m - (is_sine ? 0 : 1));
}

}  // namespace

int harmonic_degree(int dimension, int harmonic) {
  return dimension == 3 ? static_cast<int>(std::sqrt(harmonic)) : (harmonic + 1) / 2;
}

void multiply_harmonic(int dimension, int harmonic, int axis, std::vector<HarmonicTerm>& terms) {
  terms.clear();
  const int n = harmonic_degree(dimension, harmonic), place = harmonic - (dimension == 3 ? n * n : 0),
            m = (place + 1) / 2;
  const bool is_sine = place > 0 && place % 2 == 0, to_sine = is_sine != (axis == 1);
  for (const int to : {n - 1, n + 1})
    for (const int to_m : {m - 1, m, m + 1}) {
      if (to_m < 0 || to_m > to || (dimension == 2 && to_m != to) || (to_m == m) != (axis == 2) ||
          (to_m == 0 && to_sine))
        continue;
      const bool rises = to_m > m;
      const double azimuthal =
          (std::min(m, to_m) == 0 ? 1 / sqrt2 : 0.5) * (axis == 1 && is_sine == rises ? -1 : 1);
      terms.push_back({harmonic_of(dimension, to, to_m, to_sine),
                       axis == 2 ? axial(std::min(n, to), m)
                                 : azimuthal * (rises ? transverse(dimension, n, m, to)
                                                      : transverse(dimension, to, to_m, n))});
    }
}

void evaluate_harmonics(ConstMatrixView directions, int degree, MatrixView values) {
  const int dimension = static_cast<int>(directions.rows);
  const Index count = directions.cols;
  const double *x = directions.row(0), *y = directions.row(1);
  const auto row = [&](int n, int m, bool is_sine) {
    return values.row(harmonic_of(dimension, n, m, is_sine));
  };
  std::fill_n(values.row(0), count, 1.0);
  for (int m = 1; m <= degree; ++m) {
    const double factor = dimension == 3 ? std::sqrt(1 + 0.5 / m) : 1;
    const double *cosine = row(m - 1, m - 1, false), *sine = row(m - 1, m - 1, true);
    double *next_cosine = row(m, m, false), *next_sine = row(m, m, true);
    const double own = m == 1 ? sqrt2 * factor : factor, other = m == 1 ? 0 : factor;
#pragma omp simd
    for (Index i = 0; i < count; ++i) {
      next_cosine[i] = own * cosine[i] * x[i] - other * sine[i] * y[i];
      next_sine[i] = own * cosine[i] * y[i] + other * sine[i] * x[i];
    }
  }
  for (int n = 1; n <= degree && dimension == 3; ++n)
    for (int place = 0; place <= 2 * n - 2; ++place) {
      const int m = (place + 1) / 2;
      const double up = 1 / axial(n - 1, m), back = m < n - 1 ? up * axial(n - 2, m) : 0;
      const double *z = directions.row(2), *last = values.row((n - 1) * (n - 1) + place),
                   *before = m < n - 1 ? values.row((n - 2) * (n - 2) + place) : last;
      double* next = values.row(n * n + place);
#pragma omp simd
      for (Index i = 0; i < count; ++i) next[i] = up * z[i] * last[i] - back * before[i];
    }
}

}  // namespace jetspan::detail
