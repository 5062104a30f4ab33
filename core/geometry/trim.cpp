#include "core/geometry/trim.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_map>

#include "core/geometry/arc_index.h"

namespace jetspan::detail {
namespace {

/// Finds the points that two arcs share.
class Meeting {
 public:
  Meeting(const Arc& a, const Arc& b, const Vector2& tolerance) : a_(a), b_(b), tolerance_(tolerance) {}

  /// Each end that lies on the other arc, which covers shared edges, and each place where they cross.
  std::vector<Vector2> points() const {
    std::vector<Vector2> found;
    for (const auto& [arc, other] : {std::pair{&a_, &b_}, std::pair{&b_, &a_}}) {
      for (const Knot& end : {arc->from(), arc->to()})
        if (other->near(end.point, tolerance_)) found.push_back(end.point);
      for (int axis = 0; axis < 2; ++axis)
        if (arc->flat(axis)) cross_flat(*arc, axis, *other, found);
    }
    if (!a_.flat(0) && !a_.flat(1) && !b_.flat(0) && !b_.flat(1)) cross_sloping(found);
    return found;
  }

 private:
  void cross_flat(const Arc& flat, int axis, const Arc& other, std::vector<Vector2>& found) const {
    const double value = flat.lo(axis);
    if (value <= other.lo(axis) + tolerance_[axis] || value >= other.hi(axis) - tolerance_[axis]) return;
    const Vector2 point = other.where(axis, value).point;
    if (flat.lo(1 - axis) <= point[1 - axis] && point[1 - axis] <= flat.hi(1 - axis)) found.push_back(point);
  }

  /// How far `a_` is above `b_` at x; exactly zero if they are within rounding of each other.
  double gap(double x) const { return b_.near(a_.where(0, x).point, tolerance_) ? 0 : raw_gap(x); }
  double raw_gap(double x) const { return a_.where(0, x).point[1] - b_.where(0, x).point[1]; }

  Vector2 root(double left, double right) const {
    const bool above = raw_gap(left) > 0;
    for (int step = 0; step < 64; ++step) {
      const double middle = std::midpoint(left, right);
      ((raw_gap(middle) > 0) == above ? left : right) = middle;
    }
    // The flatter arc gives the more accurate y.
    const Knot on_a = a_.where(0, left), on_b = b_.where(0, left);
    return std::abs(a_.normal(on_a.s)[1]) > std::abs(b_.normal(on_b.s)[1]) ? on_a.point : on_b.point;
  }

  /// Where `sign` times the gap is least, by golden section.
  double closest(double left, double right, double sign) const {
    for (int step = 0; step < 48; ++step) {
      const double inset = (right - left) * (2 - std::numbers::phi);
      if (sign * raw_gap(left + inset) < sign * raw_gap(right - inset))
        right -= inset;
      else
        left += inset;
    }
    return left;
  }

  void cross_sloping(std::vector<Vector2>& found) const {
    const double left = std::max(a_.lo(0), b_.lo(0)), right = std::min(a_.hi(0), b_.hi(0));
    if (right - left <= tolerance_[0]) return;
    std::vector<std::pair<double, double>> samples;
    const auto sample = [&](double x) {
      if (const double value = gap(x); value != 0) samples.emplace_back(x, value);
    };
    constexpr int steps = 32;
    for (int step = 0; step <= steps; ++step)
      sample(std::lerp(left, right, static_cast<double>(step) / steps));
    for (const double inset : {1e-3, 1e-5, 1e-8, 1e-11}) {
      sample(std::lerp(left, right, inset));
      sample(std::lerp(right, left, inset));
    }
    std::sort(samples.begin(), samples.end());

    // Two crossings may hide between neighbouring samples, where the gap dips.
    for (std::size_t i = 1, count = samples.size(); i + 1 < count; ++i) {
      const double sign = std::copysign(1.0, samples[i].second), size = std::abs(samples[i].second);
      if (size <= sign * samples[i - 1].second && size < sign * samples[i + 1].second)
        sample(closest(samples[i - 1].first, samples[i + 1].first, sign));
    }
    std::sort(samples.begin(), samples.end());
    for (std::size_t i = 1; i < samples.size(); ++i)
      if ((samples[i - 1].second > 0) != (samples[i].second > 0))
        found.push_back(root(samples[i - 1].first, samples[i].first));
  }

