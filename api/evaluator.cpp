#include "api/evaluator.h"

#include <algorithm>
#include <atomic>

#include "autodiff/tape.h"
#include "core/collocation.h"
#include "core/parallel.h"
#include "core/sampling.h"
#include "solve/solution/mean.h"

namespace jetspan::detail {
namespace {

constexpr Index chunk_points = 16384;
constexpr Index error_points = 10000;
constexpr std::uint64_t error_stream = 0xE2202;  // No solver draws from it.

// Moves points that miss the bounds or a break only by rounding onto them.
class Snapper {
 public:
  explicit Snapper(const Model& model) : model_(model), planes_(model.dimension()) {
    for (const Break& plane : model.breaks) planes_[plane.axis].push_back(plane.position);
  }

  /// `above` is the same point, but just above any break that it lies on.
  void snap(std::span<double> point, std::span<double> above) const {
    const Box& bounds = model_.domain.bounds();
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      above[axis] = point[axis] = std::clamp(point[axis], bounds.lo[axis], bounds.hi[axis]);
      const double rounding = model_.rounding(axis);
      const auto near = std::ranges::lower_bound(planes_[axis], point[axis] - rounding);
      if (near == planes_[axis].end() || *near > point[axis] + rounding) continue;
      point[axis] = *near;
      above[axis] = *near + rounding;
    }
  }

 private:
  const Model& model_;
  std::vector<std::vector<double>> planes_;
};

}  // namespace

Value Evaluator::translate(const Expr& expression, bool has_callbacks) {
  if (expression.parts())
    for (const auto& [name, text] : *expression.parts())
      if (!scope_.is_declared(name)) scope_.add_definition({name}, parse_expression({text}));
  const Text text{.value = expression.text(), .label = "expression"};
  const Value value = scope_.lower(text);
  for (const NodeId part : {value.re, value.im}) {
    const Traits traits = scope_.traits(part);
    if (traits.delta) fail(text, 0, "delta has no value at a point");
    if (graph().uses(traits.expansion).normals)
      fail(text, 0, "a normal is known only to conditions; name the derivative, as in u_x");
    std::vector<NodeId> roots{traits.expansion};
    for (const Marker& marker : scope_.markers_in(traits.expansion)) roots.push_back(marker.argument);
    if (!has_callbacks && std::ranges::any_of(graph().reachable(roots),
                                              [&](NodeId id) { return graph()[id].op == Op::callback; }))
      fail(text, 0,
           "this uses a callback, which a solution file cannot hold; evaluate it in the program that solved "
           "the problem");
  }
  return {scope_.expand(value.re), scope_.expand(value.im)};
}

NodeId Evaluator::resolve(NodeId root) {
  std::unordered_map<NodeId, NodeId> numbers;
  for (const Marker& marker : scope_.markers_in(root)) {
    const double value = marker.kind == Marker::Kind::constant ? mode_.parameters[graph()[marker.leaf].index]
                         : marker.kind == Marker::Kind::mean   ? mean(marker.argument)
                                                               : volume();
    numbers[marker.leaf] = graph().constant(value);
  }
  return numbers.empty() ? root : graph().substitute(root, numbers);
}

double Evaluator::mean(NodeId integrand) {
  if (const auto known = means_.find(integrand); known != means_.end()) return known->second;
  const NodeId resolved = resolve(integrand);
  return means_[integrand] =
             mean_of(model_, mode_.field, graph(), resolved, {volume(), uncertainty_, threads_});
}

double Evaluator::volume() {
  if (!volume_) volume_ = detail::volume(model_.domain);
  return *volume_;
}

Evaluator::Values Evaluator::run(std::vector<NodeId> nodes, std::span<const double> points) {
  for (NodeId& node : nodes) node = resolve(node);
  const bool switches = std::ranges::any_of(nodes, [&](NodeId node) { return scope_.traits(node).switches; });
  const Tape tape(graph(), nodes, Tape::Derivatives::none);
  const Snapper snapper(model_);
  const int dimension = model_.dimension();
  const Index count = std::ssize(points) / dimension;
  Values result{std::vector(nodes.size(), std::vector<double>(count, NAN))};
  std::atomic<std::size_t> outside = 0;

  parallel_for((count + chunk_points - 1) / chunk_points, threads_, [&](Index chunk) {
    Points inside{dimension};
    std::vector<Index> places;
    for (Index k = chunk * chunk_points; k < std::min(count, (chunk + 1) * chunk_points); ++k) {
      const std::span<const double> point = points.subspan(k * dimension, dimension);
      if (!std::ranges::all_of(point, [](double x) { return std::isfinite(x); }) ||
          !model_.domain.contains(point)) {
        ++outside;
        continue;
      }
      inside.push_back(point);
      places.push_back(k);
    }
    if (inside.empty()) return;
    Points above = inside;
    for (Index k = 0; k < inside.size(); ++k) snapper.snap(inside[k], above[k]);
    const Matrix jets =
        tape.slots().empty() ? Matrix(0, inside.size()) : mode_.field.evaluate(inside, tape.slots());
    const Matrix values = tape.run(switches ? above : inside, jets, {}).values;
    for (Index row = 0; row < values.rows(); ++row)
      for (Index k = 0; k < inside.size(); ++k) result.rows[row][places[k]] = values(row, k);
  });
  result.outside = outside;
  return result;
}

std::optional<TrueError> true_error(const Compiled& problem, const Outcome& outcome, const Options& options) {
  if (problem.description.exact.empty() || outcome.modes.empty()) return std::nullopt;
  Evaluator evaluator(problem, outcome.modes[0], thread_count(options.threads));
  std::vector<NodeId> nodes;  // An unknown, then its exact value.
  for (int unknown = 0; unknown < problem.model.unknown_count(); ++unknown)
    if (problem.exact[unknown] != no_node)
      nodes.insert(nodes.end(), {evaluator.graph().field({unknown}), problem.exact[unknown]});
  Random random(options.seed, error_stream);
  const Points points = sample_interior(problem.model.domain, error_points, Sampling::random, random);
  const auto rows = evaluator.run(nodes, points.coordinates).rows;

  double error_norm = 0, exact_norm = 0, largest = 0;
  for (std::size_t row = 0; row < rows.size(); row += 2) {
    for (Index k = 0; k < points.size(); ++k) {
      const double error = std::abs(rows[row][k] - rows[row + 1][k]);
      error_norm = std::hypot(error_norm, error);
      exact_norm = std::hypot(exact_norm, rows[row + 1][k]);
      largest = apply(Op::max, largest, error);
    }
  }
  return TrueError{error_norm == 0 ? 0 : error_norm / exact_norm, largest};
}

}  // namespace jetspan::detail
