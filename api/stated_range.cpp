#include "api/stated_range.h"

#include <algorithm>

#include "api/evaluator.h"
#include "core/sampling.h"

namespace jetspan::detail {
namespace {

constexpr Index samples = 2000;
/// An unknown has reached its limit where it is within this share of its largest distance from it. A window
/// ends there, but within these reference coordinates.
constexpr double settled = 5e-3;
constexpr Interval window_ends{0.05, 0.93};

/// The furthest of the points towards an infinite end, 1 or -1, at which some mode is not yet at its limit.
double window_end(const Solved& solved, const Points& points, int axis, double end) {
  const Model& model = solved.problem->model;
  const std::vector<Slot> slots = value_slots(model.unknown_count() - model.auxiliary_count);
  Points limits = points;
  for (Index i = 0; i < points.size(); ++i) limits[i][axis] = end;
  double furthest = 0;
  for (const Mode& mode : solved.outcome.modes) {
    const Matrix values = mode.field.evaluate(points, slots), far = mode.field.evaluate(limits, slots);
    for (Index k = 0; k < values.rows(); ++k) {
      const Graph& graph = solved.problem->scope.graph();
      if (!graph.is_constant(solved.problem->growths[k])) continue;
      double largest = 0;
      for (Index i = 0; i < points.size(); ++i)
        largest = std::fmax(largest, std::abs(values(k, i) - far(k, i)));
      for (Index i = 0; i < points.size(); ++i)
        if (std::abs(values(k, i) - far(k, i)) > settled * largest)
          furthest = std::max(furthest, end * points[i][axis]);
    }
  }
  return end * (furthest > 0 ? std::clamp(furthest, window_ends.lo, window_ends.hi) : 0.5);
}

}  // namespace

Box stated_bounds(const Solved& solved) {
  const Model& model = solved.problem->model;
  Box box = model.domain.bounds();
  if (model.maps.empty() || solved.outcome.modes.empty()) return box;
  Evaluator evaluator(*solved.problem, solved.outcome.modes[0], 1);
  Random random(1);
  const Points points = sample_interior(model.domain, samples, Sampling::halton, random);
  for (int axis = 0; axis < model.dimension(); ++axis) {
    const AxisMap& map = model.maps[axis];
    if (map.is_identity()) continue;
    for (double* side : {&box.lo[axis], &box.hi[axis]}) {
      const bool is_upper = side == &box.hi[axis];
      const double end = map.is_infinite() && *side != 0 ? window_end(solved, points, axis, *side) : *side;
      *side = map.position(end);
      if (!map.moves) continue;
      // A front is most often furthest at an end of the other ranges.
      Points edge = points;
      edge.push_back(model.domain.bounds().lo);
      edge.push_back(model.domain.bounds().hi);
      for (Index i = 0; i < edge.size(); ++i) edge[i][axis] = end;
      *side = NAN;
      const Evaluator::Values found = evaluator.run({solved.problem->scope.position(axis)}, edge.coordinates);
      for (const double position : found.rows[0])
        *side = is_upper ? std::fmax(*side, position) : std::fmin(*side, position);
    }
    if (!(box.width(axis) > 0)) std::tie(box.lo[axis], box.hi[axis]) = std::pair(0.0, 1.0);
  }
  return box;
}

}  // namespace jetspan::detail
