#include "solve/basis/product_rule.h"

#include <algorithm>
#include <cmath>

#include "core/geometry/intervals.h"

namespace jetspan::detail {

std::optional<std::array<Points, 2>> factors_of(const Points& rule, int axis) {
  Points across{rule.dimension}, along{rule.dimension};
  std::vector<double> positions;  // Of the layers, in which the points come in one order,
  std::vector<Index> counts;      // and how many each has had so far.
  for (Index i = 0; i < rule.size(); ++i) {
    const Index layer = std::ranges::find(positions, rule[i][axis]) - positions.begin();
    if (layer == std::ssize(positions)) {
      positions.push_back(rule[i][axis]);
      counts.push_back(0);
      along.push_back(rule[i]);
      along.weights.push_back(rule.weights[i]);
    }
    if (layer == 0) {
      across.push_back(rule[i]);
      across.weights.push_back(rule.weights[i]);
    }
    const Index place = counts[layer]++;
    if (place >= across.size()) return std::nullopt;
    for (int other = 0; other < rule.dimension; ++other)
      if (other != axis && rule[i][other] != across[place][other]) return std::nullopt;
    const double weight = across.weights[place] / across.weights[0] * along.weights[layer];
    if (!(std::abs(weight - rule.weights[i]) <= geometric_rounding * weight)) return std::nullopt;
  }
  if (across.size() * along.size() != rule.size()) return std::nullopt;
  return std::array{std::move(across), std::move(along)};
}

}  // namespace jetspan::detail
