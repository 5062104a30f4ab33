#include "nn/learned_layer.h"

#include <cmath>

#include "core/graph.h"
#include "core/random.h"
#include "nn/learned_jets.h"
#include "tests/support/front.h"

namespace jetspan::detail {
namespace {

const InputMap map{{0.1, -0.2, 0.3}, {1.5, 0.7, 1.1}};
const std::vector<double> weights{0.3, -1.1, 0.8, 0.5, -0.7, 0.9, 0.4};

LearnedUnits mixed_units() {
  return {3,
          {{Feature::Kind::sum, {{0.1, 0.3, -0.2}, {0, 0.2}, {0, -0.1, 0.1, 0.05, 0.02}}},
           {Feature::Kind::product, {{0.5, 0.3, -0.4}, {0.7}, {0.2, 0.6, 0.1, -0.3}}}},
          {{},
           {{0, 5}},
           {{0, 2}, {1, 1}, {2, 3}},
           {{3, 5}},
           {{4, 1}},
           {{1, 2}, {3, 2}},
           {{0, 1}, {3, 1}, {4, 3}}}};
}

std::vector<Slot> many_slots() {
  std::vector<Slot> slots;
  for (const std::string_view axes : {"", "0", "2", "00", "02", "11", "012", "0022", "2222", "0012"}) {
    slots.emplace_back();
    for (const char axis : axes) slots.back().derivative = slots.back().derivative.plus(axis - '0');
  }
  return slots;
}

/// One past a full pack.
Points some_points() {
  Random random(2);
  Points points{3};
  for (Index k = 0; k < 3 * (pack_size + 1); ++k) points.coordinates.push_back(random.uniform(-0.5, 0.5));
  return points;
}

/// The layer as an expression, by Bonnet's recurrence.
NodeId expression_of(Graph& graph, const LearnedUnits& units) {
  const auto times = [&](double factor, NodeId id) {
    return graph.make(Op::multiply, graph.constant(factor), id);
  };
  const auto legendre = [&](int degree, NodeId y) {
    NodeId previous = graph.constant(0), present = graph.constant(1);
    for (int n = 0; n < degree; ++n) {
      const NodeId next =
          graph.make(Op::subtract, times((2.0 * n + 1) / (n + 1), graph.make(Op::multiply, y, present)),
                     times(n / (n + 1.0), previous));
      previous = present;
      present = next;
    }
    return present;
  };
  std::vector<NodeId> variables(3);
  for (int axis = 0; axis < 3; ++axis)
    variables[axis] = times(
        map.scale[axis], graph.make(Op::subtract, graph.coordinate(axis), graph.constant(map.center[axis])));
  for (const Feature& feature : units.features) {
    const bool is_sum = feature.kind == Feature::Kind::sum;
    NodeId z = graph.constant(is_sum ? 0 : 1);
    for (int axis = 0; axis < 3; ++axis) {
      NodeId g = graph.constant(0);
      for (int n = 0; n < std::ssize(feature.series[axis]); ++n)
        g = graph.make(Op::add, g, times(feature.series[axis][n], legendre(n, variables[axis])));
      z = graph.make(is_sum ? Op::add : Op::multiply, z, g);
    }
    variables.push_back(z);
  }
  NodeId total = graph.constant(0);
  for (std::size_t j = 0; j < units.terms.size(); ++j) {
    NodeId term = graph.constant(weights[j]);
    for (const Factor& factor : units.terms[j])
      term = graph.make(Op::multiply, term, legendre(factor.degree, variables[factor.variable]));
    total = graph.make(Op::add, total, term);
  }
  return total;
}

Matrix derivatives_of(const LearnedUnits& units) {
  return LearnedLayer(units).evaluate(map, {weights.data(), 1, std::ssize(weights), 0}, some_points(),
                                      many_slots());
}

}  // namespace

TEST_CASE("a learned layer's derivatives agree with symbolic ones at every order") {
  const Points points = some_points();
  const std::vector<Slot> slots = many_slots();
  const Matrix found = derivatives_of(mixed_units());
  Graph graph;
  const NodeId layer = expression_of(graph, mixed_units());
  for (Index s = 0; s < std::ssize(slots); ++s) {
    NodeId derivative = layer;
    for (int axis = 0; axis < 3; ++axis)
      for (int n = 0; n < slots[s].derivative[axis]; ++n) derivative = graph.derivative(derivative, axis);
    for (Index i = 0; i < points.size(); ++i)
      CHECK(found(s, i) == doctest::Approx(graph.evaluate(derivative, {points[i]})).epsilon(1e-12));
  }
}

TEST_CASE("an operator on the terms, and its gradient by the features, agree with the derivatives") {
  const LearnedUnits units = mixed_units();
  const auto applied = [](const LearnedUnits& moved) {
    const Matrix derivatives = derivatives_of(moved);
    double total = 0;
    for (Index s = 0; s < derivatives.rows(); ++s) total += std::cos(s) * derivatives(s, 1);
    return total;
  };
  LearnedJets jets(units, map, many_slots());
  std::vector<Pack> coefficients(jets.derivative_count()), gradient(units.hidden().size());
  for (int s = 0; s < jets.derivative_count(); ++s)
    coefficients[jets.derivative_of(s)] = broadcast(std::cos(s));
  jets.move_to(some_points(), 0);
  jets.set_operator(coefficients);
  double total = 0;
  for (Index j = 0; j < std::ssize(weights); ++j) total += weights[j] * jets.apply(j)[1];
  CHECK(total == doctest::Approx(applied(units)).epsilon(1e-12));

  jets.add_hidden_gradient(weights.data(), gradient);
  constexpr double step = 1e-6;  // Central differences then keep about seven digits.
  for (std::size_t k = 0; k < gradient.size(); ++k) {
    const auto at = [&](double change) {
      std::vector<double> hidden = units.hidden();
      hidden[k] += change;
      LearnedUnits moved = units;
      moved.set_hidden(hidden);
      return applied(moved);
    };
    CHECK(double{gradient[k][1]} == doctest::Approx((at(step) - at(-step)) / (2 * step)).epsilon(1e-6));
  }
}

TEST_CASE("a learned layer is rebuilt from its numbers, and damaged ones are refused") {
  const std::vector<double> numbers = LearnedLayer(mixed_units()).numbers();
  CHECK(std::ranges::equal(derivatives_of(LearnedLayer(3, numbers).units()).values(),
                           derivatives_of(mixed_units()).values()));
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    CHECK_THROWS_AS(LearnedLayer(3, std::span(numbers).first(k)), InputError);
    std::vector<double> damaged = numbers;
    damaged[k] = NAN;
    CHECK_THROWS_AS(LearnedLayer(3, damaged), InputError);
  }
  std::vector<double> damaged = numbers;
  damaged[damaged.size() - 2] = 5;  // There are only two features.
  CHECK_THROWS_AS(LearnedLayer(3, damaged), InputError);
}

}  // namespace jetspan::detail
