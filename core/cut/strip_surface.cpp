// What an arc sweeps out as it is extruded or revolved.

#include <map>
#include <numbers>

#include "core/cut/quadric_zeros.h"
#include "core/cut/shell_surfaces.h"

namespace jetspan::detail {
namespace {

using Strip = SweptShell::Strip;

class StripSurface : public Surface {
 public:
  StripSurface(const SweptShell& shell, const Strip& strip) : shell_(shell), strip_(strip) {
    axes = 7;
    bounds = core = strip.bounds;
    parts = shell.faces[strip.face].parts;
    const Brick local = shell.bounds.mapped(shell.to_local());
    for (const int axis : all_axes)
      rounding = std::max({rounding, bounds.rounding(axis), local.rounding(axis)});
  }

 protected:
  const SweptShell& shell_;
  const Strip& strip_;
};

/// One whose own axes lie along those of space. The arc answers all questions, at their image in the section.
class UprightStrip : public StripSurface {
 public:
  UprightStrip(const SweptShell& shell, const Strip& strip)
      : StripSurface(shell, strip), arc_(arc_surface(*strip.arc, shell.image(strip.bounds))) {
    arc_->rounding = rounding;
    for (const int axis : all_axes) own_axes_[axis] = steepest_axis(shell.frame().matrix[axis]);
  }

  bool is_above(const Vector3& point) const override { return arc_->is_above(shell_.image(point)); }
  Vector3 normal(const Vector3& point) const override {
    return shell_.lifted(in_plane(arc_->normal(shell_.image(point))), point);
  }

 protected:
  /// A plane across one of its own axes, as one of space.
  Plane in_space(const Plane& own) const {
    const int axis = steepest_axis(shell_.to_local().matrix[own.axis]);
    return {axis, shell_.frame()(moved({}, own.axis, own.position))[axis]};
  }
  void add_place(int axis, double own_position, Interval range, std::vector<double>& places) const {
    const double place = in_space({own_axes_[axis], own_position}).position;
    if (range.lo <= place && place <= range.hi) places.push_back(place);
  }
  /// A line crosses an arc at most once.
  std::optional<double> crossing(const Vector3& image, int axis) const {
    thread_local std::vector<double> found;
    found.clear();
    arc_->add_crossings(image, axis, {-INFINITY, INFINITY}, found);
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  std::unique_ptr<Surface> arc_;
  std::array<int, 3> own_axes_{};  ///< For each axis of space.
};

class ExtrudedStrip final : public UprightStrip {
 public:
  ExtrudedStrip(const SweptShell& shell, const Strip& strip)
      : UprightStrip(shell, strip), along_(in_space({2, 0}).axis) {
    axes &= ~(1U << along_);
    core = arc_->core.mapped(shell.frame());
    radius = arc_->radius;
  }

  bool may_cross(const Brick& brick) const override {
    return (brick.flat(along_) || brick.shared_with(bounds).width(along_) > rounding) &&
           arc_->may_cross(shell_.image(brick));
  }

  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    if (const auto place = crossing(shell_.image(point), own_axes_[axis]))
      add_place(axis, *place, range, places);
  }

  std::optional<Plane> knot(const Brick& brick) const override {
    const std::optional<Plane> own = arc_->knot(shell_.image(brick));
    return own ? std::optional(in_space(*own)) : std::nullopt;
  }

  bool is_monotone(const Brick& /*brick*/) const override { return true; }

  std::optional<Creases> creases(const Brick& brick, std::span<const int> order,
                                 double most_pieces) const override {
    if (strip_.arc->joints().empty()) return std::nullopt;
    std::vector<int> own;
    for (const int axis : order) own.push_back(own_axes_[axis]);
    std::optional<Creases> found = arc_->creases(shell_.image(brick), own, most_pieces);
    if (!found) return found;
    for (Vector3& stop : found->stops) stop = shell_.frame()(stop);
    for (Segment& line : found->lines) line = {shell_.frame()(line[0]), shell_.frame()(line[1])};
    return found;
  }

 private:
  int along_;
};

class RevolvedStrip final : public UprightStrip {
 public:
  RevolvedStrip(const SweptShell& shell, const Strip& strip) : UprightStrip(shell, strip) {
    core = core.section(in_space({0, 0})).section(in_space({1, 0}));
    radius = strip.arc->hi(0);
  }

