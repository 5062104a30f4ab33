#include "solve/forms/volumes/law_tapes.h"

#include <algorithm>
#include <cmath>

#include "solve/forms/volumes/policy.h"

namespace jetspan::detail::volumes {
namespace {

using Nodes = std::vector<NodeId>;
using Square = std::vector<Nodes>;

/// Row k of `states` is the tape's unknown k.
Tape::Result run(const Tape& tape, const Points& points, const Matrix& states,
                 std::span<const double> parameters) {
  if (std::ssize(tape.slots()) == states.rows()) return tape.run(points, states, parameters);
  Matrix jets(std::ssize(tape.slots()), states.cols());
  for (Index s = 0; s < jets.rows(); ++s)
    std::copy_n(states.row(tape.slots()[s].unknown), states.cols(), jets.row(s));
  return tape.run(points, jets, parameters);
}

/// Builds the formulas of the scheme. Unknown k + count is unknown k of a second state.
class Algebra {
 public:
  explicit Algebra(ConservationLaw& law)
      : graph_(law.graph), stored_(law.stored), count_(static_cast<int>(stored_.size())) {
    const Square capacity = jacobian(stored_);
    const NodeId whole = determinant(capacity);
    inverse_.assign(count_, Nodes(count_));
    for (int i = 0; i < count_; ++i)
      for (int j = 0; j < count_; ++j) inverse_[j][i] = over(cofactor(capacity, i, j), whole);
  }

  /// Newton's, for the unknowns whose M is the second state.
  Nodes correction() {
    Nodes steps(count_, number(0));
    for (int k = 0; k < count_; ++k)
      for (int e = 0; e < count_; ++e)
        steps[k] = plus(steps[k], times(inverse_[k][e], minus(graph_.field({e + count_}), stored_[e])));
    return steps;
  }

  /// The state midway counts too, since a flux with an inflection is steepest between its ends.
  Nodes numerical_flux(const Nodes& flux) {
    const auto [mean, variance] = spectrum(flux);
    const NodeId radius = graph_.make(Op::sqrt, variance);
    NodeId left = number(0), right = left;
    for (const double share : {0.0, 0.5, 1.0}) {
      left = graph_.make(Op::max, left, between(minus(radius, mean), share));
      right = graph_.make(Op::max, right, between(plus(radius, mean), share));
    }
    const NodeId fastest = graph_.make(Op::max, left, right);
    const NodeId least = plus(times(number(policy.least_speed), fastest), number(1e-300));
    left = graph_.make(Op::max, left, least);
    right = graph_.make(Op::max, right, least);
    const NodeId share = over(left, plus(left, right));
    Nodes results;
    for (int e = 0; e < count_; ++e)
      results.push_back(
          plus(flux[e], times(share, minus(change(flux[e]), times(right, change(stored_[e]))))));
    results.push_back(fastest);
    return results;
  }

  NodeId rate_of(const Nodes& sources) {
    const auto [mean, variance] = spectrum(sources);
    return plus(graph_.make(Op::abs, mean), graph_.make(Op::sqrt, graph_.make(Op::abs, variance)));
  }

 private:
  NodeId number(double value) { return graph_.constant(value); }
  NodeId plus(NodeId a, NodeId b) { return graph_.make(Op::add, a, b); }
  NodeId minus(NodeId a, NodeId b) { return graph_.make(Op::subtract, a, b); }
  NodeId times(NodeId a, NodeId b) { return graph_.make(Op::multiply, a, b); }
  NodeId over(NodeId a, NodeId b) { return graph_.make(Op::divide, a, b); }

  /// At that share of the way from the first state to the second.
  NodeId between(NodeId root, double share) {
    std::unordered_map<NodeId, NodeId> images;
    for (int k = 0; k < count_; ++k)
      images[graph_.field({k})] =
          plus(times(number(1 - share), graph_.field({k})), times(number(share), graph_.field({k + count_})));
    return graph_.substitute(root, images);
  }
  NodeId change(NodeId root) { return minus(between(root, 1), root); }

