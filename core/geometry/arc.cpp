#include "core/geometry/arc.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/geometry/gauss.h"

namespace jetspan::detail {
namespace {

constexpr int table_steps = 64;
/// A run has at least so many segments, and turns by less than this angle at each joint.
constexpr std::size_t shortest_run = 32;
constexpr double gentle_turn = 0.1;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

double between_values(double value, double a, double b) {
  return std::clamp(value, std::min(a, b), std::max(a, b));
}

// Maps each coordinate of an end to the one that stands for its cluster, if that is another. That of a flat
// arc is preferred, because the user wrote it.
std::map<double, double> welded_values(const Outline& outline, int axis, double tolerance) {
  std::vector<std::pair<double, bool>> values;  // And whether its arc is flat.
  for (const Arc& arc : outline)
    for (const double value : {arc.lo(axis), arc.hi(axis)}) values.emplace_back(value, arc.flat(axis));
  std::ranges::stable_sort(values);
  std::map<double, double> welded;
  for (auto begin = values.begin(); begin != values.end();) {
    const auto end = std::find_if(begin, values.end(),
                                  [&](const auto& entry) { return entry.first > begin->first + tolerance; });
    const auto flat = std::find_if(begin, end, [](const auto& entry) { return entry.second; });
    const double chosen = (flat == end ? begin : flat)->first;
    for (; begin != end; ++begin)
      if (begin->first != chosen) welded[begin->first] = chosen;
  }
  return welded;
}

}  // namespace

Arc::Arc(std::shared_ptr<const CurveFunction> path, const Knot& from, const Knot& to, bool straight)
    : path_(std::move(path)), knots_{from}, straight_(straight) {
  for (int axis = 0; axis < 2; ++axis) {
    lo_[axis] = std::min(from.point[axis], to.point[axis]);
    hi_[axis] = std::max(from.point[axis], to.point[axis]);
  }
  for (int step = 1; step < table_steps && !straight; ++step) {
    Knot knot{std::lerp(from.s, to.s, static_cast<double>(step) / table_steps)};
    knot.point = point(knot.s);
    for (int axis = 0; axis < 2; ++axis)
      knot.point[axis] = between_values(knot.point[axis], knots_.back().point[axis], to.point[axis]);
    knots_.push_back(knot);
  }
  knots_.push_back(to);
}

Arc Arc::segment(const Vector2& from, const Vector2& to) {
  const auto line = [from, to](double s) {
    return std::array{std::lerp(from[0], to[0], s), std::lerp(from[1], to[1], s), to[0] - from[0],
                      to[1] - from[1]};
  };
  return {std::make_shared<const CurveFunction>(line), {0, from}, {1, to}, true};
}

// Its parameter is the length along it.
Arc Arc::run(std::vector<Vector2> joints) {
  std::vector<double> lengths{0};
  for (std::size_t k = 1; k < joints.size(); ++k)
    lengths.push_back(lengths.back() + distance(joints[k - 1], joints[k]));
  const Knot from{0, joints.front()}, to{lengths.back(), joints.back()};
  const auto shared = std::make_shared<const std::vector<Vector2>>(std::move(joints));
  const auto path = [shared, lengths = std::move(lengths)](double s) {
    const auto k = std::upper_bound(lengths.begin() + 1, lengths.end() - 1, s) - lengths.begin();
    const Vector2 velocity = 1 / (lengths[k] - lengths[k - 1]) * ((*shared)[k] - (*shared)[k - 1]);
    const Vector2 point = (*shared)[k - 1] + (s - lengths[k - 1]) * velocity;
    return std::array{point[0], point[1], velocity[0], velocity[1]};
  };
  Arc arc(std::make_shared<const CurveFunction>(path), from, to);
  arc.joints_ = shared;
  return arc;
}

Vector2 Arc::point(double s) const {
  const auto state = (*path_)(s);
  return {std::clamp(state[0], lo_[0], hi_[0]), std::clamp(state[1], lo_[1], hi_[1])};
}

Vector2 Arc::velocity(double s) const {
  const auto state = (*path_)(s);
  const Vector2 velocity{flat(0) ? 0 : state[2], flat(1) ? 0 : state[3]};
  if (std::isnormal(std::hypot(velocity[0], velocity[1]))) return velocity;
  // At a cusp, or where the parametrisation is singular, a short secant gives the direction.
  const double step = 1e-6 * (to().s - from().s);
  const double a = between_values(s - step, from().s, to().s), b = between_values(s + step, from().s, to().s);
  const Vector2 p = point(a), q = point(b);
  return {(q[0] - p[0]) / (b - a), (q[1] - p[1]) / (b - a)};
}

Vector2 Arc::normal(double s) const {
  Vector2 heading = velocity(s);
  if (to().s < from().s) heading = {-heading[0], -heading[1]};
  if (heading == Vector2{}) heading = {to().point[0] - from().point[0], to().point[1] - from().point[1]};
  const double length = std::hypot(heading[0], heading[1]);
  return {heading[1] / length, -heading[0] / length};
}

// The coordinate that changes faster there gives the more accurate parameter.
Vector2 Arc::normal_near(const Vector2& point) const {
  if (straight()) return normal(from().s);
  const Vector2 found = normal(where(0, point[0]).s);
  return std::abs(found[1]) < 0.3 ? normal(where(1, point[1]).s) : found;
}

std::span<const Vector2> Arc::joints_in(const Brick& box, double margin) const {
  std::span<const Vector2> found = joints();
  for (const int axis : {0, 1}) {
    const auto first_past = [&](double value) {
      return std::partition_point(found.begin(), found.end(),
                                  [&](const Vector2& joint) { return (joint[axis] < value) == rises(axis); });
    };
    if (box.width(axis) <= 2 * margin) return {};
    const auto [first, end] =
        std::minmax({first_past(box.lo[axis] + margin), first_past(box.hi[axis] - margin)});
    found = {first, end};
  }
  return found;
}

bool Arc::passes(const Brick& box) const {
  if (!bounds().touches({moved(box.lo, 2, 0), moved(box.hi, 2, 0)})) return false;
  if (flat(0) || flat(1)) return true;
  const auto [lowest, highest] = std::minmax({where(0, box.lo[0]).point[1], where(0, box.hi[0]).point[1]});
  return lowest <= box.hi[1] && highest >= box.lo[1];
}

std::vector<Knot>::const_iterator Arc::bracket(int axis, double value) const {
  const bool rising = rises(axis);
  return std::partition_point(knots_.begin() + 1, knots_.end() - 1, [&](const Knot& knot) {
    return rising ? knot.point[axis] < value : knot.point[axis] > value;
  });
}

Knot Arc::where(int axis, double value) const {
  if (value <= lo_[axis]) return rises(axis) ? from() : to();
  if (value >= hi_[axis]) return rises(axis) ? to() : from();
  const auto after = bracket(axis, value);
  Knot low = *(after - 1), high = *after;
  if (!rises(axis)) std::swap(low, high);

  // Newton's method, which falls back on bisection whenever it would leave the bracket.
  const double goal = epsilon * std::max(std::abs(lo_[axis]), std::abs(hi_[axis]));
  Knot knot{std::lerp(low.s, high.s, (value - low.point[axis]) / (high.point[axis] - low.point[axis]))};
  for (int iteration = 0; iteration < 100; ++iteration) {
    const auto state = (*path_)(knot.s);
    knot.point[1 - axis] = std::clamp(state[1 - axis], lo_[1 - axis], hi_[1 - axis]);
    const double miss = state[axis] - value;
    if (straight_ || std::abs(miss) <= goal) break;
    (miss < 0 ? low : high).s = knot.s;
    double next = knot.s - miss / state[2 + axis];
    if (next == knot.s && std::isfinite(state[2 + axis])) break;
    if (!((next - low.s) * (next - high.s) < 0)) next = std::midpoint(low.s, high.s);
    if (next == low.s || next == high.s) break;
    knot.s = next;
  }
  knot.point[axis] = value;
  return knot;
}

bool Arc::is_below(const Vector2& point) const {
  const auto after = bracket(0, point[0]);
  const auto [lowest, highest] = std::minmax((after - 1)->point[1], after->point[1]);
  if (point[1] <= lowest) return false;
  return point[1] > highest || where(0, point[0]).point[1] < point[1];
}

std::optional<Knot> Arc::near(const Vector2& point, const Vector2& tolerance) const {
  for (int axis = 0; axis < 2; ++axis)
    if (point[axis] < lo_[axis] - tolerance[axis] || point[axis] > hi_[axis] + tolerance[axis])
      return std::nullopt;
  // Of the two lines through the point, one meets the arc at 45 degrees or more.
  for (int axis = 0; axis < 2; ++axis) {
    if (flat(axis)) continue;
    const Knot knot = where(axis, point[axis]);
    if (std::abs(knot.point[1 - axis] - point[1 - axis]) <= tolerance[1 - axis]) return knot;
  }
  return std::nullopt;
}

Arc Arc::between(const Knot& from, const Knot& to) const {
  Arc arc(path_, from, to, straight_);
  arc.parts = parts;
  arc.joints_ = joints_;
  return arc;
}

std::vector<Corner> outline_corners(std::span<const Arc> outline) {
  std::multimap<Vector2, const Arc*> starts;
  for (const Arc& arc : outline) starts.emplace(arc.from().point, &arc);
  std::vector<Corner> corners;
  for (const Arc& a : outline)
    for (auto [next, end] = starts.equal_range(a.to().point); next != end; ++next) {
      const Arc& b = *next->second;
      const Vector2 before = a.normal(std::lerp(a.to().s, a.from().s, 1e-9));
      const Vector2 after = b.normal(std::lerp(b.from().s, b.to().s, 1e-9));
      // The offset makes the about-turn at the tip of a slit one to the right.
      const double turn = std::atan2(before[0] * after[1] - before[1] * after[0] - 1e-12,
                                     before[0] * after[0] + before[1] * after[1]);
      if (std::abs(turn) >= 1e-5 || !(a.same_path(b) || (a.straight() && b.straight())) || a.parts != b.parts)
        corners.push_back({a.to().point, turn});
    }
  return corners;
}

Box outline_bounds(std::span<const Arc> outline) {
  std::optional<Box> hull;
  for (const Arc& arc : outline) enclose(hull, {{arc.lo(0), arc.lo(1)}, {arc.hi(0), arc.hi(1)}});
  return hull.value_or(Box{{0, 0}, {0, 0}});
}

// By Green's theorem it is the integral of x^(power + 1) / (power + 1) dy along the outline.
double moment_of(std::span<const Arc> outline, int power) {
  const double origin = power == 0 && !outline.empty() ? outline[0].lo(0) : 0;
  const auto density = [&](double x) { return power == 0 ? x - origin : x * x / 2; };
  long double total = 0;
  const auto add_segment = [&](const Vector2& a, const Vector2& b) {
    total += (density(a[0]) + 4 * density(std::midpoint(a[0], b[0])) + density(b[0])) / 6 * (b[1] - a[1]);
  };
  for (const Arc& arc : outline) {
    if (arc.straight()) add_segment(arc.from().point, arc.to().point);
    for (std::size_t k = 1; k < arc.joints().size(); ++k) add_segment(arc.joints()[k - 1], arc.joints()[k]);
    if (arc.straight() || !arc.joints().empty()) continue;
    constexpr int panels = 8, count = 12;
    const double step = (arc.to().s - arc.from().s) / panels;
    for (int k = 0; k < panels; ++k)
      for (const auto [s, weight] :
           gauss_nodes({arc.from().s + k * step, arc.from().s + (k + 1) * step}, count))
        total += std::copysign(weight, step) * density(arc.point(s)[0]) * arc.velocity(s)[1];
  }
  return static_cast<double>(total);
}

void join_runs(Outline& outline) {
  if (outline.size() < shortest_run) return;
  const auto slopes = [](const Arc& arc) { return arc.straight() && !arc.flat(0) && !arc.flat(1); };
  const auto chord = [](const Arc& arc) { return arc.to().point - arc.from().point; };
  std::vector<std::pair<Vector2, std::size_t>> starts;
  for (std::size_t k = 0; k < outline.size(); ++k)
    if (slopes(outline[k])) starts.emplace_back(outline[k].from().point, k);
  std::sort(starts.begin(), starts.end());
  std::vector<std::optional<std::size_t>> next(outline.size());
  std::vector<bool> follows(outline.size());
  for (const auto& [start, k] : starts) {
    const Arc& arc = outline[k];
    const auto found =
        std::lower_bound(starts.begin(), starts.end(), std::pair(arc.to().point, std::size_t{0}));
    if (found == starts.end() || found->first != arc.to().point || follows[found->second]) continue;
    const Arc& other = outline[found->second];
    if (arc.rises(0) != other.rises(0) || arc.rises(1) != other.rises(1) || arc.parts != other.parts ||
        std::abs(turn_between(chord(arc), chord(other))) >= gentle_turn)
      continue;
    next[k] = found->second;
    follows[found->second] = true;
  }
  Outline joined;
  for (std::size_t first = 0; first < outline.size(); ++first) {
    if (follows[first]) continue;
    std::vector<std::size_t> row;
    for (std::optional<std::size_t> k = first; k; k = next[*k]) row.push_back(*k);
    if (row.size() < shortest_run) {
      for (const std::size_t k : row) joined.push_back(std::move(outline[k]));
      continue;
    }
    std::vector<Vector2> joints{outline[first].from().point};
    for (const std::size_t k : row) joints.push_back(outline[k].to().point);
    joined.emplace_back(Arc::run(std::move(joints))).parts = outline[first].parts;
  }
  outline = std::move(joined);
}

void weld(Outline& outline, const Vector2& tolerance) {
  const std::array values{welded_values(outline, 0, tolerance[0]), welded_values(outline, 1, tolerance[1])};
  const auto welded = [&](Knot knot) {
    for (const int axis : {0, 1})
      if (const auto found = values[axis].find(knot.point[axis]); found != values[axis].end())
        knot.point[axis] = found->second;
    return knot;
  };
  for (Arc& arc : outline) {
    const Knot from = welded(arc.from()), to = welded(arc.to());
    if (from.point != arc.from().point || to.point != arc.to().point) arc = arc.between(from, to);
  }
  std::erase_if(outline, [](const Arc& arc) { return arc.flat(0) && arc.flat(1); });
}

}  // namespace jetspan::detail
