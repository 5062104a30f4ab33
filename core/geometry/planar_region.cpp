#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/geometry/gauss.h"
#include "core/geometry/region.h"
#include "core/geometry/trapezoids.h"
#include "core/geometry/trim.h"

namespace jetspan::detail {
namespace {

/// A stretch of the boundary that runs along no axis.
class ArcPiece final : public Piece {
 public:
  explicit ArcPiece(const Stretch& stretch) : stretch_(stretch) {}

  int dimension() const override { return 1; }
  std::vector<int> resolution(std::span<const int> counts) const override {
    return {std::max(counts[0], counts[1]) + 4};
  }

  Points gauss_points(std::span<const int> resolution) const override {
    Points points{2};
    for (const auto [s, weight] : gauss_nodes({stretch_.from.s, stretch_.to.s}, resolution[0])) {
      const Vector2 velocity = stretch_.arc->velocity(s);
      append(s, weight * std::hypot(velocity[0], velocity[1]), points);
    }
    return points;
  }

  void draw(const Draw& draw, Points& points) override {
    if (lengths_.empty()) lengths_ = running_lengths(Vector2{1, 1});
    double weight = 1;
    const double length = draw.place(0, {0, lengths_.back()}, weight);
    const auto after = std::upper_bound(lengths_.begin() + 1, lengths_.end() - 1, length);
    const double within = *after > after[-1] ? (length - after[-1]) / (*after - after[-1]) : 0;
    append(parameter(static_cast<double>(after - lengths_.begin() - 1) + within), weight, points);
  }

  double measure(std::span<const double> scale) const override { return running_lengths(scale).back(); }

 private:
  int steps() const { return stretch_.arc->straight() ? 1 : 16; }
  double parameter(double step) const { return std::lerp(stretch_.from.s, stretch_.to.s, step / steps()); }

  std::vector<double> running_lengths(std::span<const double> scale) const {
    std::vector<double> lengths{0};
    Vector2 last = stretch_.from.point;
    for (int step = 1; step <= steps(); ++step) {
      const Vector2 next = stretch_.arc->point(parameter(step));
      lengths.push_back(lengths.back() +
                        std::hypot((next[0] - last[0]) / scale[0], (next[1] - last[1]) / scale[1]));
      last = next;
    }
    return lengths;
  }

  void append(double s, double weight, Points& points) const {
    Vector2 point = stretch_.arc->point(s);
    for (int axis = 0; axis < 2; ++axis) {
      const auto [lo, hi] = std::minmax(stretch_.from.point[axis], stretch_.to.point[axis]);
      point[axis] = std::clamp(point[axis], lo, hi);
    }
    const Vector2 normal = stretch_.arc->normal(s);
    points.push_back(point);
    points.normals.insert(points.normals.end(), normal.begin(), normal.end());
    points.weights.push_back(weight);
  }

  Stretch stretch_;
  std::vector<double> lengths_;
};

/// Rounding goes with the size of the coordinates, and with that of any sloping arc that they are computed
/// from.
Vector2 tolerances_of(const Shape& shape) {
  std::optional<Box> hull = shape.bounds;
  for (const Shape* basic : basic_shapes(shape))
    for (const Arc& arc : basic->outline)
      if (!arc.flat(0) && !arc.flat(1)) enclose(hull, {{arc.lo(0), arc.lo(1)}, {arc.hi(0), arc.hi(1)}});
  return {geometric_rounding * magnitude(*hull, 0), geometric_rounding * magnitude(*hull, 1)};
}

Intervals intervals_of(const std::vector<Chord>& chords) {
  Intervals intervals;
  intervals.reserve(chords.size());
  for (const Chord& chord : chords) intervals.push_back(chord.interval);
  return intervals;
}

class PlanarRegion final : public Region {
 public:
  explicit PlanarRegion(const Shape& shape)
      : tolerance_(tolerances_of(shape)), outline_(trimmed_outline(shape, tolerance_)), index_(outline_) {}

