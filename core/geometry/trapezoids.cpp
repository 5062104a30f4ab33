#include "core/geometry/trapezoids.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/disjoint_sets.h"
#include "core/geometry/gauss.h"

namespace jetspan::detail {
namespace {

/// The part of the stretch whose coordinate `axis` is within the box's range, if that is more than rounding.
std::optional<Stretch> narrow(Stretch stretch, const Box& box, int axis, double tolerance) {
  for (Knot* end : {&stretch.from, &stretch.to}) {
    const double inside = std::clamp(end->point[axis], box.lo[axis], box.hi[axis]);
    if (inside != end->point[axis]) *end = stretch.arc->where(axis, inside);
  }
  return stretch.extent(axis) > tolerance ? std::optional(stretch) : std::nullopt;
}

/// The ends of the strips within which no arc starts, stops, enters the box or leaves it.
std::vector<double> strip_edges(const ArcIndex& outline, const Box& box, const Vector2& tolerance) {
  std::vector<double> places;
  for (const Arc* arc : outline.touching(Brick::of(box), tolerance))
    if (const auto stretch = clip_arc(*arc, box, tolerance))
      places.insert(places.end(), {stretch->from.point[0], stretch->to.point[0]});
  std::sort(places.begin(), places.end());
  std::vector<double> edges{box.lo[0]};
  for (const double place : places)
    if (place > edges.back() + tolerance[0] && place < box.hi[0] - tolerance[0]) edges.push_back(place);
  edges.push_back(box.hi[0]);
  return edges;
}

std::vector<Trapezoid> strip_trapezoids(const ArcIndex& outline, const Interval& x, const Interval& y,
                                        double tolerance) {
  std::vector<Trapezoid> trapezoids;
  for (const auto& [chord, floor, roof] : outline.chords(1, std::midpoint(x.lo, x.hi)))
    if (std::min(chord.hi, y.hi) - std::max(chord.lo, y.lo) > tolerance)
      trapezoids.push_back({x, y, chord.lo > y.lo + tolerance ? floor : nullptr,
                            chord.hi < y.hi - tolerance ? roof : nullptr});
  return trapezoids;
}

/// An upright line of a quadrature rule.
struct Column {
  double x = 0, weight = 0;
  Interval y;
};

/// The steeper of the curved floor and roof. As a function of x its y has a square-root singularity wherever
/// it turns upright, which its own parameter removes.
const Arc* guide_of(const Trapezoid& trapezoid) {
  const Arc* guide = nullptr;
  double least = 2;
  for (const Arc* arc : {trapezoid.floor, trapezoid.roof}) {
    if (!arc || arc->straight()) continue;
    for (const double x : {trapezoid.x.lo, trapezoid.x.hi}) {
      const double level = std::abs(arc->normal(arc->where(0, x).s)[1]);
      if (level < least) guide = arc;
      least = std::min(least, level);
    }
  }
  return guide;
}

std::vector<Column> columns(const Trapezoid& trapezoid, const Arc* guide, int count) {
  const auto [left, right] = trapezoid.x;
  const Interval range = guide ? Interval{guide->where(0, left).s, guide->where(0, right).s} : trapezoid.x;
  std::vector<Column> columns;
  for (const auto [s, weight] : gauss_nodes(range, count)) {
    const double x = guide ? std::clamp(guide->point(s)[0], left, right) : s;
    columns.push_back({x, guide ? weight * std::abs(guide->velocity(s)[0]) : weight, trapezoid.section(x)});
  }
  return columns;
}

double area_of(const std::vector<Column>& columns) {
  double area = 0;
  for (const Column& column : columns) area += column.weight * column.y.width();
  return area;
}

/// Halves a curved trapezoid until a few columns give its area to within `goal`.
void add_columns(const Trapezoid& trapezoid, int count, double goal, int depth, std::vector<Column>& all) {
  const auto is_run = [](const Arc* arc) { return arc != nullptr && !arc->joints().empty(); };
  // No rule converges quickly across the joints of a run.
  const int few = 12, max_depth = is_run(trapezoid.floor) || is_run(trapezoid.roof) ? 3 : 12;
  const Arc* guide = guide_of(trapezoid);
  const std::vector<Column> fine = columns(trapezoid, guide, count + few);
  if (depth >= max_depth || std::abs(area_of(fine) - area_of(columns(trapezoid, guide, few))) <= goal) {
    all.insert(all.end(), fine.begin(), fine.end());
    return;
  }
  Trapezoid left = trapezoid, right = trapezoid;
  left.x.hi = right.x.lo = columns(trapezoid, guide, 1)[0].x;
  add_columns(left, count, goal, depth + 1, all);
  add_columns(right, count, goal, depth + 1, all);
}

/// Between straight sides the integral along y is a polynomial in x of the two degrees together. The narrow
/// trapezoids of a polygon with many corners need fewer columns for the same accuracy.
int straight_column_count(const Trapezoid& trapezoid, const Box& box, std::span<const int> counts) {
  const Interval left = trapezoid.section(trapezoid.x.lo), right = trapezoid.section(trapezoid.x.hi);
  const double rise = std::max(std::abs(right.lo - left.lo), std::abs(right.hi - left.hi));
  const int exact = counts[0] + (rise > 0 ? counts[1] : 0);
  const double size = std::max(trapezoid.x.width() / box.width(0), rise / box.width(1));
  return std::min(exact, 6 + static_cast<int>(2 * exact * std::sqrt(size)));
}

}  // namespace

std::optional<Stretch> clip_arc(const Arc& arc, const Box& box, const Vector2& tolerance) {
  for (int axis = 0; axis < 2; ++axis)
    if (arc.hi(axis) < box.lo[axis] - tolerance[axis] || arc.lo(axis) > box.hi[axis] + tolerance[axis])
      return std::nullopt;
  std::array<std::optional<Stretch>, 2> narrowed;
  for (int along = 0; along < 2; ++along) {
    const int across = 1 - along;
    const auto& stretch = narrowed[along] =
        narrow({&arc, arc.from(), arc.to()}, box, along, tolerance[along]);
    if (!stretch || stretch->extent(across) > tolerance[across]) continue;
    // The stretch is flat to rounding, so the box holds it if it holds the region just behind it.
    const bool region_above = arc.rises(along) == (along == 0);
    const double behind = stretch->from.point[across] + (region_above ? 1 : -1) * tolerance[across];
    return box.lo[across] < behind && behind < box.hi[across] ? stretch : std::nullopt;
  }
  if (!narrowed[0] || !narrowed[1]) return std::nullopt;
  const auto stretch = narrow(*narrowed[0], box, 1, tolerance[1]);
  return stretch && stretch->extent(0) > 0 ? stretch : std::nullopt;
}

Interval Trapezoid::section(double at) const {
  const auto height = [&](const Arc& arc) { return std::clamp(arc.where(0, at).point[1], y.lo, y.hi); };
  const double lo = floor ? height(*floor) : y.lo;
  return {lo, std::max(lo, roof ? height(*roof) : y.hi)};
}

Box Trapezoid::bounds() const {
  const Interval left = section(x.lo), right = section(x.hi);
  return {{x.lo, std::min(left.lo, right.lo)}, {x.hi, std::max(left.hi, right.hi)}};
}

std::vector<std::vector<Trapezoid>> connected_parts(const ArcIndex& outline, const Box& box,
                                                    const Vector2& tolerance) {
  std::vector<Trapezoid> all;
  DisjointSets sets;  // Of `all`.
  const std::vector<double> edges = strip_edges(outline, box, tolerance);
  std::size_t previous_strip = 0;
  for (std::size_t edge = 1; edge < edges.size(); ++edge) {
    const double x = edges[edge - 1];
    const std::size_t this_strip = all.size();
    Intervals sides;
    for (std::size_t i = previous_strip; i < this_strip; ++i) sides.push_back(all[i].section(x));
    for (const Trapezoid& trapezoid :
         strip_trapezoids(outline, {x, edges[edge]}, {box.lo[1], box.hi[1]}, tolerance[1])) {
      const Interval side = trapezoid.section(x);
      const int own = sets.add();
      for (std::size_t i = 0; i < sides.size(); ++i)
        if (std::min(side.hi, sides[i].hi) - std::max(side.lo, sides[i].lo) > tolerance[1])
          sets.join(static_cast<int>(previous_strip + i), own);
      all.push_back(trapezoid);
    }
    previous_strip = this_strip;
  }

  std::map<int, std::vector<Trapezoid>> by_root;
  for (int i = 0; i < std::ssize(all); ++i) by_root[sets.leader(i)].push_back(all[i]);
  std::vector<std::vector<Trapezoid>> parts;
  parts.reserve(by_root.size());
  for (auto& entry : by_root) parts.push_back(std::move(entry.second));
  return parts;
}

double rough_area(const Trapezoid& trapezoid) { return area_of(columns(trapezoid, nullptr, 4)); }

void add_quadrature(const Trapezoid& trapezoid, const Box& box, std::span<const int> counts,
                    const Vector2& tolerance, Points& points) {
  std::vector<Column> all;
  if (guide_of(trapezoid)) {
    const double goal = (tolerance[0] * box.width(1) + tolerance[1] * box.width(0)) / 4;
    add_columns(trapezoid, std::max(counts[0], counts[1]), goal, 0, all);
  } else {
    all = columns(trapezoid, nullptr, straight_column_count(trapezoid, box, counts));
  }
  for (const Column& column : all)
    for (const auto [y, weight] : gauss_nodes(column.y, counts[1])) {
      if (weight * column.weight <= 0) continue;
      points.push_back(Vector2{column.x, y});
      points.weights.push_back(weight * column.weight);
    }
}

}  // namespace jetspan::detail
