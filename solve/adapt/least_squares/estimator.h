#pragma once

#include "solve/adapt/estimate.h"
#include "solve/adapt/least_squares/level_solution.h"
#include "solve/solution/result.h"

namespace jetspan::detail::least_squares {

/// Collects a result from its subproblems, and estimates its error with a reference solution: the solution in
/// a reference space, with other waves and other points, linearised at the answer. The reference solution
/// starts each slab from its own past, so it carries earlier errors forward as the equation amplifies or
/// damps them.
class Estimator {
 public:
  /// The reference solution's derivatives with respect to `tangent_parameters` come at the cost of a
  /// substitution each.
  Estimator(const Operators& operators, std::vector<int> tangent_parameters, double tolerance);

  /// Adds the next subproblem. If this is interrupted, nothing is added.
  void add(LevelSolution& level, std::optional<int> slab_axis);

  /// So far.
  const ErrorEstimate& estimate() const { return estimate_; }
  Result result() const;

 private:
  std::vector<Field> solve_tangents(const Discretisation& space, const Linearisation& linearisation,
                                    const Residuals& residuals);
  void add_assessments(const LevelSolution& level);

  const Operators& operators_;
  std::vector<int> tangent_parameters_;

  std::vector<Patch> answer_, reference_;
  std::vector<std::vector<Patch>> tangents_;
  std::vector<double> answer_parameters_, reference_parameters_;
  Field last_reference_;
  std::vector<Field> last_tangents_;

  ErrorEstimate estimate_;
  std::vector<ErrorEstimate::Part> patch_errors_;
  Matrix tangent_squares_;

  /// The worst cell of a subproblem, and the scales that its indicator is relative to.
  struct Worst {
    double indicator = 0;
    std::vector<double> point, typical;
  };
  std::vector<Worst> worsts_;
  double residual_squares_ = 0, volume_ = 0;
  double pollution_ = 0;  ///< The most that the cells of any subproblem cause.
  std::vector<Balance> balances_;
};

}  // namespace jetspan::detail::least_squares
