#pragma once

#include "core/problem/evolution.h"
#include "solve/adapt/estimate.h"
#include "solve/adapt/weak/indicators.h"

namespace jetspan::detail::weak {

/// What a march measures the errors of each of the form's unknowns against. In the end that is its variation
/// over the whole span, of which only a part is known yet.
class MarchScales {
 public:
  /// The form must outlive this.
  MarchScales(const WeakForm& form, const Evolution& evolution);

  const Vector& values() const { return values_; }
  const std::vector<bool>& has_rate() const { return has_rate_; }
  /// Whether it is a multiplier without a rate, as a pressure is, or an auxiliary unknown. Their errors count
  /// only through the others.
  const std::vector<bool>& is_constraint() const { return is_constraint_; }

  /// For a step's error in time, from those for its error in space. They are zero but for the unknowns with a
  /// rate, or else for those without that are no constraint's.
  Vector in_time(Vector in_space, const Vector& variations, bool with_rate) const;

  /// A run tells the next how large the solution will be. Early errors count by what they then grow to.
  void restart(const ErrorEstimate& last, double exponent);
  /// So does a long step, even if it is then refused, as far as its mesh holds it. `error` is its relative
  /// error in space.
  void look_ahead(const Vector& variations, double error);
  /// Before a step's errors are measured, given the variations over it and its end.
  void admit(const System& system, const Vector& end, const Vector& variations, double target);
  /// After a step is taken, whose indicators had the scales `used`.
  void update(const Sizes& sizes, const Vector& used, const ErrorEstimate& so_far, double progress,
              double target);

 private:
  double deviation(const ErrorEstimate& estimate, std::size_t unknown) const;
  /// In a parallel flow some unknowns are zero, and an auxiliary one is nearly constant in space.
  bool lacks_variation(std::size_t unknown, double variation, double typical, double target) const;

  const WeakForm& form_;
  std::vector<bool> has_rate_, is_constraint_, is_auxiliary_;
  bool has_pressure_ = false;
  Vector floors_, values_;
};

}  // namespace jetspan::detail::weak
