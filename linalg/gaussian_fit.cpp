#include "linalg/gaussian_fit.h"

#include <cmath>

#include "linalg/product.h"
#include "linalg/reflectors.h"

namespace jetspan::detail {

GaussianRows::GaussianRows(Matrix rows) : count_(rows.rows()), triangle_(rows.cols(), rows.cols()) {
  if (count_ == 0) return;
  const Reflectors absorbed(triangle_, rows);
}

double GaussianRows::misfit(std::span<const double> c, double share) const {
  double sum = 0;
  for (Index i = 0; i < triangle_.rows(); ++i)
    sum += std::pow(dot(triangle_.row(i), c.data(), std::ssize(c)) - share * triangle_(i, std::ssize(c)), 2);
  return sum;
}

// With R the triangle of all rows and of the priors' rows c_j / p_j = 0, and r its last entry,
//
//     evidence = -r^2 / 2 - sum_j log |R_jj p_j| - sum over the rows of log(deviation)
GaussianFit::GaussianFit(std::span<const Term> terms, std::span<const double> priors)
    : triangle_(std::ssize(priors) + 1, std::ssize(priors) + 1) {
  const Index size = std::ssize(priors);
  for (Index j = 0; j < size; ++j) triangle_(j, j) = 1 / priors[j];
  for (const auto& [rows, deviation] : terms) {
    if (rows->count() == 0) continue;
    Matrix scaled = rows->triangle();
    for (double& entry : scaled.values()) entry /= deviation;
    const Reflectors absorbed(triangle_, scaled);
    evidence_ -= static_cast<double>(rows->count()) * std::log(deviation);
  }
  evidence_ -= std::pow(triangle_(size, size), 2) / 2;
  for (Index j = 0; j < size; ++j) evidence_ -= std::log(std::abs(triangle_(j, j) * priors[j]));
}

std::vector<double> GaussianFit::mean() const { return least_squares_solution(triangle_); }

// The covariance is inverse(R'R), so the rows of S are the columns of inverse(R).
Matrix GaussianFit::spread() const {
  const Index size = triangle_.rows() - 1;
  Matrix rows(size, size);
  for (Index j = 0; j < size; ++j) {
    rows(j, j) = 1;
    back_substitute(triangle_.view().block(0, 0, j + 1, j + 1), rows.row(j));
  }
  return rows;
}

double GaussianFit::distance(std::span<const double> change) const {
  double sum = 0;
  for (Index i = 0; i < std::ssize(change); ++i)
    sum += std::pow(dot(triangle_.row(i), change.data(), std::ssize(change)), 2);
  return std::sqrt(sum);
}

}  // namespace jetspan::detail
