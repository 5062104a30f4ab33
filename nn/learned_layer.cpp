#include "nn/learned_layer.h"

#include <algorithm>
#include <cmath>

#include "core/number_reader.h"
#include "core/shares.h"
#include "nn/learned_jets.h"

namespace jetspan::detail {

double legendre_sum(std::span<const double> series, double x) {
  double total = 0, previous = 0, present = 1, n = 0;
  for (const double coefficient : series) {
    total += coefficient * present;
    const double next = ((2 * n + 1) * x * present - n * previous) / (n + 1);
    previous = present;
    present = next;
    ++n;
  }
  return total;
}

double Feature::operator()(std::span<const double> x) const {
  double value = kind == Kind::sum ? 0 : 1;
  for (std::size_t axis = 0; axis < series.size(); ++axis) {
    const double own = legendre_sum(series[axis], x[axis]);
    value = kind == Kind::sum ? value + own : value * own;
  }
  return value;
}

std::vector<double> LearnedUnits::hidden() const {
  std::vector<double> values;
  for (const Feature& feature : features)
    for (const std::vector<double>& series : feature.series)
      values.insert(values.end(), series.begin() + feature.first_trained(), series.end());
  return values;
}

void LearnedUnits::set_hidden(std::span<const double> values) {
  auto next = values.begin();
  for (Feature& feature : features)
    for (std::vector<double>& series : feature.series)
      for (std::size_t n = feature.first_trained(); n < series.size(); ++n) series[n] = *next++;
}

LearnedLayer::LearnedLayer(int dimension, std::span<const double> numbers) : units_{dimension} {
  NumberReader reader(numbers, "the numbers of a learned layer are damaged");
  reader.require(dimension >= 1 && dimension <= max_dimensions);
  units_.features.resize(reader.whole(0, LearnedUnits::max_features));
  for (Feature& feature : units_.features) {
    feature.kind = reader.whole(0, 1) == 0 ? Feature::Kind::sum : Feature::Kind::product;
    feature.series.resize(dimension);
    for (std::vector<double>& series : feature.series) {
      series.resize(reader.whole(1, LearnedUnits::max_degree + 1));
      for (double& coefficient : series) coefficient = reader.real();
    }
  }
  units_.terms.resize(reader.whole(1, reader.left()));
  for (Term& term : units_.terms) {
    term.resize(reader.whole(0, LearnedUnits::max_factors));
    int least = 0;
    for (Factor& factor : term) {
      factor.variable = reader.whole(least, dimension + std::ssize(units_.features) - 1);
      factor.degree = reader.whole(1, LearnedUnits::max_degree);
      least = factor.variable + 1;
    }
  }
  reader.require(reader.left() == 0);
}

std::vector<double> LearnedLayer::numbers() const {
  std::vector<double> all;
  const auto add = [&all](auto number) { all.push_back(static_cast<double>(number)); };
  add(units_.features.size());
  for (const Feature& feature : units_.features) {
    add(feature.kind == Feature::Kind::sum ? 0 : 1);
    for (const std::vector<double>& series : feature.series) {
      add(series.size());
      all.insert(all.end(), series.begin(), series.end());
    }
  }
  add(units_.terms.size());
  for (const Term& term : units_.terms) {
    add(term.size());
    for (const Factor& factor : term) {
      add(factor.variable);
      add(factor.degree);
    }
  }
  return all;
}

Matrix LearnedLayer::evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                              std::span<const Slot> slots) const {
  return evaluate_units(units_, map, weights, points, slots);
}

Matrix evaluate_units(const LearnedUnits& units, const InputMap& map, ConstMatrixView weights,
                      const Points& points, std::span<const Slot> slots, int threads) {
  Matrix values(std::ssize(slots), points.size());
  const auto operations = static_cast<double>(30 * points.size() * (weights.cols + 10 * units.dimension));
  parallel_ranges((points.size() + pack_size - 1) / pack_size, operations, threads,
                  [&](Index begin, Index end) {
                    LearnedJets jets(units, map, slots);
                    std::vector<Pack> derivatives(jets.derivative_count());
                    for (Index first = begin * pack_size; first < end * pack_size; first += pack_size) {
                      jets.move_to(points, first);
                      for (int s = 0; s < std::ssize(slots); ++s) {
                        if (s == 0 || slots[s].unknown != slots[s - 1].unknown)
                          jets.differentiate(weights.row(slots[s].unknown), derivatives);
                        store_some(&values(s, first), derivatives[jets.derivative_of(s)],
                                   std::min(pack_size, points.size() - first));
                      }
                    }
                  });
  return values;
}

}  // namespace jetspan::detail