  bool may_cross(const Brick& brick) const override { return arc_->may_cross(shell_.image(brick)); }

  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    const int own = own_axes_[axis];
    const std::optional<double> place = crossing(shell_.image(point), own == 2 ? 1 : 0);
    if (!place) return;
    if (own == 2) return add_place(axis, *place, range, places);
    const double miss = std::abs(shell_.to_local()(point)[1 - own]);
    if (*place <= miss + rounding) return;
    for (const double side : {-1, 1})
      add_place(axis, side * std::sqrt((*place - miss) * (*place + miss)), range, places);
  }

  std::optional<Plane> knot(const Brick& brick) const override {
    if (const auto middle = through_axis(brick)) return middle;
    const Brick image = shell_.image(brick);
    std::vector<Vector2> ends{strip_.arc->from().point, strip_.arc->to().point};
    if (const std::span<const Vector2> joints = strip_.arc->joints_in(image, rounding);
        joints.size() <= few_joints)
      ends.insert(ends.end(), joints.begin(), joints.end());
    for (const Vector2& end : ends)
      if (image.is_divided_by({0, end[0]}, rounding) && image.is_divided_by({1, end[1]}, 2 * rounding))
        return in_space({2, end[1]});
    return std::nullopt;
  }

  bool is_monotone(const Brick& brick) const override { return !through_axis(brick); }

  std::optional<Creases> creases(const Brick& brick, std::span<const int> /*order*/,
                                 double /*most_pieces*/) const override {
    if (strip_.arc->joints_in(shell_.image(brick), 2 * rounding).empty()) return std::nullopt;
    return Creases{.is_rough = true};
  }

 private:
  /// A brick is divided at so many joints of a run.
  static constexpr std::size_t few_joints = 6;

  std::optional<Plane> through_axis(const Brick& brick) const {
    for (const int own : {0, 1})
      if (brick.is_divided_by(in_space({own, 0}), rounding)) return in_space({own, 0});
    return std::nullopt;
  }
};

/// No planes across the axes part a slanted one from its neighbours. So it is just its own strip, and its
/// sides are those of the whole solid.
class SlantedStrip final : public StripSurface {
 public:
  SlantedStrip(const SweptShell& shell, const Strip& strip)
      : StripSurface(shell, strip), step_(2 * rounding) {
    rounding *= 2;
    for (const Shell::Flat& flat : shell.flats) {
      const auto [axis, position] = flat.plane;
      if (position == bounds.lo[axis]) clear_.lo[axis] = position + step_;
      if (position == bounds.hi[axis]) clear_.hi[axis] = position - step_;
    }
  }

  bool may_cross(const Brick& brick) const override {
    const Brick image = shell_.image(brick.shared_with(bounds.widened(rounding))).widened(rounding);
    return brick.free_axes() != 0 && brick.touches(bounds, rounding) &&
           (strip_.arc != nullptr ? strip_.arc->passes(image) : image.is_divided_by({2, strip_.level}, 0));
  }

  // A line in a flat face at which the strip ends is taken just inside it.
  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    if (!bounds.contains(moved(point, axis, bounds.lo[axis]), rounding)) return;
    const auto first = std::ssize(places);
    shell_.add_crossings(strip_, clear_.nearest(point), axis, places);
    places.erase(std::remove_if(places.begin() + first, places.end(),
                                [&](double place) { return place < range.lo || place > range.hi; }),
                 places.end());
  }

  bool is_above(const Vector3& point) const override { return !shell_.holds(point); }
  Vector3 normal(const Vector3& point) const override { return shell_.normal(strip_, point); }
  std::optional<Plane> knot(const Brick& /*brick*/) const override { return std::nullopt; }
  bool is_monotone(const Brick& /*brick*/) const override { return false; }

  // Its events take a search, and a fit between them would take many. A fixed rule is checked by another
  // instead.
  std::optional<Creases> creases(const Brick& /*brick*/, std::span<const int> /*order*/,
                                 double /*most_pieces*/) const override {
    return Creases{.is_rough = true};
  }

  Sides sides_in(const Brick& brick) const override {
    return [this, inner = brick.widened(-step_)](const Vector3& point) {
      return is_above(inner.nearest(point)) ? 1 : 0;
    };
  }

 private:
  double step_;
  Brick clear_ = bounds.widened(rounding);  ///< Of such faces.
};

std::unique_ptr<Surface> skin_of(const SweptShell& shell, const Strip& strip, const Quadric& quadric) {
  std::unique_ptr<Surface> surface = quadric_surface(quadric, strip.bounds);
  surface->parts = shell.faces[strip.face].parts;
  return surface;
}

Quadric plane_of(const SweptShell& shell, const Vector3& through, const Vector3& normal) {
  return {.origin = shell.frame()(through), .slope = times(shell.frame().matrix, normal)};
}

