#include "linalg/gaussian_fit.h"

#include <cmath>

#include "linalg/dense_factors.h"
#include "linalg/norm.h"
#include "linalg/reflectors.h"
#include "linalg/row_space.h"

namespace jetspan::detail {

GaussianRows::GaussianRows(Matrix rows, Index count) : count_(count), rows_(std::move(rows)) {
  if (rows_.rows() <= rows_.cols()) return;
  Matrix triangle(rows_.cols(), rows_.cols());
  const Reflectors absorbed(triangle, rows_);
  rows_ = std::move(triangle);
}

// Each column counts alike, since each has a prior of its own.
GaussianRows GaussianRows::of_low_rank(const Matrix& rows) {
  const GaussianRows square(rows);
  Matrix columns = transposed(square.rows());
  for (Index j = 0; j < columns.rows(); ++j) {
    const std::span column(columns.row(j), columns.cols());
    for (const double size = norm(column); double& entry : column) entry /= size > 0 ? size : 1;
  }
  return {product(further_directions({}, std::move(columns), 0), square.rows()), rows.rows()};
}

double GaussianRows::misfit(std::span<const double> c, double share) const {
  double sum = 0;
  for (Index i = 0; i < rows_.rows(); ++i)
    sum += std::pow(dot(rows_.row(i), c.data(), std::ssize(c)) - share * rows_(i, std::ssize(c)), 2);
  return sum;
}

// The triangle is that of all rows, and of the priors' rows c_j / p_j = 0.
GaussianFit::GaussianFit(std::span<const Term> terms, std::span<const double> priors)
    : triangle_(std::ssize(priors) + 1, std::ssize(priors) + 1) {
  for (Index j = 0; j < std::ssize(priors); ++j) triangle_(j, j) = 1 / priors[j];
  for (const auto& [rows, deviation] : terms) {
    if (rows->rows().rows() == 0) continue;
    Matrix scaled = rows->rows();
    for (double& entry : scaled.values()) entry /= deviation;
    const Reflectors absorbed(triangle_, scaled);
  }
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

// In units of the deviations, b has the covariance  I + A P A' = R'R.  With the given rows first and R'y = b,
// the others have
//
//     evidence = -|y|^2 / 2 - sum_i log |R_ii| - sum over the rows of log(deviation)
GaussianPrediction::GaussianPrediction(GaussianFit::Term rows, const GaussianRows& given,
                                       std::span<const double> priors)
    : count_(rows.rows->count()),
      given_(given.rows().rows()),
      kept_(rows.rows->rows().rows()),
      triangle_(given_ + kept_, given_ + kept_),
      whitened_(given_ + kept_, 1),
      evidence_(-static_cast<double>(count_) * std::log(rows.deviation)) {
  Matrix columns(std::ssize(priors), given_ + kept_);
  for (Index at = 0; const auto& [term, deviation] : {GaussianFit::Term{&given}, rows}) {
    const Matrix& own = term->rows();
    for (Index i = 0; i < own.rows(); ++i, ++at) {
      for (Index j = 0; j < columns.rows(); ++j) columns(j, at) = own(i, j) * (priors[j] / deviation);
      whitened_(at, 0) = own(i, columns.rows()) / deviation;
      triangle_(at, at) = 1;
    }
  }
  if (triangle_.rows() == 0) return;
  const Reflectors absorbed(triangle_, columns);
  solve_transposed(triangle_, whitened_);
  evidence_ -= (surprise() +
                std::max(0.0, squared_norm(whitened_.values().first(given_)) - static_cast<double>(given_))) /
               2;
  for (Index i = given_; i < triangle_.rows(); ++i) evidence_ -= std::log(std::abs(triangle_(i, i)));
}

double GaussianPrediction::surprise() const { return squared_norm(whitened_.values().last(kept_)); }

// The fit leaves the misfits inverse(R'R) b, and the diagonal of that inverse is the share of each row that
// it does not follow.
double GaussianPrediction::cross_validation(double penalty) const {
  const ConstMatrixView own = triangle_.view().block(given_, given_, kept_, kept_);
  Matrix misfits = copy_of(whitened_.view().block(given_, 0, kept_, 1)), inverse(kept_, kept_);
  solve_upper(own, misfits.row(0));
  for (Index i = 0; i < kept_; ++i) inverse(i, i) = 1;
  solve_transposed(own, inverse);
  const auto count = static_cast<double>(count_);
  const double freedom = count - penalty * (static_cast<double>(kept_) - squared_norm(inverse.values()));
  return freedom > 0 ? count * squared_norm(misfits.values()) / (freedom * freedom) : INFINITY;
}

}  // namespace jetspan::detail
