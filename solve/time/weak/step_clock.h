#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/problem/evolution.h"

namespace jetspan::detail::weak {

/// Where a march is in time, and how long its next step is to be.
class StepClock {
 public:
  /// At the start, with the whole span for the first step. The evolution must outlive this.
  explicit StepClock(const Evolution& evolution);

  double time() const { return time_; }
  /// Of the step that was last planned.
  double end() const { return end_; }
  double length() const { return std::abs(end_ - time_); }
  /// The times at these shares of that step.
  std::vector<double> times(std::span<const double> shares) const;
  /// From the last switch, or the start, to its end.
  double age() const { return std::abs(end_ - last_switch_); }

  double duration() const { return std::abs(evolution_->last - evolution_->first); }
  double progress() const { return std::abs(time_ - evolution_->first) / duration(); }
  bool is_at_start() const { return time_ == evolution_->first; }
  /// The start is one too.
  bool is_at_switch() const { return time_ == last_switch_; }
  bool has_ended() const { return time_ == evolution_->last; }
  /// Since the last step that was taken.
  int failures() const { return failures_; }

  /// Steps end on switches, and leave no sliver before one.
  void plan();
  /// For the next plan. False if no step can be shorter.
  bool shorten(double factor);
  /// Likewise, after a failure. Also false after too many.
  bool retreat();
  /// Takes the step. Unless it had to retreat, the next is `growth` times as long. It is at most `longest`.
  void advance(double growth, double longest);

 private:
  const Evolution* evolution_;
  double time_, end_, last_switch_;
  double wanted_;  ///< The length.
  int failures_ = 0;
};

}  // namespace jetspan::detail::weak
