#pragma once

#include <vector>

#include "autodiff/tape.h"
#include "core/model.h"
#include "solve/forms/laws.h"

namespace jetspan::detail::least_squares {

/// Residuals that are sampled at the same points.
struct ResidualForm {
  ResidualForm() = default;
  /// Appends the unknowns' values to the slots if `value_count` is not zero.
  ResidualForm(const Graph& graph, const std::vector<NodeId>& outputs, int value_count = 0);

  Tape tape;
  std::vector<Slot> slots;      ///< The tape's, and perhaps more after them.
  std::vector<double> weights;  ///< For each output, after its rows are scaled to a common norm.
  const Condition* condition = nullptr;
  GivenFormulas given, where;  ///< In the outputs, and in the condition's test.
};

/// Two neighbours agree when the outputs of `lower` on one side equal those of `upper` on the other.
struct InterfaceCondition {
  ResidualForm lower, upper;
  double nudge = 0;  ///< How far to step off the plane so that a jumping coefficient takes each side's value.
};

/// A model compiled to the tapes that patches need. The model must outlive it.
class Operators {
 public:
  /// With `solve_fitted`, the fitted constants are unknowns of the least-squares problem. Without, they are
  /// given.
  explicit Operators(const Model& problem, bool solve_fitted = true);

  const InterfaceCondition& interface(int axis, double position) const;

  const Model& model;
  Laws laws;
  bool linear = false;                  ///< In the unknowns and the free parameters together.
  bool autonomous = false;              ///< Linear, and no coefficient changes with time.
  bool has_steep_coefficients = false;  ///< Some may change much within a tiny cell.
  ResidualForm equations;               ///< Its slots end with the value of each unknown.
  std::vector<ResidualForm> conditions;
  ResidualForm integrands;  ///< One output for each of `means`.
  ResidualForm relations;   ///< The conditions that hold once.
  std::vector<int> means;
  std::vector<int> free_parameters;  ///< Those that are solved for, the means included.
  /// For each unknown, whether an equation or condition that involves no other gives it data.
  std::vector<bool> driven;

 private:
  std::vector<InterfaceCondition> smooth_interfaces_;  ///< By axis.
  std::vector<std::pair<const Break*, InterfaceCondition>> declared_interfaces_;
};

/// The most derivatives along one axis in any term of the equations.
int highest_order(const Model& model);

}  // namespace jetspan::detail::least_squares