  std::optional<Box> bounds() const override {
    const Box box = outline_bounds(outline_);
    return box.flat(0) || box.flat(1) ? std::nullopt : std::optional(box);
  }

  double tolerance(int axis) const override { return tolerance_[axis]; }

  bool contains(std::span<const double> point, std::span<const double> slack) const override {
    const Vector2 place{point[0], point[1]};
    return index_.encloses(place) || index_.near(place, {slack[0], slack[1]}) != nullptr;
  }

  Intervals chords(std::span<const double> point, int axis) const override {
    return tidy(unite(side_chords(point, axis, -1), side_chords(point, axis, 1)), tolerance_[axis]);
  }

  std::optional<Overlap> overlap(const Box& box) const override {
    std::optional<Box> hull;
    std::size_t count = 0;
    bool cut = false;
    if (box.flat(0) || box.flat(1)) {
      for (const Box& segment : segments(box)) {
        enclose(hull, segment);
        ++count;
      }
    } else {
      for (const auto& part : connected_parts(index_, box, tolerance_)) {
        const Overlap own = overlap_of(part);
        enclose(hull, own.box);
        cut |= own.cut;
        ++count;
      }
    }
    return hull ? std::optional(Overlap{*hull, cut || count > 1}) : std::nullopt;
  }

  Pieces interior(const Box& box) const override {
    Pieces pieces;
    if (box.flat(0) || box.flat(1)) {
      for (const Box& segment : segments(box)) pieces.push_back(std::make_unique<BoxPiece>(segment));
      return pieces;
    }
    const auto parts = connected_parts(index_, box, tolerance_);
    for (const auto& part : parts) pieces.push_back(piece_of(part, parts.size() == 1));
    return pieces;
  }

  Pieces boundary(const Box& box, std::span<const std::string> parts) const override {
    Pieces pieces;
    for (const Arc* near : index_.touching(Brick::of(box), tolerance_)) {
      const Arc& arc = *near;
      if (!parts.empty() && std::ranges::find_first_of(arc.parts, parts) == arc.parts.end()) continue;
      const auto stretch = clip_arc(arc, box, tolerance_);
      if (!stretch) continue;
      if (arc.flat(0) || arc.flat(1)) {
        const Vector2 &a = stretch->from.point, &b = stretch->to.point, normal = arc.normal(arc.from().s);
        const Box edge{{std::min(a[0], b[0]), std::min(a[1], b[1])},
                       {std::max(a[0], b[0]), std::max(a[1], b[1])}};
        pieces.push_back(std::make_unique<BoxPiece>(edge, std::vector{normal[0], normal[1]}));
      } else {
        pieces.push_back(std::make_unique<ArcPiece>(*stretch));
      }
    }
    return pieces;
  }

  std::vector<double> normal(std::span<const double> point, int axis) const override {
    std::vector<double> best;
    const Vector3 place{point[0], point[1], 0};
    for (const Arc* arc : index_.touching({place, place}, tolerance_))
      if (const auto knot = arc->near(in_plane(place), tolerance_)) {
        const Vector2 normal = arc->normal(knot->s);
        if (best.empty() || std::abs(normal[axis]) > std::abs(best[axis])) best = {normal[0], normal[1]};
      }
    return best;
  }

  Points quadrature(const Box& box, std::span<const int> counts) const override {
    Points points{2};
    if (box.flat(0) || box.flat(1)) {
      for (const auto& piece : interior(box)) points.append(piece->gauss_points(piece->resolution(counts)));
      return points;
    }
    for (const auto& part : connected_parts(index_, box, tolerance_))
      for (const Trapezoid& trapezoid : part) add_quadrature(trapezoid, box, counts, tolerance_, points);
    return points;
  }

