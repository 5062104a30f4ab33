#pragma once

#include "core/problem/compile.h"
#include "jetspan/solution.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// Expressions in a problem's names, on one of its modes.
class Evaluator {
 public:
  /// `uncertainty` is the mode's estimated relative error, or 0.
  Evaluator(const Compiled& problem, const Mode& mode, int threads, double uncertainty = 0)
      : model_(problem.model),
        mode_(mode),
        scope_(problem.scope),
        threads_(threads),
        uncertainty_(uncertainty) {}

  /// Its real and imaginary parts. Throws InputError if it cannot be evaluated inside the domain.
  Value translate(const Expr& expression, bool has_callbacks);
  const Graph& graph() const { return scope_.graph(); }
  Graph& graph() { return scope_.graph(); }

  struct Values {
    std::vector<std::vector<double>> rows;  ///< One for each node. NaN outside the domain.
    std::size_t outside = 0;
  };
  /// `nodes` are of the problem's scope or from `translate`.
  Values run(std::vector<NodeId> nodes, std::span<const double> points);

 private:
  /// With numbers in place of fitted constants, integrals and means.
  NodeId resolve(NodeId root);
  double mean(NodeId integrand);
  double volume();

  const Model& model_;
  const Mode& mode_;
  Scope scope_;
  int threads_;
  double uncertainty_;
  std::optional<double> volume_;
  std::unordered_map<NodeId, double> means_;  ///< By integrand.
};

/// The error of the first mode against `[exact]` on fresh points, or nothing without it.
std::optional<TrueError> true_error(const Compiled& problem, const Outcome& outcome, const Options& options);

}  // namespace jetspan::detail