  const Arc &a_, &b_;
  Vector2 tolerance_;
};

/// The points at which each arc of one outline meets the others.
using Cuts = std::vector<std::vector<Vector2>>;

void add_cuts(const Outline& a, const Outline& b, const ArcIndex& index_of_b, const Vector2& tolerance,
              Cuts& of_a, Cuts& of_b) {
  for (std::size_t i = 0; i < a.size(); ++i)
    for (const Arc* other : index_of_b.touching(a[i].bounds(), tolerance))
      for (const Vector2& point : meeting_points(a[i], *other, tolerance)) {
        of_a[i].push_back(point);
        of_b[other - b.data()].push_back(point);
      }
}

Outline split(const Arc& arc, const std::vector<Vector2>& cuts, const Vector2& tolerance) {
  const auto same = [&](const Knot& a, const Knot& b) {
    return std::abs(a.point[0] - b.point[0]) <= tolerance[0] &&
           std::abs(a.point[1] - b.point[1]) <= tolerance[1];
  };
  std::vector<Knot> knots;
  for (const Vector2& point : cuts) {
    // The coordinate that changes faster there gives the more accurate parameter.
    const Knot by_x = arc.where(0, point[0]), by_y = arc.where(1, point[1]);
    const Vector2 normal = arc.normal(arc.flat(0) ? by_y.s : by_x.s);
    knots.push_back({std::abs(normal[1]) > std::abs(normal[0]) ? by_x.s : by_y.s, point});
  }
  const bool forward = arc.from().s < arc.to().s;
  std::sort(knots.begin(), knots.end(),
            [&](const Knot& a, const Knot& b) { return forward ? a.s < b.s : a.s > b.s; });

  Outline pieces;
  Knot last = arc.from();
  for (const Knot& knot : knots) {
    if (same(knot, last) || same(knot, arc.to())) continue;
    pieces.push_back(arc.between(last, knot));
    last = knot;
  }
  pieces.push_back(pieces.empty() ? arc : arc.between(last, arc.to()));
  return pieces;
}

/// Whether a basic shape lies on each side of an arc.
struct Sides {
  bool left = false, right = false;
  const Arc* along = nullptr;  ///< Its own arc there, if they differ.
};

// The arc crosses the outline nowhere, but may touch it, so the first probe that is clear of it decides.
Sides sides_of(const Arc& arc, const ArcIndex& outline, const Vector2& tolerance) {
  Sides sides;
  for (const double fraction : {0.47, 0.21, 0.83}) {
    const double s = std::lerp(arc.from().s, arc.to().s, fraction);
    const Vector2 point = arc.point(s);
    const Arc* along = outline.near(point, tolerance);
    if (along == nullptr) {
      const bool inside = outline.encloses(point);
      return {inside, inside};
    }
    const bool same_way = dot(in_space(arc.normal(s)), in_space(along->normal_near(point))) > 0;
    sides = {same_way, !same_way, along};
  }
  return sides;
}

/// The arc of basic shape `owner` as a part of the whole shape's outline, if it is one.
std::optional<Arc> as_boundary(Arc arc, std::size_t owner, const std::vector<const Shape*>& basics,
                               const std::vector<ArcIndex>& indices, const Shape& shape,
                               const Vector2& tolerance) {
  std::unordered_map<const Shape*, Sides> sides{{basics[owner], {true, false}}};
  for (std::size_t other = 0; other < basics.size(); ++other) {
    if (other == owner) continue;
    const Sides found = sides[basics[other]] = sides_of(arc, indices[other], tolerance);
    if (found.left == found.right) continue;
    if (other < owner) return std::nullopt;
    arc.parts.insert(arc.parts.end(), found.along->parts.begin(), found.along->parts.end());
  }
  const bool left = shape.holds([&](const Shape& basic) { return sides.at(&basic).left; });
  const bool right = shape.holds([&](const Shape& basic) { return sides.at(&basic).right; });
  if (left == right) return std::nullopt;
  return left ? arc : arc.between(arc.to(), arc.from());
}

}  // namespace

Outline trimmed_outline(const Shape& shape, const Vector2& tolerance) {
  const std::vector<const Shape*> basics = basic_shapes(shape);
  std::vector<Cuts> cuts;
  cuts.reserve(basics.size());
  std::vector<ArcIndex> indices;
  for (const Shape* basic : basics) {
    cuts.emplace_back(basic->outline.size());
    indices.emplace_back(basics.size() > 1 ? basic->outline : std::span<const Arc>());
  }
  for (std::size_t a = 0; a < basics.size(); ++a)
    for (std::size_t b = a + 1; b < basics.size(); ++b)
      add_cuts(basics[a]->outline, basics[b]->outline, indices[b], tolerance, cuts[a], cuts[b]);

  Outline outline;
  for (std::size_t owner = 0; owner < basics.size(); ++owner)
    for (std::size_t i = 0; i < cuts[owner].size(); ++i)
      for (const Arc& piece : split(basics[owner]->outline[i], cuts[owner][i], tolerance))
        if (auto arc = as_boundary(piece, owner, basics, indices, shape, tolerance))
          outline.push_back(std::move(*arc));
  weld(outline, tolerance);
  join_runs(outline);
  return outline;
}

std::vector<Vector2> meeting_points(const Arc& a, const Arc& b, const Vector2& tolerance) {
  return Meeting(a, b, tolerance).points();
}

}  // namespace jetspan::detail