/// If the strip is of a plane or a round cylinder.
std::optional<Quadric> quadric_of(const SweptShell& shell, const Strip& strip) {
  if (strip.arc == nullptr) return plane_of(shell, {0, 0, strip.level}, {0, 0, 1});
  const Arc& arc = *strip.arc;
  if (shell.is_revolved()) {
    if (arc.flat(1)) return plane_of(shell, {0, 0, arc.lo(1)}, {0, 0, 1});
    return arc.flat(0) ? std::optional(tube_of(shell, {{}, arc.lo(0)})) : std::nullopt;
  }
  if (arc.straight()) return plane_of(shell, in_space(arc.from().point), in_space(arc.normal(arc.from().s)));
  const std::optional<Circle> circle = circle_of(arc);
  return circle ? std::optional(tube_of(shell, *circle)) : std::nullopt;
}

/// The events of quadrics need no search, which makes their rules many times cheaper. Nothing unless every
/// strip is of one, and those of the same one have the same names.
std::optional<std::vector<std::unique_ptr<Surface>>> as_quadrics(const SweptShell& shell) {
  constexpr std::size_t most_strips = 1000;
  if (shell.strips().size() > most_strips) return std::nullopt;
  std::map<std::size_t, std::vector<const Strip*>> arcs;  // By surface.
  std::vector<std::unique_ptr<Surface>> surfaces;
  for (const Strip& strip : shell.strips()) {
    if (strip.face < 0 || strip.plane) continue;
    const std::optional<Quadric> quadric = quadric_of(shell, strip);
    if (!quadric) return std::nullopt;
    std::unique_ptr<Surface> own = skin_of(shell, strip, *quadric);
    const auto same = std::ranges::find_if(surfaces, [&](const std::unique_ptr<Surface>& other) {
      for (unsigned corner = 0; corner < 8; ++corner) {
        const Vector3 point = shell.bounds.corner(corner);
        const double a = value_of(*quadric, point), b = value_of(*other->quadric(), point);
        const double miss = is_linear(*quadric) ? std::abs(a) - std::abs(b) : a - b;
        if (std::abs(miss) > 4 * (own->rounding + other->rounding) * length(gradient_of(*quadric, point)))
          return false;
      }
      return true;
    });
    const std::size_t place = same - surfaces.begin();
    if (same == surfaces.end())
      surfaces.push_back(std::move(own));
    else if ((*same)->parts == own->parts)
      (*same)->bounds.enclose(own->bounds);
    else
      return std::nullopt;
    if (shell.is_revolved() || is_linear(*quadric)) continue;
    arcs[place].push_back(&strip);
  }
  // What lies between an arc and its tangents is on the same side of all quadrics as the rest of the solid,
  // but for the chord's.
  for (const auto& [tube, strips] : arcs) {
    double angle = 0;
    for (const Strip* strip : strips) angle += std::abs(strip->arc->to().s - strip->arc->from().s);
    for (const Strip* strip : strips) {
      if (angle > (2 - 1e-9) * std::numbers::pi) break;
      const Vector2 &from = strip->arc->from().point, chord = strip->arc->to().point - from;
      surfaces.push_back(quadric_surface(
          plane_of(shell, in_space(from), normalized({chord[1], -chord[0], 0})), surfaces[tube]->bounds));
    }
  }
  return surfaces;
}

}  // namespace

Quadric tube_of(const SweptShell& shell, const Circle& circle) {
  Quadric tube{.origin = shell.frame()(in_space(circle.center)), .level = -circle.radius * circle.radius};
  const Vector3& along = shell.to_local().matrix[2];
  for (const int axis : all_axes) tube.matrix[axis] = moved({}, axis, 1) - along[axis] * along;
  return tube;
}

std::vector<std::unique_ptr<Surface>> strip_surfaces(const SweptShell& shell) {
  const bool is_upright = shell.frame().keeps_axes();
  if (auto quadrics = is_upright ? std::nullopt : as_quadrics(shell)) return std::move(*quadrics);
  std::vector<std::unique_ptr<Surface>> surfaces;
  for (const Strip& strip : shell.strips()) {
    if (strip.face < 0 || strip.plane) continue;
    if (!is_upright)
      surfaces.push_back(std::make_unique<SlantedStrip>(shell, strip));
    else if (!shell.is_revolved())
      surfaces.push_back(std::make_unique<ExtrudedStrip>(shell, strip));
    else if (strip.arc->flat(0))
      surfaces.push_back(skin_of(shell, strip, tube_of(shell, {{}, strip.arc->lo(0)})));
    else
      surfaces.push_back(std::make_unique<RevolvedStrip>(shell, strip));
  }
  return surfaces;
}

}  // namespace jetspan::detail
