#pragma once

// The error that a viscosity leaves, from the changes between solutions with less and less of it.

#include "core/problem/evolution.h"
#include "solve/solution/budget.h"
#include "solve/solution/field.h"

namespace jetspan::detail::weak {

/// Weighted points that see the fronts of a stepped solution, and of another with wider ones.
Points comparison_points(const Model& model, const Field& field, const Field& other);

/// For each unknown, the largest root mean square change in any octave of the time since the start. Over the
/// whole span, a ripple that both viscosities wipe out early would not show.
std::vector<double> changes_between(const Model& model, const Evolution& evolution, const Field& wide,
                                    const Field& narrow, const Points& points, const Budget& budget);

/// The changes from each viscosity to the next. The factor by which they fall is their *gain*.
class ViscousChanges {
 public:
  /// The viscosity falls by `stride` of the policy's ratios at a time. No gain above `most_gain` for each is
  /// trusted.
  ViscousChanges(int stride, double most_gain) : stride_(stride), most_gain_(most_gain) {}

  /// Takes each unknown's change between solves of that accuracy, and returns the error that is left in it.
  std::vector<double> add(std::vector<double> changes, double accuracy, double tolerance);

  double ratio() const;
  /// Of the last changes; infinite without any.
  double largest() const;
  /// The lesser of that one's last two gains, or 0.
  double gain() const;
  /// Whether they fall as those of a smooth solution do.
  bool are_smooth() const;

 private:
  double slower_gain(const std::function<double(const std::vector<double>&)>& pick) const;

  int stride_;
  double most_gain_;
  std::vector<std::vector<double>> all_;  ///< By solve and unknown.
};

}  // namespace jetspan::detail::weak
