#pragma once

// Which coupling solves a problem, and which of two results stands.

#include "solve/drivers/solve_auto.h"
#include "solve/solution/budget.h"
#include "solve/solution/result.h"

namespace jetspan::detail {

struct Attempt {
  Result result;
  std::vector<FittedConstant> fitted;  ///< To data.
  /// For the summary, if it is neither polynomials nor the sine layer. Its coupling is least squares.
  std::string basis;
};

/// Throws Interrupted if there is nothing to show.
Attempt best_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed);

}  // namespace jetspan::detail
