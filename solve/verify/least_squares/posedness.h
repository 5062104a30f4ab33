#pragma once

// Neither the residual nor the error estimate shows that a problem has many solutions, or none: with a
// condition missing both are small, and without a solution the scaled residual still falls as cells shrink.

#include "solve/adapt/least_squares/level_solution.h"
#include "solve/solution/result.h"

namespace jetspan::detail::least_squares {

struct NullSpace {
  std::optional<Failure> failure;
  /// If some function is nearly free, a mesh that resolves it. On a coarser one, least squares would leave it
  /// out of the answer and of the reference solution alike.
  Mesh resolving_mesh;
};

/// Looks for a function that can be added to the solution on `bounds`. It solves the homogeneous linearised
/// problem with very light rows that pull towards a function: only what is nearly free follows them. That is
/// evidence only if its residual is at rounding, or falls as the waves get more.
NullSpace test_null_space(Context& context, const Subproblem& subproblem, const Box& bounds,
                          const Field& solution, const std::vector<double>& typical);

/// Watches a problem in which sources and fluxes must balance, as they must when a constant is free. If they
/// do not, the least-squares residual of the data is parallel to that of any other source, on every mesh.
class CompatibilityTest {
 public:
  /// Call it with each level solution, coarsest first.
  std::optional<Failure> check(const LevelSolution& level);

 private:
  std::vector<double> source_sizes_;  ///< By equation.
  double last_excess_ = 0;
  int agreements_ = 0;
};

}  // namespace jetspan::detail::least_squares
