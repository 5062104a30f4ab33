#pragma once

#include "core/problem/compile.h"
#include "jetspan/solution.h"
#include "solve/measure/reducer.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// Expressions in a problem's names, on one of its modes.
class Evaluator {
 public:
  /// `uncertainty` is the mode's estimated relative error, or 0. Integrals over a place, and extremes, are
  /// found to `accuracy`.
  Evaluator(const Compiled& problem, const Mode& mode, int threads, double uncertainty = 0,
            std::optional<double> accuracy = {})
      : problem_(problem),
        model_(problem.model),
        mode_(mode),
        scope_(problem.scope),
        threads_(threads),
        uncertainty_(uncertainty),
        accuracy_(accuracy.value_or(1e-10)),
        asked_(accuracy) {}

  /// The real and imaginary parts of each component. Throws InputError if it cannot be evaluated.
  std::vector<std::pair<Value, std::string>> translate(const Expr& expression, bool has_callbacks);
  /// One bit for each coordinate that a node varies with.
  Axes dependence(NodeId node) { return scope_.dependence(node); }
  const Graph& graph() const { return scope_.graph(); }
  Graph& graph() { return scope_.graph(); }

  struct Values {
    std::vector<std::vector<double>> rows;  ///< One for each node. NaN outside the domain.
    std::size_t outside = 0;
  };
  /// `nodes` are of the problem's scope or from `translate`. Here and below, points are in the model's
  /// coordinates.
  Values run(std::vector<NodeId> nodes, std::span<const double> points);

  /// From the stated coordinates to the model's, and back for one point, of which some may be NaN.
  std::vector<double> reference_points(std::span<const double> stated);
  std::vector<double> stated_point(std::span<const double> reference);

  /// Of an expression without fields, at these coordinates. It has the place of its extreme, if it has just
  /// one.
  Reducer::Reading read(NodeId node, std::span<const double> at);
  /// The largest relative error that the mode's uncertainty leaves in the integrals to infinity so far. It is
  /// infinite if one seems to have no limit.
  double far_error() const { return far_error_; }

 private:
  /// With numbers in place of fitted constants, integrals and means.
  NodeId resolve(NodeId root);
  using Function = std::function<Reducer::Reading(std::span<const double> at, int threads)>;
  /// Of a mean or a reduction. It remembers its results.
  const Function& function_of(const Marker& marker);
  Function make_function(const Marker& marker);
  Function spread_of(NodeId argument);
  Function integral_to_infinity(const Extent& extent, NodeId argument);
  /// Gives the stated coordinate of each point along a moving axis, and those points' reference one in its
  /// place.
  std::function<void(Points&)> locator(int axis);
  Function value_at(const Extent& extent, NodeId argument);
  NodeId within_regions(NodeId root);
  bool is_on_source(NodeId expression, std::span<const double> place);
  double volume();

  const Compiled& problem_;
  const Model& model_;
  const Mode& mode_;
  Scope scope_;
  int threads_;
  double uncertainty_, accuracy_, far_error_ = 0;
  std::optional<double> asked_;
  std::optional<double> volume_;
  std::unordered_map<NodeId, Function> functions_;  ///< By marker.
};

struct Solved;
/// Throws InputError if the solve found no values.
void require_field(const Solved& solved);
/// How many threads a user's number stands for. Throws InputError.
int checked_threads(int threads);

/// The error of the first mode against `[exact]` on fresh points, or nothing without it.
std::optional<TrueError> true_error(const Compiled& problem, const Outcome& outcome, const Options& options);

}  // namespace jetspan::detail
