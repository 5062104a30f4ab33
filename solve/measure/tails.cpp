#include "solve/measure/tails.h"

#include <algorithm>
#include <numeric>

#include "autodiff/tape.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

constexpr int octaves = 44;
constexpr Index octave_points = 64;
/// What stands out is so many times the uncertainty. Tails that hold more than the second share have no
/// limit.
constexpr double standing_out = 100, most_share = 3e-3;

/// The mean size of the integrand times the width, where 1 - |q| lies between 2^-k and 2^-(k + 1).
std::vector<double> octave_weights(const Model& model, const Field& field, const Tape& tape,
                                   const Extent& extent, int axis, double end) {
  Random random(1);
  const Points sample = sample_interior(model.domain, octave_points, Sampling::halton, random);
  std::vector<double> weights(octaves);
  for (int k = 0; k < octaves; ++k) {
    Points points = sample;
    points.normals.assign(points.coordinates.size(), 0.5);
    for (Index i = 0; i < points.size(); ++i) {
      points[i][axis] = end * (1 - std::ldexp(1 + std::abs(sample[i][axis]), -k - 1));
      for (const auto [fixed, value] : extent.fixed) points[i][fixed] = value;
    }
    const Matrix values = tape.run(points, field.evaluate(points, tape.slots()), {}).values;
    for (const double value : values.values())
      weights[k] += std::isnan(value) ? 0 : std::ldexp(std::abs(value), -k);
  }
  return weights;
}

}  // namespace

Axes infinite_axes(const Model& model, const Extent& extent) {
  Axes axes = 0;
  for (int axis = 0; axis < model.dimension(); ++axis)
    if (model.map_of(axis).is_infinite() && std::ranges::count(extent.fixed, axis, &Locus::Fixed::axis) == 0)
      axes |= only_axis(axis);
  return axes & ~extent.rest;
}

Tails cut_tails(const Model& model, const Field& field, Graph& graph, Extent extent, NodeId integrand,
                double uncertainty) {
  const NodeId tested =
      extent.test == no_node ? integrand : graph.make(Op::select, extent.test, integrand, graph.constant(0));
  const Tape tape(graph, {&tested, 1}, Tape::Derivatives::none);
  double share = 0;
  for (Axes left = infinite_axes(model, extent); left != 0; left &= left - 1) {
    const int axis = first_axis(left);
    for (const double end : {model.domain.bounds().lo[axis], model.domain.bounds().hi[axis]}) {
      if (end == 0) continue;
      const std::vector<double> weights = octave_weights(model, field, tape, extent, axis, end);
      // An octave is twice as long as the one before, in the stated coordinate.
      std::vector<double> heights;
      for (int k = 0; k < octaves; ++k) heights.push_back(std::ldexp(weights[k], -k));
      const double floor = standing_out * std::max(uncertainty, 1e-14) * std::ranges::max(heights);
      int first = octaves - 1;
      while (first > 0 && heights[first - 1] <= floor) --first;
      const auto least = std::min_element(weights.begin() + first, weights.end());
      if (const double kept = std::reduce(weights.begin(), least); *least > 0) share += 2 * *least / kept;
      const NodeId near =
          graph.make(Op::less, graph.make(Op::multiply, graph.constant(end), graph.coordinate(axis)),
                     graph.constant(1 - std::ldexp(1, -static_cast<int>(least - weights.begin()) - 1)));
      extent.test = extent.test == no_node ? near : graph.make(Op::logical_and, extent.test, near);
    }
  }
  return {std::move(extent), share, share <= std::max(most_share, std::sqrt(standing_out * uncertainty))};
}

}  // namespace jetspan::detail
