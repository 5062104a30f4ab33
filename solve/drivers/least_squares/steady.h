#pragma once

#include "solve/adapt/loop.h"
#include "solve/adapt/strategy.h"
#include "solve/verify/least_squares/posedness.h"

namespace jetspan::detail::least_squares {

/// Solves on the whole domain at once, from one patch, refining a mesh that each run takes over from the
/// last.
class Steady final : public Strategy {
 public:
  Steady(Context& context, Subproblem subproblem, std::vector<int> tangent_parameters);

  Result run(double target, double work_limit) override;
  Result salvage() override;
  bool resumes() const override { return true; }

 private:
  class Levels;

  LoopEnd refine_to(Subproblem& subproblem, double target, double work_limit);
  bool solve_on_mesh(Subproblem& subproblem, double target);
  bool check_posedness(const Subproblem& subproblem);
  bool test_uniqueness(const Subproblem& subproblem);
  bool continue_from_linear();

  Context& context_;
  Subproblem subproblem_;
  std::vector<int> tangent_parameters_;
  Scaler scaler_;
  Mesh mesh_;
  Guess first_guess_;
  Field trusted_;  ///< The last solution that is good enough to start Newton's method from.
  std::optional<LevelSolution> level_;
  Result latest_;
  std::optional<Failure> failure_;
  CompatibilityTest compatibility_;
  bool null_space_tested_ = false, has_estimate_ = false;
};

}  // namespace jetspan::detail::least_squares
