#pragma once

#include <map>

namespace jetspan::detail::weak {

/// The target of each step of a march. Errors that add up call for a tighter one before they pass the
/// tolerance. Errors that grow call for a tight one early, and the last run tells when.
class Steering {
 public:
  /// No step of a run that is not short of time gets a target above `loosest`.
  Steering(double tolerance, double loosest) : tolerance_(tolerance), loosest_(loosest) {}

  /// Begins a run. `could_grow` if the equations let disturbances grow in the last one.
  void restart(double target, bool could_grow);

  struct Step {
    double progress = 0;      ///< At its end.
    double distance = 0;      ///< Between the answer and the reference solution over it,
    double safety = 0;        ///< and the error over that.
    bool errors_last = true;  ///< For the rest of the span.
    bool is_late = false;     ///< The time limit would cut the run short.
  };
  void note(const Step& step);

  /// That the run was given.
  double nominal() const { return nominal_; }
  double target() const { return target_; }

 private:
  double planned(double progress) const;

  double tolerance_, loosest_;
  double nominal_ = 0, target_ = 0;
  double factor_ = 1;          ///< The target over the planned one.
  double first_distance_ = 0;  ///< Of the first step, or at least what its target explains.
  /// By the progress, the most that the distance had outgrown that: in this run and the last.
  std::map<double, double> growth_, last_growth_;
};

}  // namespace jetspan::detail::weak