  double volume() const override {
    if (std::ranges::all_of(outline_, [](const Arc& arc) { return arc.straight() || !arc.joints().empty(); }))
      return moment_of(outline_, 0);
    const Points rule = quadrature(outline_bounds(outline_), std::array{12, 1});
    return static_cast<double>(std::accumulate(rule.weights.begin(), rule.weights.end(), 0.0L));
  }

  std::vector<double> corners(int axis) const override {
    std::vector<double> places;
    for (const Arc& arc : outline_)
      if (arc.flat(axis)) places.push_back(arc.lo(axis));
    for (const Corner& corner : outline_corners(outline_)) places.push_back(corner.point[axis]);
    return places;
  }

  std::span<const Arc> outline() const override { return outline_; }

 private:
  Intervals side_chords(std::span<const double> point, int axis, int side) const {
    return intervals_of(index_.chords(axis, point[1 - axis], side * tolerance_[1 - axis]));
  }

  /// The parts of a flat box that are in the closed region.
  std::vector<Box> segments(const Box& box) const {
    const int along = box.flat(0) ? 1 : 0;
    std::vector<Box> segments;
    for (const Interval& chord : intersect(chords(box.lo, along), {{box.lo[along], box.hi[along]}})) {
      if (chord.width() <= tolerance_[along]) continue;
      Box& segment = segments.emplace_back(box);
      segment.lo[along] = chord.lo;
      segment.hi[along] = chord.hi;
    }
    return segments;
  }

  Overlap overlap_of(const std::vector<Trapezoid>& part) const {
    std::optional<Box> hull;
    for (const Trapezoid& trapezoid : part) enclose(hull, trapezoid.bounds());
    const auto spans_hull = [&](const Trapezoid& trapezoid) {
      return std::min(trapezoid.section(trapezoid.x.lo).width(), trapezoid.section(trapezoid.x.hi).width()) >=
             hull->width(1) - 2 * tolerance_[1];
    };
    return {*hull, !std::ranges::all_of(part, spans_hull)};
  }

  std::unique_ptr<Piece> piece_of(const std::vector<Trapezoid>& part, bool alone) const {
    const auto [box, cut] = overlap_of(part);
    if (!cut) return std::make_unique<BoxPiece>(box);
    // The bounds of one part may hold some of another.
    const auto owns = [own = alone ? std::vector<Trapezoid>{} : part](std::span<const double> point) {
      return own.empty() || std::ranges::any_of(own, [&](const Trapezoid& trapezoid) {
               if (point[0] < trapezoid.x.lo || point[0] > trapezoid.x.hi) return false;
               const Interval section = trapezoid.section(point[0]);
               return section.lo <= point[1] && point[1] <= section.hi;
             });
    };
    CutPiece::Outlines outlines;
    outlines.chords = [this, owns, box = box](std::span<const double> point, int axis) {
      // What is inside on both sides of a line leaves out the edges that the line runs along.
      Intervals open = intersect(side_chords(point, axis, -1), side_chords(point, axis, 1));
      open = intersect(open, {{box.lo[axis], box.hi[axis]}});
      std::erase_if(open, [&](const Interval& chord) {
        Vector2 middle{point[0], point[1]};
        middle[axis] = std::midpoint(chord.lo, chord.hi);
        return !owns(middle);
      });
      return open;
    };
    outlines.contains = [this, owns](std::span<const double> point) {
      return index_.encloses({point[0], point[1]}) && owns(point);
    };
    const double middle = std::midpoint(part[0].x.lo, part[0].x.hi);
    outlines.witness = {middle, std::midpoint(part[0].section(middle).lo, part[0].section(middle).hi)};
    for (const Trapezoid& trapezoid : part) outlines.share += rough_area(trapezoid) / box_measure(box);
    return std::make_unique<CutPiece>(box, std::move(outlines));
  }

  Vector2 tolerance_;
  Outline outline_;
  ArcIndex index_;
};

}  // namespace

std::unique_ptr<Region> planar_region(const Shape& shape) { return std::make_unique<PlanarRegion>(shape); }

}  // namespace jetspan::detail
