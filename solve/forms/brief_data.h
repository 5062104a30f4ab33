#pragma once

#include "core/formula.h"
#include "core/model.h"

namespace jetspan::detail {

/// Finds features of the given formulas that lie between the times at which a step looks at them. Each part's
/// range over all of space is taken as a function of time.
class BriefData {
 public:
  /// The model must have time. Features count if they reach the share `negligible` of a part's whole range.
  BriefData(const Model& model, std::span<const double> parameters, double negligible);

  /// `times` are those that are seen, from one end of the step to the other.
  bool hides(std::span<const double> times) const;

  /// The largest mean angular frequency, between two times, of a sine or a cosine in the formulas.
  double frequency(double from, double to) const;

 private:
  std::vector<Interval> ranges_over(double from, double to) const;

  Formula formula_;
  Box bounds_;
  int axis_;
  std::vector<double> parameters_;
  std::vector<double> least_;  ///< By step: the least excess that counts.
};

}  // namespace jetspan::detail
