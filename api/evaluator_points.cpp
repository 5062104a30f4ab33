// Between the stated coordinates and the model's.

#include <algorithm>

#include "api/evaluator.h"

namespace jetspan::detail {

// A front is known only within the solution's error, so a point that is no further outside is on it.
std::function<void(Points&)> Evaluator::locator(int axis) {
  const auto [shift, scale] = scope_.motion(axis);
  const std::array roots{resolve(shift), resolve(scale)};
  return [this, axis, tape = Tape(graph(), roots, Tape::Derivatives::none)](Points& points) {
    const AxisMap map = model_.map_of(axis);
    const Interval range = map.range();
    Points anchors = points;
    for (Index i = 0; i < anchors.size(); ++i)
      for (int k = 0; k < anchors.dimension; ++k)
        if (model_.map_of(k).moves) anchors[i][k] = model_.map_of(k).range().lo;
    const Matrix motion = tape.run(anchors, mode_.field.evaluate(anchors, tape.slots()), {}).values;
    const double slack =
        1e-12 + (tape.slots().empty() && mode_.parameters.empty() ? 0 : 10 * std::min(uncertainty_, 1e-3));
    for (Index i = 0; i < points.size(); ++i) {
      const double offset = points[i][axis] - motion(0, i),
                   q = offset == 0 ? 0 : map.reference(offset / motion(1, i));
      points[i][axis] = q > range.lo - slack && q < range.hi + slack ? std::clamp(q, range.lo, range.hi) : q;
    }
  };
}

std::vector<double> Evaluator::reference_points(std::span<const double> stated) {
  Points points{model_.dimension(), {stated.begin(), stated.end()}};
  for (const bool moves : {false, true})
    for (int axis = 0; axis < std::ssize(model_.maps); ++axis) {
      const AxisMap& map = model_.maps[axis];
      if (moves && map.moves) locator(axis)(points);
      for (Index i = 0; i < points.size() && !moves && !map.moves; ++i)
        points[i][axis] = map.reference(points[i][axis]);
    }
  return std::move(points.coordinates);
}

std::vector<double> Evaluator::stated_point(std::span<const double> reference) {
  std::vector<double> point(reference.begin(), reference.end()), whole = point;
  for (int axis = 0; axis < std::ssize(point); ++axis)
    if (std::isnan(point[axis])) whole[axis] = model_.domain.bounds().hi[axis];
  for (int axis = 0; axis < std::ssize(point); ++axis) {
    const AxisMap map = model_.map_of(axis);
    point[axis] = map.position(point[axis]);
    if (map.moves && std::isfinite(point[axis])) point[axis] = run({scope_.position(axis)}, whole).rows[0][0];
  }
  return point;
}

}  // namespace jetspan::detail
