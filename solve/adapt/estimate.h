#pragma once

#include <span>
#include <vector>

#include "core/model.h"
#include "linalg/matrix.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {

/// The error of an answer u, measured against a richer reference solution v. For each unknown it is
///
///     safety * |u - v| / |v - mean(v)|,
///
/// in the L2 norm, gathered part by part of the domain.
class ErrorEstimate {
 public:
  /// One part's integral of each unknown's squared error, and its volume.
  struct Part {
    std::vector<double> squares;
    double volume = 0;

    void add(const Part& other);
  };

  /// The tolerance decides how small a variation must be for an unknown to count as constant.
  ErrorEstimate(const Model& model, double tolerance);

  /// `answer` and `reference` are unknowns x points, and `weights` a quadrature rule. `scales` has, for each
  /// unknown, the size of the terms that it balances, which stands in for the variation of a constant one.
  /// It may be empty.
  Part add(ConstMatrixView answer, ConstMatrixView reference, std::span<const double> weights,
           std::span<const double> scales, double safety);

  /// The same for one unknown, from the moments of its reference solution and the integral of its squared
  /// error.
  void add(Index unknown, const Moments& moments, double error_squares, double scale);

  /// For each unknown; infinite, never NaN, if a value was not finite. Zero if the tolerance leaves it out.
  std::vector<double> errors() const;
  double largest() const;
  /// safety * |u - v| / |v| over all unknowns together. It is the measure for an eigenfunction, whose
  /// unknowns have no sizes of their own where modes share an eigenvalue.
  double joint_error() const;
  /// The root mean square error on a part, relative to that of the variation: the largest over the unknowns.
  double density(const Part& part) const;

  /// The norm that each unknown's error is relative to: that of the unknown less its mean. The two parts of
  /// a complex unknown share one. An unknown whose variation is only error has the norm of its scale.
  double norm(Index unknown) const;
  /// Of the reference solution.
  const std::vector<Moments>& moments() const { return moments_; }

  /// Whether the error of some unknown is as large as its variation, and not small beside its size either.
  /// Just after a start from rest the variation alone is no measure.
  bool outgrown() const;

 private:
  double squared_size(Index unknown) const;
  /// The norm at which the unknown would balance the variations of the others.
  double inherited_size(Index unknown) const;

  bool complex_;
  std::vector<bool> is_waived_;
  double tolerance_;
  std::vector<Moments> moments_;
  std::vector<double> error_squares_, scale_squares_;  ///< Integrals, by unknown.
};

}  // namespace jetspan::detail