  Square jacobian(const Nodes& functions) {
    Square rows(count_);
    for (int e = 0; e < count_; ++e)
      for (int k = 0; k < count_; ++k) rows[e].push_back(graph_.partial(functions[e], graph_.field({k})));
    return rows;
  }

  NodeId cofactor(Square a, int row, int column) {
    a.erase(a.begin() + row);
    for (Nodes& entries : a) entries.erase(entries.begin() + column);
    return (row + column) % 2 == 0 ? determinant(a) : graph_.make(Op::negate, determinant(a));
  }

  NodeId determinant(const Square& a) {
    NodeId sum = number(a.empty() ? 1 : 0);
    for (int j = 0; j < std::ssize(a); ++j)
      if (!graph_.is_zero(a[0][j])) sum = plus(sum, times(a[0][j], cofactor(a, 0, j)));
    return sum;
  }

  /// Of the derivative of some functions by M: the mean of its eigenvalues, and the square of the distance
  /// from that within which they lie if they are real (Laguerre's inequality, which is sharp for two).
  std::pair<NodeId, NodeId> spectrum(const Nodes& functions) {
    const Square slopes = jacobian(functions);
    Square a(count_, Nodes(count_, number(0)));
    NodeId trace = number(0), squares = trace;
    for (int i = 0; i < count_; ++i)
      for (int j = 0; j < count_; ++j)
        for (int k = 0; k < count_; ++k) a[i][j] = plus(a[i][j], times(slopes[i][k], inverse_[k][j]));
    if (count_ == 1) return {a[0][0], number(0)};
    for (int i = 0; i < count_; ++i) {
      trace = plus(trace, a[i][i]);
      for (int j = 0; j < count_; ++j) squares = plus(squares, times(a[i][j], a[j][i]));
    }
    const NodeId mean = over(trace, number(count_));
    // Equal eigenvalues must not turn complex by rounding.
    return {mean,
            times(number(1 - 1.0 / count_), minus(squares, times(number(1 - 1e-9), times(mean, trace))))};
  }

