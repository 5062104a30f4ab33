#include "solve/measure/tails.h"

#include <algorithm>
#include <set>

#include "autodiff/tape.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

constexpr int octaves = 44;
/// Each octave is sampled at so many points and, where patches end in it, at so many between each two ends.
constexpr Index octave_points = 64, piece_points = 8;
/// What stands out is so many times the noise. Tails that hold more than the second share have no limit.
constexpr double standing_out = 100, most_share = 3e-3;

/// Where 1 - |q| lies between 2^-k and 2^-(k + 1): the integral of the absolute value, and what errors of the
/// unknowns as large as they are themselves would add to it.
struct Octave {
  double weight = 0, noise = 0;
};

/// The largest of each derivative, at some points and in the middle of each patch.
std::vector<double> sizes_of(const Field& field, std::span<const Slot> slots, Points points) {
  for (const Patch& patch : field.patches())
    for (int axis = 0; axis < points.dimension; ++axis)
      points.coordinates.push_back(patch.region.center(axis));
  const Matrix jets = field.evaluate(points, slots);
  std::vector<double> sizes(jets.rows());
  for (Index s = 0; s < jets.rows(); ++s)
    for (Index i = 0; i < jets.cols(); ++i) sizes[s] = std::fmax(sizes[s], std::abs(jets(s, i)));
  return sizes;
}

std::vector<Octave> octaves_of(const Model& model, const Field& field, const Tape& tape, const Extent& extent,
                               int axis, double end) {
  std::set<double> gaps;
  for (int k = 0; k <= octaves; ++k) gaps.insert(std::ldexp(1, -k));
  for (const Patch& patch : field.patches())
    if (const double gap = 1 - end * patch.region.lo[axis]; gap > *gaps.begin() && gap < 1) gaps.insert(gap);
  Random random(1);
  const Points sample = sample_interior(model.domain, octave_points, Sampling::halton, random);
  Points points{model.dimension()};
  for (auto from = gaps.begin(), to = std::next(from); to != gaps.end(); from = to++) {
    const Index count = std::max(piece_points, static_cast<Index>(octave_points * (*to - *from) / *from));
    for (Index i = 0; i < count; ++i) {
      points.push_back(sample[points.size() % sample.size()]);
      const std::span<double> point = points[points.size() - 1];
      point[axis] =
          end * (1 - std::lerp(*from, *to, (static_cast<double>(i) + 0.5) / static_cast<double>(count)));
      for (const auto [fixed, value] : extent.fixed) point[fixed] = value;
      points.weights.push_back((*to - *from) / static_cast<double>(count));
    }
  }
  points.normals.assign(points.coordinates.size(), 0.5);
  const Matrix jets = field.evaluate(points, tape.slots());
  const std::vector<double> sizes = sizes_of(field, tape.slots(), sample);
  const auto [values, partials] = tape.run(points, jets, {});
  std::vector<Octave> all(octaves);
  for (Index i = 0; i < points.size(); ++i) {
    if (std::isnan(values(0, i))) continue;
    Octave& octave = all[std::clamp(-1 - std::ilogb(1 - std::abs(points[i][axis])), 0, octaves - 1)];
    octave.weight += points.weights[i] * std::abs(values(0, i));
    for (Index p = 0; p < partials.rows(); ++p)
      octave.noise += points.weights[i] * std::abs(partials(p, i)) * sizes[tape.partials()[p].input];
  }
  return all;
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
  const Tape tape(graph, {&tested, 1});
  const double floor = standing_out * std::max(uncertainty, 1e-14);
  double share = 0, doubt = 0;
  for (Axes left = infinite_axes(model, extent); left != 0; left &= left - 1) {
    const int axis = first_axis(left);
    double kept = 0, lost = 0, noise = 0;
    for (const double end : {model.domain.bounds().lo[axis], model.domain.bounds().hi[axis]}) {
      if (end == 0) continue;
      const std::vector<Octave> all = octaves_of(model, field, tape, extent, axis, end);
      int first = octaves - 1;
      while (first > 0 && all[first - 1].weight <= floor * all[first - 1].noise) --first;
      const auto least = std::ranges::min_element(all.begin() + first, all.end(), {}, &Octave::weight);
      for (auto octave = all.begin(); octave <= least; ++octave) {
        kept += octave->weight;
        noise += octave->noise;
      }
      lost += 2 * least->weight;
      const NodeId near =
          graph.make(Op::less, graph.make(Op::multiply, graph.constant(end), graph.coordinate(axis)),
                     graph.constant(1 - std::ldexp(1, -static_cast<int>(least - all.begin()) - 1)));
      extent.test = extent.test == no_node ? near : graph.make(Op::logical_and, extent.test, near);
    }
    if (lost > 0) share += lost / kept;
    if (kept > 0) doubt += uncertainty * noise / kept;
  }
  return {std::move(extent), share, share <= std::clamp(std::sqrt(floor), most_share, 10 * most_share),
          doubt};
}

}  // namespace jetspan::detail
