#pragma once

#include "core/geometry/brick.h"
#include "solve/forms/dispersion.h"
#include "solve/forms/weak/channels.h"

namespace jetspan::detail::weak {

/// The operator's coefficients on one part, frozen: what the weak coupling reads of its symbol.
class Coefficients {
 public:
  /// From the partial derivatives of `terms` at the points of a rule with these weights.
  Coefficients(const Channels& channels, const Pointwise& terms, const Matrix& partials,
               std::span<const double> weights);

  /// The mean of the derivative of one channel's result by another channel, and that of its absolute value.
  double mean(int output, int input) const { return means_(output, input); }
  double size(int output, int input) const { return sizes_(output, input); }

  /// Primal x primal: how the flux along a direction depends on the slopes along it.
  Matrix across(const Vector3& normal) const;
  /// Whether that matrix has positive pivots along every axis and diagonal.
  bool is_elliptic() const;

  /// The conductivity that an unknown feels along a direction. In a nearly incompressible solid, where the
  /// other components give way, it is the shear modulus and not the bulk modulus.
  double stiffness(int unknown, const Vector3& normal) const;
  /// By primal unknown, the factors of a combination of slopes that is far stiffer than all others. Empty if
  /// there is none.
  std::vector<Vector3> stiff_slope() const;
  /// The largest speed at which an unknown drifts along a direction.
  double speed(int unknown, const Vector3& normal) const;
  /// With time as the axis after those of space.
  FrozenOperator frozen() const;
  /// Of a steady problem.
  const FreeSolutions& free(int axis) const { return free_[axis]; }

 private:
  void find_free_solutions(double length);

  Channels channels_;
  std::vector<FrozenOperator::Term> rate_terms_;
  std::array<FreeSolutions, 3> free_;
  Matrix means_, sizes_;
  std::vector<Vector3> stiffness_, speeds_;  ///< By unknown and axis.
  bool backward_ = false;  ///< Diffusion is negative, or a coefficient not finite, somewhere.
};

}  // namespace jetspan::detail::weak
