#pragma once

#include <span>

#include "linalg/matrix.h"

namespace jetspan::detail {

/// Rows [A b] that say A c = b, each with an error of unit variance. Many are kept as the triangle of their
/// QR.
class GaussianRows {
 public:
  /// They are orthonormal combinations of `count` rows, whose other combinations are zero.
  GaussianRows(Matrix rows, Index count);
  explicit GaussianRows(const Matrix& rows) : GaussianRows(rows, rows.rows()) {}
  /// Of rows that have a low rank, as few as that.
  static GaussianRows of_low_rank(const Matrix& rows);

  Index count() const { return count_; }
  const Matrix& rows() const { return rows_; }
  /// |A c - share b|^2
  double misfit(std::span<const double> c, double share = 1) const;

 private:
  Index count_;
  Matrix rows_;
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
  /// S, such that S'S is the covariance of c.
  Matrix spread() const;
  /// A change of c, in standard errors.
  double distance(std::span<const double> change) const;

 private:
  Matrix triangle_;
};

/// How well such priors predict some `rows`, once other rows are `given`. The work grows with the square of
/// the rows that are kept, and only in proportion to the c_j.
class GaussianPrediction {
 public:
  GaussianPrediction(GaussianFit::Term rows, const GaussianRows& given, std::span<const double> priors);

  /// The logarithm of the rows' probability, whatever c is: the marginal likelihood. Given rows that the
  /// priors make unlikely lower it, but they never raise it.
  double evidence() const { return evidence_; }
  /// The squared size of the rows' b, in its own standard deviations. It should be about their count.
  double surprise() const;
  /// The mean square by which a row is missed by the fit to all others, in its deviations, as generalised
  /// cross-validation estimates it (Golub, Heath and Wahba, 1979). Each number that the fit determines counts
  /// `penalty` times. It is infinite if that leaves no row.
  double cross_validation(double penalty = 1) const;

 private:
  Index count_, given_, kept_;
  Matrix triangle_, whitened_;
  double evidence_ = 0;
};

}  // namespace jetspan::detail
