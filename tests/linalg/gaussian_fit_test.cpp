#include "linalg/gaussian_fit.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace jetspan::detail {

// Readings b = c + noise of one number are jointly normal, with the covariance s^2 I + p^2 (all ones).
TEST_CASE("the fit of one number has the textbook's mean, spread and evidence") {
  constexpr double s = 0.5, p = 2, first = 1, second = 2;
  Matrix rows(2, 2);
  std::ranges::copy(std::array{1.0, first, 1.0, second}, rows.values().begin());
  const GaussianRows readings(rows);
  const GaussianFit::Term term{&readings, s};
  const GaussianFit fit({&term, 1}, std::array{p});

  const double variance = 1 / (2 / (s * s) + 1 / (p * p));
  CHECK(fit.mean()[0] == doctest::Approx(variance * (first + second) / (s * s)));
  CHECK(std::abs(fit.spread()(0, 0)) == doctest::Approx(std::sqrt(variance)));
  CHECK(fit.distance(std::array{1.0}) == doctest::Approx(1 / std::sqrt(variance)));
  CHECK(readings.misfit(std::array{0.0}) == doctest::Approx(5));
  const double along = s * s + 2 * p * p, across = s * s;
  CHECK(GaussianPrediction(term, GaussianRows(Matrix(0, 2)), std::array{p}).evidence() ==
        doctest::Approx(-(std::pow(first + second, 2) / along + std::pow(first - second, 2) / across) / 4 -
                        std::log(along * across) / 2));
}

// With equal leverages, as the mean of some readings has, generalised cross-validation is the plain one.
TEST_CASE(
    "cross-validation gives the misses of fits that leave out one row, also from combinations of the rows") {
  constexpr double s = 0.5, p = 2;
  const std::array readings{1.0, 2.0, 0.5, 3.0};
  Matrix rows(4, 2);
  double misses = 0;
  for (int i = 0; i < 4; ++i) {
    rows(i, 0) = 1;
    rows(i, 1) = readings[i];
    misses += std::pow((readings[i] - (6.5 - readings[i]) / (3 + s * s / (p * p))) / s, 2) / 4;
  }
  for (const GaussianRows& own : {GaussianRows(rows), GaussianRows::of_low_rank(rows)}) {
    const GaussianFit::Term term{&own, s};
    CHECK(GaussianPrediction(term, GaussianRows(Matrix(0, 2)), std::array{p}).cross_validation() ==
          doctest::Approx(misses));
  }
}

}  // namespace jetspan::detail
