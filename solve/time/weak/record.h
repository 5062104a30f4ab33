#pragma once

#include <utility>

#include "solve/adapt/estimate.h"
#include "solve/basis/piecewise.h"
#include "solve/time/weak/track.h"

namespace jetspan::detail::weak {

/// The steps of the reference solution so far, and its distance from the answer.
class Record {
 public:
  /// The model is the one with time.
  Record(const Model& model, double tolerance)
      : axis_(model.time_axis.value_or(0)), estimate_(model, tolerance) {}

  /// Adds the step that the reference has last tried. `answer` is the answer's polynomial over it, on the
  /// reference's patches, and `scales` are the form's unknowns'. Returns their distance, relative to those.
  double add(const Matrix& answer, const Track& reference, double from, double to, const Vector& scales);

  bool is_empty() const { return patches_.empty(); }
  /// Leaves this empty, but for its estimate.
  Field take_field() { return Field(std::exchange(patches_, {})); }
  const ErrorEstimate& estimate() const { return estimate_; }
  double bytes() const { return bytes_; }

 private:
  /// Makes one patch of those from `first` on, which have moved through their step.
  void join_moved(std::size_t first, const Motion& motion);

  int axis_;
  ErrorEstimate estimate_;
  std::vector<Patch> patches_;
  /// Of the last step's patches. Later steps on a patch share its basis.
  std::map<std::shared_ptr<const PatchSpace>, std::shared_ptr<const PiecewisePolynomials>> bases_;
  double bytes_ = 0;
};

}  // namespace jetspan::detail::weak