  Graph& graph_;
  const Nodes& stored_;
  int count_;
  Square inverse_;  ///< Of the derivative of M.
};

}  // namespace

LawTapes::LawTapes(const Evolution& evolution, ConservationLaw law) : conditions_(law.fluxes.size()) {
  Graph& graph = law.graph;
  const auto tape_of = [&](const Nodes& outputs) { return Tape(graph, outputs, Tape::Derivatives::none); };
  Algebra algebra(law);
  starts_ = tape_of(evolution.instant.guesses);
  stored_ = tape_of(law.stored);
  correction_ = tape_of(algebra.correction());
  for (const Nodes& flux : law.fluxes) fluxes_.push_back(tape_of(algebra.numerical_flux(flux)));
  has_sources_ = !std::ranges::all_of(law.sources, [&](NodeId id) { return graph.is_zero(id); });
  law.sources.push_back(algebra.rate_of(law.sources));
  sources_ = tape_of(law.sources);
  const std::vector<int> powers = degrees(graph, [](const Node& node) { return node.op == Op::field; });
  stores_linearly_ = std::ranges::all_of(law.stored, [&](NodeId id) { return powers[id] < 2; });
}

std::optional<LawTapes> LawTapes::of(const Evolution& evolution) {
  const Model& instant = evolution.instant;
  if (instant.domain.shape() || instant.unknown_count() > policy.most_unknowns) return std::nullopt;
  std::optional<ConservationLaw> law = conservation_law_of(evolution);
  if (!law) return std::nullopt;
  LawTapes tapes(evolution, std::move(*law));
  for (const Condition& condition : instant.conditions)
    if (!tapes.add_condition(instant, condition)) return std::nullopt;
  return tapes;
}

bool LawTapes::add_condition(const Model& instant, const Condition& condition) {
  const Locus& locus = condition.locus;
  Graph graph = instant.graph;
  const NodeId residual = locus.where == no_node
                              ? condition.residual
                              : graph.make(Op::select, locus.where, condition.residual, graph.constant(0));
  const Tape tape(std::move(graph), {&residual, 1});
  const auto is_value = [&](Slot slot) {
    return slot.derivative.order() == 0 && slot.unknown < instant.unknown_count();
  };
  if (!locus.parts.empty() || locus.fixed.size() > 1 || !std::ranges::all_of(tape.slots(), is_value))
    return false;
  const Box& bounds = instant.domain.bounds();
  bool is_on_side = false;
  for (int axis = 0; axis < bounds.dimension(); ++axis)
    for (const int end : {0, 1})
      if (std::ranges::count(instant.periodic_axes, axis) == 0 &&
          (locus.fixed.empty() ||
           locus.fixed[0] == Locus::Fixed{axis, (end == 0 ? bounds.lo : bounds.hi)[axis]})) {
        conditions_[axis][end].push_back(tape);
        is_on_side = true;
      }
  return is_on_side;
}

Matrix LawTapes::starts(const Points& points, std::span<const double> parameters) const {
  return starts_.run(points, Matrix(), parameters).values;
}

Matrix LawTapes::stored(const Points& points, const Matrix& states,
                        std::span<const double> parameters) const {
  return run(stored_, points, states, parameters).values;
}

bool LawTapes::recover(const Points& points, const Matrix& stored, Matrix& states,
                       std::span<const double> parameters) const {
  Matrix both(2 * states.rows(), states.cols());
  std::ranges::copy(stored.values(), both.row(states.rows()));
  for (int step = 0; step < policy.newton_steps; ++step) {
    std::ranges::copy(states.values(), both.row(0));
    const Matrix change = run(correction_, points, both, parameters).values;
    bool has_settled = true;
    for (Index k = 0; k < states.rows(); ++k) {
      double squares = 0, sizes = 0, *state = states.row(k);
      const double* own = change.row(k);
#pragma omp simd reduction(+ : squares, sizes)
      for (Index i = 0; i < states.cols(); ++i) {
        state[i] += own[i];
        squares += own[i] * own[i];
        sizes += state[i] * state[i];
      }
      if (!std::isfinite(sizes)) return false;
      has_settled = has_settled && squares <= policy.newton_accuracy * sizes;  // The next step is its square.
    }
    if (has_settled || stores_linearly_) return true;
  }
  return false;
}

Matrix LawTapes::fluxes(int axis, const Points& points, const Matrix& pairs,
                        std::span<const double> parameters) const {
  return run(fluxes_[axis], points, pairs, parameters).values;
}

Matrix LawTapes::sources(const Points& points, const Matrix& states,
                         std::span<const double> parameters) const {
  return run(sources_, points, states, parameters).values;
}

// Kaczmarz's method: each condition in turn is met by a step along its gradient.
bool LawTapes::constrain(int axis, int end, const Points& points, std::span<const double> scales,
                         Matrix& states, std::span<const double> parameters) const {
  const auto scale = [&](int unknown) { return scales[unknown] > 0 ? scales[unknown] : 1; };
  for (int step = 0; step < policy.newton_steps; ++step) {
    bool has_settled = true;
    for (const Tape& tape : conditions_[axis][end]) {
      const auto [values, partials] = run(tape, points, states, parameters);
      for (Index i = 0; i < points.size(); ++i) {
        if (values(0, i) == 0) continue;
        double squares = 0, size = 0;
        const auto for_unknowns = [&, &slopes = partials](const auto& visit) {
          for (Index p = 0; p < slopes.rows(); ++p)
            if (const int input = tape.partials()[p].input; input < std::ssize(tape.slots()))
              visit(tape.slots()[input].unknown, slopes(p, i));
        };
        const double miss = values(0, i);
        for_unknowns([&](int k, double slope) {
          squares += std::pow(scale(k) * slope, 2);
          size += std::abs(slope) * (scales[k] + std::abs(states(k, i)));
        });
        for_unknowns(
            [&](int k, double slope) { states(k, i) -= miss * slope * scale(k) * scale(k) / squares; });
        has_settled = has_settled && std::abs(miss) <= policy.newton_accuracy * size;
      }
    }
    if (has_settled) return true;
  }
  return false;
}

}  // namespace jetspan::detail::volumes
