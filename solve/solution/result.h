#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "core/model.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

class Response;

/// Why a problem cannot be solved, however it is refined.
struct Failure {
  Status status = Status::not_converged;
  std::string message;
  std::optional<double> blow_up;  ///< Its time, as a share of the span, if that is the failure.
  bool is_degenerate = false;     ///< The diffusion vanishes, or turns negative.
  bool needs_complex = false;     ///< A wanted eigenvalue of a real problem is complex.
};

/// A solution of the whole problem at one level of refinement, with its estimated error.
struct Result {
  std::vector<Mode> modes;
  std::vector<double> errors;   ///< For each unknown, relative to its variation. Empty without an estimate.
  double indicator = INFINITY;  ///< The largest weighted residual indicator of any patch,
  std::vector<double> worst_point;  ///< and where that is.
  double residual = INFINITY;
  double imbalance = 0;              ///< The largest ratio of a condition's residual to its terms,
  const Condition* unmet = nullptr;  ///< and that condition, unless it is an equation.

  std::optional<Failure> failure;
  std::vector<std::string> notes;
  /// As "t = 3": up to when this march was within the tolerance, if its error then rose far above it.
  std::optional<std::string> sure_until;
  bool needs_larger_fields = false;  ///< After a fit, the readings ask for more polynomials.
  bool at_limit = false;             ///< Refinement ended at the limit on work, not at the target.
  bool exhausted = false;            ///< Refinement cannot lower the indicator: doubles have no more digits.

  Mode reference;               ///< The richer solution that the errors were estimated with.
  std::vector<Field> tangents;  ///< Its derivatives with respect to the fitted constants, if asked for.
  Matrix sensitivities;         ///< Constants x unknowns: the tangents' norms, relative to the variations.
  /// In a fit of fields, weak patches give this in place of those two.
  std::shared_ptr<Response> response;

  double estimate() const {
    return errors.empty() ? INFINITY : *std::max_element(errors.begin(), errors.end());
  }
};

}  // namespace jetspan::detail
