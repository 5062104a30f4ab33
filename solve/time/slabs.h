#pragma once

#include "solve/adapt/least_squares/estimator.h"
#include "solve/adapt/strategy.h"
#include "solve/verify/blow_up.h"

namespace jetspan::detail::least_squares {

/// Whether time slabs can be solved one after another: there is a `t`, every condition in time is at one end
/// of it, and nothing else ties the times together.
bool can_march(const Operators& operators);

/// A problem of one coordinate with all conditions at one end is marched, whatever that coordinate is called.
Model with_march_axis(Model model);

/// Solves slab by slab. A slab is one patch thick; its length and its mesh in space follow the solution.
class Marching final : public Strategy {
 public:
  Marching(Context& context, Subproblem subproblem, std::vector<int> tangent_parameters);

  Result run(double target, double work_limit) override;
  Result salvage() override;
  bool resumes() const override { return false; }

 private:
  /// A missing condition shows best on the longest slab, where every part of the boundary has had time to
  /// matter.
  struct LongestSlab {
    Box bounds;
    Field past, field;
    std::vector<double> typical;
  };

  class Slab;

  void restart(double target, double work_limit);
  bool is_steep_start() const;
  double shortest_length() const;
  Box slab_bounds() const;
  void advance(LevelSolution& level);
  std::optional<Failure> runaway() const;
  bool is_noise(const LevelSolution& level);
  double slab_end() const;
  double progress() const { return (time_ - first_) / (last_ - first_); }
  double stated_time() const { return model_.map_of(axis_).position(time_); }
  Failure breakdown() const;
  void hurry();

  Context& context_;
  const Model& model_;
  Subproblem subproblem_;
  std::vector<int> tangent_parameters_;
  int axis_;
  double first_ = 0, last_ = 0;  ///< The times that the march goes from and to.
  bool null_space_tested_ = false;
  int runs_ = 0;

  // The state of one run.
  double target_ = 0, work_limit_ = 0, first_work_ = 0;
  double time_ = 0, length_ = 0;
  double longest_stable_ = INFINITY;  ///< The length that the last slab's growth allows.
  Mesh mesh_;
  Field past_;
  Scaler scaler_;
  std::optional<Estimator> estimator_;
  BlowUpWatch blow_up_{model_, 0, 0};
  double growth_ = 0;  ///< The exponent by which disturbances may have grown so far.
  LongestSlab longest_;
  Result first_solution_;            ///< To show if no slab is finished.
  std::vector<double> worst_point_;  ///< Of the last slab,
  bool is_unbounded_ = false;        ///< and whether ever finer waves grow ever faster on all of it.
  bool exhausted_ = false;
};

}  // namespace jetspan::detail::least_squares
