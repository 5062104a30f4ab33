#pragma once

#include <optional>
#include <string>
#include <vector>

namespace jetspan {

enum class Status {
  converged,      ///< The estimated error is within the tolerance.
  not_converged,  ///< It is not; the solution is the best that was found.
  ill_posed,      ///< The problem has no solution, or more than one.
  finished,       ///< One of the papers' methods ran. They claim no accuracy.
};

/// The error against `[exact]`, on points that were not used to solve.
struct TrueError {
  double l2 = 0;    ///< norm(error) / norm(exact)
  double linf = 0;  ///< Absolute.
};

struct FittedConstant {
  std::string name;
  double value = 0;
  double standard_error = 0;  ///< Infinite when the data cannot determine the constant.
};

/// An entry of `[outputs]`, or one real component of it.
struct OutputValue {
  std::string name;
  double value =
      0;  ///< Of a function of time, or of other coordinates, at their upper ends. NaN if it is unbounded.
  double error = 0;  ///< Estimated and absolute; of a function, the largest. NaN from the papers' methods.
  bool is_unbounded = false;
  /// Where an extreme is, or where a function was read: a value for each coordinate, NaN if it has no part.
  /// Otherwise empty.
  std::vector<double> place;
};

/// Where the time went.
struct Phase {
  std::string name;
  double seconds = 0;
  double flops = 0;
};

struct Summary {
  Status status = Status::finished;
  std::string message;             ///< The cause, when the status is not `converged`.
  std::vector<std::string> notes;  ///< What the solver decided or noticed, such as a constant that it fixed.
  std::optional<double> error_estimate;  ///< Relative to the variation; the largest over the unknowns.
  double residual = 0;                   ///< Relative, on points that were not used to solve.
  double seconds = 0;
  std::optional<TrueError> error;
  std::vector<FittedConstant> fitted;
  std::vector<double> eigenvalues;  ///< Ascending. Of a complex problem, the real parts.
  int patches = 1;
  int steps = 0;           ///< Training steps.
  bool cut_short = false;  ///< `max_seconds` or a cancellation ended the solve.
  std::vector<double> loss_history;
  std::vector<Phase> profile;
  /// What `auto` chose: "multipoles", "polynomials", "sine layer" or "learned layer", and "weak" or "least
  /// squares". Empty for other methods.
  std::string basis, coupling;
  std::vector<OutputValue> outputs;
  std::vector<double> eigenvalues_im;  ///< Of a complex problem, the imaginary parts. Otherwise empty.

  bool succeeded() const { return status == Status::converged || status == Status::finished; }
};

}  // namespace jetspan
