#pragma once

#include "solve/solution/result.h"

namespace jetspan::detail {

/// Watches a march for an unknown that grows without bound while the steps shrink to nothing.
class BlowUpWatch {
 public:
  BlowUpWatch(const Model& model, double first, double last)
      : model_(&model), first_(first), last_(last), time_(first), since_(first) {}

  /// After each step, with the largest size that each unknown has had. A step that does not fit well is no
  /// evidence, and nor is what follows an estimate that has outgrown the solution.
  void note(double time, const std::vector<double>& sizes, bool fits_well, bool is_outgrown);
  /// The data have switched. Steps are then short, and an unknown may rise from nothing.
  void note_switch() { since_ = time_; }

  /// Whether an unknown has begun to. The least error in the time of a blow-up is then as large as the
  /// solution.
  bool is_growing() const;
  /// The verdict, if it is clear or, for a march that `is_stuck`, likely.
  std::optional<Failure> verdict(bool is_stuck) const;

 private:
  std::optional<std::size_t> grown_by(double factor) const;

  const Model* model_;
  double first_, last_, time_, since_, length_ = 0;
  std::vector<double> sizes_, early_sizes_;  ///< Now, and at the last step that was not tiny.
  bool is_evident_ = true;
};

}  // namespace jetspan::detail
