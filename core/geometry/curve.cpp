#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/geometry/primitive.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

constexpr int sample_count = 2048;
// The ends may miss each other by this share of the size: sqrt(abs(sin(2 pi))) is 2e-8.
constexpr double closing_tolerance = 1e-7;

/// Finds where a curve stops being smooth and monotone.
class Splitter {
 public:
  Splitter(const CurveFunction& curve, const Brick& bounds) : curve_(curve), bounds_(bounds) {}

  /// Appends the places between a and b where dx/ds or dy/ds changes sign, or else a corner.
  void search(double a, double b, std::vector<double>& splits) const {
    const std::size_t before = splits.size();
    for (int axis = 0; axis < 2; ++axis) {
      const int first = sign(a, axis), last = sign(b, axis);
      if (first == last) continue;
      // A turning point lies in the middle of a stretch where rounding hides the sign.
      const double leaves = bisect(a, b, [&](double s) { return sign(s, axis) == first; });
      const double arrives = bisect(a, b, [&](double s) { return sign(s, axis) != last; });
      splits.push_back(std::midpoint(leaves, arrives));
    }
    if (splits.size() == before)
      if (const auto corner = find_corner(a, b)) splits.push_back(*corner);
  }

 private:
  /// The unit tangent, with the bounds scaled to a square. Zero where there is none.
  Vector2 heading(double s) const {
    const auto state = curve_(s);
    const double x = state[2] / bounds_.width(0), y = state[3] / bounds_.width(1), speed = std::hypot(x, y);
    return std::isnormal(speed) ? Vector2{x / speed, y / speed} : Vector2{};
  }

  int sign(double s, int axis) const {
    const double slope = heading(s)[axis];
    return std::abs(slope) < 1e-14 ? 0 : slope > 0 ? 1 : -1;
  }

  template <class Test>
  static double bisect(double a, double b, const Test& holds_at_a) {
    for (int step = 0; step < 60; ++step) {
      const double middle = std::midpoint(a, b);
      (holds_at_a(middle) ? a : b) = middle;
    }
    return b;
  }

  // A smooth turn is shared between the halves of a short stretch. A corner stays whole in one of them.
  std::optional<double> find_corner(double a, double b) const {
    const auto turn = [](const Vector2& p, const Vector2& q) { return std::hypot(p[0] - q[0], p[1] - q[1]); };
    Vector2 at_a = heading(a), at_b = heading(b);
    for (int step = 0; step < 60; ++step) {
      if (turn(at_a, at_b) < 1e-2) return std::nullopt;
      const double middle = std::midpoint(a, b);
      const Vector2 at_middle = heading(middle);
      const bool in_first_half = turn(at_a, at_middle) > turn(at_middle, at_b);
      (in_first_half ? b : a) = middle;
      (in_first_half ? at_b : at_a) = at_middle;
    }
    return b;
  }

  const CurveFunction& curve_;
  const Brick& bounds_;
};

Vector2 finite_point(const CurveFunction& curve, double s) {
  const auto state = curve(s);
  if (!std::isfinite(state[0]) || !std::isfinite(state[1]))
    throw InputError(
        fmt::format("the curve is at ({}, {}) when s = {:.6g}; it must be finite", state[0], state[1], s));
  return {state[0], state[1]};
}

void require_closed(const Vector2& start, const Vector2& end, const Box& bounds) {
  for (int axis = 0; axis < 2; ++axis)
    if (std::abs(end[axis] - start[axis]) >
        closing_tolerance * bounds.width(axis) + geometric_rounding * magnitude(bounds, axis))
      throw InputError(
          fmt::format("the curve starts at ({:.9g}, {:.9g}) and ends at ({:.9g}, {:.9g}); it must be "
                      "closed, so let s run over one whole period",
                      start[0], start[1], end[0], end[1]));
}

/// They avoid round fractions of the range, where corners and cusps tend to lie.
std::vector<double> samples_of(Interval range, int count) {
  std::vector<double> samples(count);
  for (int i = 0; i < count; ++i) samples[i] = std::lerp(range.lo, range.hi, (i + 0.4142) / count);
  return samples;
}

}  // namespace

void add_monotone_arcs(const std::shared_ptr<const CurveFunction>& path, const Knot& from, const Knot& to,
                       int samples, Outline& outline) {
  const auto [first, last] = std::minmax({from, to}, [](const Knot& a, const Knot& b) { return a.s < b.s; });
  const double shortest = 1e-10 * (last.s - first.s);
  std::vector<double> places = samples_of({first.s, last.s}, samples), splits;
  Brick bounds{in_space(from.point), in_space(from.point)};
  for (const double s : places) bounds.enclose(in_space(finite_point(*path, s)));
  places.insert(places.begin(), first.s + shortest);
  places.push_back(last.s - shortest);
  const Splitter splitter(*path, bounds);
  for (std::size_t i = 1; i < places.size() && samples > 0; ++i)
    splitter.search(places[i - 1], places[i], splits);
  std::sort(splits.begin(), splits.end());

  // An arc that was to end where it turns may overshoot by rounding.
  const double size = std::max(bounds.width(0), bounds.width(1));
  const auto is_at = [&](const Knot& knot, const Knot& end) {
    const auto [least, most] =
        std::minmax({std::abs(knot.point[0] - end.point[0]), std::abs(knot.point[1] - end.point[1])});
    return std::abs(knot.s - end.s) < 1e6 * shortest && least <= 1e-12 * size && most <= 1e-5 * size;
  };
  std::vector<Knot> knots{first};
  for (const double s : splits)
    if (const Knot knot{s, finite_point(*path, s)};
        s > knots.back().s + shortest && !is_at(knot, first) && !is_at(knot, last))
      knots.push_back(knot);
  knots.push_back(last);
  if (to.s < from.s) std::reverse(knots.begin(), knots.end());
  for (std::size_t i = 1; i < knots.size(); ++i) outline.emplace_back(path, knots[i - 1], knots[i]);
}

ShapePtr curve_shape(std::string name, CurveFunction curve, double from, double to) {
  require_finite(std::array{from, to}, "the range of s");
  if (from == to) throw InputError(fmt::format("s runs from {} to {}; the two must differ", from, to));
  if (from > to) std::swap(from, to);

  std::vector<Vector2> points;
  std::optional<Box> bounds;
  for (const double s : samples_of({from, to}, sample_count)) {
    const Vector2 point = points.emplace_back(finite_point(curve, s));
    enclose(bounds, {{point[0], point[1]}, {point[0], point[1]}});
  }
  const Vector2 start = finite_point(curve, from);
  require_closed(start, finite_point(curve, to), *bounds);
  const bool anticlockwise = runs_anticlockwise(points, "curve");

  const Knot first{from, start}, last{to, start};
  Outline outline;
  add_monotone_arcs(std::make_shared<const CurveFunction>(std::move(curve)), anticlockwise ? first : last,
                    anticlockwise ? last : first, sample_count, outline);
  return basic_shape(std::move(name), std::move(outline));
}

}  // namespace jetspan::detail
