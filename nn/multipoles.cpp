#include "nn/multipoles.h"

#include <utility>

#include "linalg/bessel.h"
#include "nn/harmonics.h"

namespace jetspan::detail {
namespace {

using Complex = std::complex<double>;

double ladder(int dimension, int n) { return std::max(2 * n + dimension - 2, 1); }

// In the next three, `radial` has a row for each degree and level, or each degree and part.
void regular_powers(int dimension, int levels, std::span<const double> r, MatrixView radial) {
  std::fill_n(radial.row(0), r.size(), 1.0);
  for (int row = 1; row < radial.rows; ++row) {
    const int n = row / levels, level = row % levels;
    const double factor = level == 0 ? 0 : 1.0 / (2 * level * (2 * n + 2 * level + dimension - 2));
    const double* from = radial.row(row - (level == 0 ? levels : 1));
    double* to = radial.row(row);
    for (std::size_t i = 0; i < r.size(); ++i) to[i] = from[i] * r[i] * (level == 0 ? 1 : factor * r[i]);
  }
}

void singular_powers(int dimension, int levels, std::span<const double> r, MatrixView radial,
                     MatrixView work) {
  double *logs = work.row(0), *inverse = work.row(1), *power = work.row(2);
  for (std::size_t i = 0; i < r.size(); ++i) inverse[i] = 1 / r[i];
  for (std::size_t i = 0; i < r.size(); ++i) logs[i] = dimension == 2 ? std::log(r[i]) : 0;
  double first_a = dimension == 2 ? -1 : 0, first_b = dimension == 2 ? 0 : 1;
  for (int level = 0; level < levels; ++level) {
    int q = 2 * level + 2 - dimension;
    if (level > 0) {
      first_a /= q * (q + dimension - 2);
      first_b = (first_b - first_a * (2 * q + dimension - 2)) / (q * (q + dimension - 2));
    }
    for (std::size_t i = 0; i < r.size(); ++i) power[i] = dimension == 2 ? 1 : inverse[i];
    for (int k = 0; k < level; ++k)
      for (std::size_t i = 0; i < r.size(); ++i) power[i] *= r[i] * r[i];
    double a = first_a, b = first_b;
    for (int n = 0; n * levels < radial.rows; ++n, --q) {
      double* to = radial.row(n * levels + level);
#pragma omp simd
      for (std::size_t i = 0; i < r.size(); ++i) {
        to[i] = power[i] * (a * logs[i] + b);
        power[i] *= inverse[i];
      }
      for (std::size_t i = 0; i < r.size() && q > 0; ++i) to[i] = r[i] > 0 ? to[i] : 0;
      b = -(a + b * (q - n)) / ladder(dimension, n);
      a *= (n - q) / ladder(dimension, n);
    }
  }
}

// F(c) = 0F1(; c; w) obeys F(c - 1) = F(c) + w F(c + 1) / (c (c - 1)), which is stable downwards. It starts
// where the series loses no digit.
void regular_waves(const MultipoleFamily& family, std::span<const double> r, MatrixView radial) {
  const int degree = static_cast<int>(radial.rows / 2) - 1;
  for (std::size_t i = 0; i < r.size(); ++i) {
    const Complex w = 0.25 * r[i] * r[i] * family.lambda;
    const int top = std::max(degree, static_cast<int>(std::abs(w.real()) + std::abs(w.imag())));
    const auto series = [&](double c) {
      Complex sum = 1, term = 1;
      for (int k = 1; std::norm(term) > 1e-35; ++k) sum += term *= w * (1 / (k * (c + k - 1)));
      return sum;
    };
    const double half = 0.5 * family.dimension;
    Complex above = series(top + 1 + half), value = series(top + half);
    for (int n = top; n >= 0; --n) {
      if (n <= degree) {
        radial(2 * n, i) = value.real();
        radial(2 * n + 1, i) = value.imag();
      }
      if (n > 0) above = std::exchange(value, value + w * above * (1 / ((n + half) * (n + half - 1))));
    }
    double power = 1;
    for (Index n = 1; n <= degree; ++n) {
      radial(2 * n, i) *= power *= r[i];
      radial(2 * n + 1, i) *= power;
    }
  }
}

void singular_waves(const MultipoleFamily& family, std::span<const double> r, MatrixView radial) {
  const Complex lambda = family.lambda, kappa = lambda.imag() == 0 && lambda.real() < 0
                                                    ? Complex(0, -std::sqrt(-lambda.real()))
                                                    : std::sqrt(lambda);
  for (std::size_t i = 0; i < r.size(); ++i) {
    std::array<Complex, 2> first;
    if (family.dimension == 2) {
      first = bessel_k(kappa * r[i]);
      first[1] *= kappa;
    } else {
      first[0] = std::exp(-kappa * r[i]) / r[i];
      first[1] = first[0] * (kappa + 1 / r[i]);
    }
    for (Index n = 0; n < 2 && 2 * n < radial.rows; ++n) {
      radial(2 * n, i) = first[n].real();
      radial(2 * n + 1, i) = first[n].imag();
    }
  }
  for (int row = 4; row < radial.rows; ++row) {
    const int n = row / 2;
    const Complex factor = lambda / (ladder(family.dimension, n - 1) * ladder(family.dimension, n - 2));
    const double own = factor.real(), other = row % 2 == 0 ? -factor.imag() : factor.imag();
    const double *last = radial.row(row - 2), *before = radial.row(row - 4),
                 *beside = radial.row((row - 4) ^ 1);
    double* to = radial.row(row);
#pragma omp simd
    for (std::size_t i = 0; i < r.size(); ++i) to[i] = last[i] / r[i] + own * before[i] + other * beside[i];
  }
}

}  // namespace

int MultipoleFamily::exponent(const Multipole& function) const {
  const int n = harmonic_degree(dimension, function.harmonic);
  return 2 * function.level + (is_regular ? n : 2 - dimension - n);
}

// d(rho Y)/dx has (rho' - n rho / r) with the harmonics one degree up, and (rho' + (n + d - 2) rho / r) with
// those one down. One of the two is a multiple of the neighbour's rho, and the other a multiple of its
// Laplacian.
Multipoles MultipoleFamily::derivative(Multipoles sum, const Powers& orders) const {
  thread_local std::vector<HarmonicTerm> neighbours;
  for (int axis = 0; axis < dimension; ++axis)
    for (int k = 0; k < orders[axis]; ++k) {
      Multipoles next;
      next.terms.reserve(4 * sum.terms.size());
      for (const Multipoles::Term& term : sum.terms) {
        const Multipole& own = term.key;
        const int n = harmonic_degree(dimension, own.harmonic);
        multiply_harmonic(dimension, own.harmonic, axis, neighbours);
        for (const HarmonicTerm& to : neighbours) {
          const auto add = [&](int level, bool is_imaginary, double factor) {
            if (factor == 0 || level < 0) return;
            factor *= to.factor;
            next.terms.push_back(
                {{to.harmonic, level, is_imaginary}, factor * term.value, std::abs(factor) * term.size});
          };
          if ((to.harmonic > own.harmonic) != is_regular) {
            add(own.level, own.is_imaginary, (is_regular ? 1 : -1) * ladder(dimension, n));
            continue;
          }
          const double factor = is_regular ? 1 / ladder(dimension, n + 1) : -1 / ladder(dimension, n - 1);
          add(own.level - 1, own.is_imaginary, factor);
          add(own.level, own.is_imaginary, factor * lambda.real());
          add(own.level, !own.is_imaginary, (own.is_imaginary ? factor : -factor) * lambda.imag());
        }
      }
      sum = std::move(next.tidy());
    }
  return sum;
}

void MultipoleTable::Extent::include(int dimension, const Multipoles& sum) {
  for (const auto& term : sum.terms)
    include({harmonic_degree(dimension, term.key.harmonic), term.key.level, term.key.is_imaginary});
}

void MultipoleTable::fill(const MultipoleFamily& family, const Extent& extent, ConstMatrixView offsets) {
  const int dimension = family.dimension, levels = extent.level + 1;
  const bool is_wave = family.lambda != 0.0;
  const Index count = offsets.cols, harmonics = first_harmonic(dimension, extent.degree + 1),
              radial_kinds = is_wave ? 2 : levels;
  kinds_ = !is_wave ? levels : extent.has_imaginary ? 2 : 1;
  const Index radial_rows = radial_kinds * (extent.degree + 1), rows = kinds_ * harmonics + radial_rows + 4;
  if (std::ssize(memory_) < rows * count) memory_.resize(rows * count);
  const MatrixView all{memory_.data(), rows, count, count}, work = all.block(1, 0, 3, count),
                                                            radial = all.block(4, 0, radial_rows, count);
  values_ = all.block(4 + radial_rows, 0, kinds_ * harmonics, count);

  const std::span r(all.row(0), count);
  std::ranges::fill(r, 0.0);
  for (int axis = 0; axis < dimension; ++axis)
    for (Index i = 0; i < count; ++i) r[i] += offsets(axis, i) * offsets(axis, i);
  for (double& distance : r) distance = std::sqrt(distance);
  for (int axis = 0; axis < dimension; ++axis)
    for (Index i = 0; i < count; ++i) work(axis, i) = offsets(axis, i) / (r[i] + DBL_MIN);
  evaluate_harmonics(work.block(0, 0, dimension, count), extent.degree,
                     {values_.data, harmonics, count, kinds_ * count});

  if (is_wave)
    (family.is_regular ? regular_waves : singular_waves)(family, r, radial);
  else if (family.is_regular)
    regular_powers(dimension, levels, r, radial);
  else
    singular_powers(dimension, levels, r, radial, work);
  for (int harmonic = 0; harmonic < harmonics; ++harmonic)
    for (Index kind = kinds_ - 1; kind >= 0; --kind) {
      const double *angular = values_.row(harmonic * kinds_),
                   *rho = radial.row(harmonic_degree(dimension, harmonic) * radial_kinds + kind);
      double* to = values_.row(harmonic * kinds_ + kind);
#pragma omp simd
      for (Index i = 0; i < count; ++i) to[i] = angular[i] * rho[i];
    }
}

}  // namespace jetspan::detail
