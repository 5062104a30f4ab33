#pragma once

#include <span>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// Rows [A b] that say A c = b, each with an error of unit variance. They are kept as the triangle of their
/// QR.
class GaussianRows {
 public:
  explicit GaussianRows(Matrix rows);

  Index count() const { return count_; }
  const Matrix& triangle() const { return triangle_; }
  /// |A c - share b|^2
  double misfit(std::span<const double> c, double share = 1) const;

 private:
  Index count_;
  Matrix triangle_;
};

/// The most likely c, given such rows and that each c_j is normal about zero.
class GaussianFit {
 public:
  /// Rows whose errors are `deviation` times as large.
  struct Term {
    const GaussianRows* rows = nullptr;
    double deviation = 1;
  };

  /// `priors` are the standard deviations of the c_j.
  GaussianFit(std::span<const Term> terms, std::span<const double> priors);

  std::vector<double> mean() const;
  /// The logarithm of the rows' probability, whatever c is: the marginal likelihood. It is the same as the
  /// score of cross-validation that leaves out any number of rows (Fong and Holmes, 2020).
  double evidence() const { return evidence_; }
  /// S, such that S'S is the covariance of c.
  Matrix spread() const;
  /// A change of c, in standard errors.
  double distance(std::span<const double> change) const;

 private:
  Matrix triangle_;
  double evidence_ = 0;
};

}  // namespace jetspan::detail
