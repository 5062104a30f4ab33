#include "core/problem/length_scale.h"

#include <algorithm>
#include <utility>

#include "core/formula.h"

namespace jetspan::detail {
namespace {

/// Lengths are tried from 2 to the minus this power to 2 to this power.
constexpr int most_octaves = 100;
/// Data have an extent if, so many octaves further out, they weigh less than this share.
constexpr int fading_octaves = 14;
constexpr double faded = 1e-3;

class Scan {
 public:
  Scan(Graph& graph, Sample sample, int axis, double direction)
      : graph_(graph), sample_(std::move(sample)), axis_(axis), direction_(direction) {}

  /// For one unknown in one equation; 0 if there is none.
  double balance(NodeId equation, int unknown) {
    std::vector<double> along(octaves), across(octaves);
    for (const Slot slot : graph_.slots({&equation, 1})) {
      if (slot.unknown != unknown) continue;
      std::vector<double>& sums = slot.derivative[axis_] > 0 ? along : across;
      const std::vector<double> factors = values(graph_.partial(equation, graph_.field(slot)));
      for (int k = 0; k < octaves; ++k) sums[k] += std::abs(factors[k]) * size_of(slot, length(k));
    }
    for (int k = 1; k < octaves; ++k)
      if (across[k - 1] < along[k - 1] / 2 && across[k] >= along[k] / 2) return length(k);
    return 0;
  }

  /// Where most of a formula's difference from its limit lies. If that has a tail as long as that of 1/x, it
  /// is where the difference has halved. 0 if there is no limit.
  double extent(NodeId formula) {
    std::vector<double> changes = values(formula), weights(octaves);
    const double limit = changes.back(), rounding = 1e-12 * std::abs(limit);
    for (int k = 0; k < octaves; ++k) {
      changes[k] = std::abs(changes[k] - limit) > rounding ? std::abs(changes[k] - limit) : 0;
      weights[k] = length(k) * changes[k];
    }
    const auto peak = static_cast<int>(std::ranges::max_element(weights) - weights.begin());
    // A tail that sinks into rounding has not been seen to fade.
    if (const int far = peak + fading_octaves;
        far < octaves && length(far) * rounding < faded * weights[peak] &&
        std::all_of(weights.begin() + far, weights.end(),
                    [&](double weight) { return weight < faded * weights[peak]; }))
      return length(peak);
    const double half = std::ranges::max(changes) / 2;
    int last = octaves - 1;
    while (last > 0 && changes[last] < half) --last;
    return last < octaves - fading_octaves ? length(last) : 0;
  }

 private:
  static constexpr int octaves = 2 * most_octaves + 1;
  static double length(int k) { return std::ldexp(1, k - most_octaves); }

  /// Of a derivative of a function of size 1.
  double size_of(Slot slot, double along) const {
    double size = 1;
    for (int axis = 0; axis < std::ssize(sample_.widths); ++axis)
      size /=
          std::pow(std::isnan(sample_.widths[axis]) ? along : sample_.widths[axis], slot.derivative[axis]);
    return size;
  }

  /// A program's function is not called so far from where it is meant for, and integrals count as 1.
  std::vector<double> values(NodeId root) {
    std::unordered_map<NodeId, NodeId> ones;
    for (const NodeId id : graph_.reachable({&root, 1}))
      if (graph_[id].op == Op::callback || graph_[id].op == Op::normal ||
          (graph_[id].op == Op::parameter && graph_[id].index >= std::ssize(sample_.parameters)))
        ones[id] = graph_.constant(1);
    const Formula formula(graph_, graph_.substitute(root, ones));
    std::vector<double> point = sample_.point, all;
    for (int k = 0; k < octaves; ++k) {
      point[axis_] = sample_.point[axis_] + direction_ * length(k);
      all.push_back(formula({.coordinates = point, .parameters = sample_.parameters, .field = [&](Slot slot) {
                               return size_of(slot, length(k));
                             }}));
    }
    return all;
  }

  Graph& graph_;
  Sample sample_;
  int axis_;
  double direction_;
};

}  // namespace

double length_scale(Graph& graph, std::span<const NodeId> equations, std::span<const NodeId> data,
                    Sample sample, int axis, double direction) {
  const double distance = std::abs(sample.point[axis]);
  Scan scan(graph, std::move(sample), axis, direction);
  double longest = 0;
  for (const NodeId equation : equations) {
    std::unordered_map<NodeId, NodeId> zeros;
    int last = -1;
    for (const Slot slot : graph.slots({&equation, 1})) {
      zeros[graph.field(slot)] = graph.constant(0);
      if (std::exchange(last, slot.unknown) != slot.unknown)
        longest = std::max(longest, scan.balance(equation, slot.unknown));
    }
    longest = std::max(longest, scan.extent(graph.substitute(equation, zeros)));
  }
  for (const NodeId formula : data) longest = std::max(longest, scan.extent(formula));
  return longest > 0 ? longest : distance > 0 ? distance : 1;
}

}  // namespace jetspan::detail
