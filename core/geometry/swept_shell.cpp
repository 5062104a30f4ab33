#include "core/geometry/swept_shell.h"

#include <fmt/format.h>

#include <map>
#include <numbers>
#include <numeric>

#include "core/geometry/bodies.h"
#include "core/geometry/primitive.h"
#include "core/geometry/root.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;

/// The zeros along an arc of a smooth function, which gives its value and its derivative from a point and a
/// velocity. It is sampled, and also where it turns between two samples.
template <class Function>
std::vector<Vector2> zeros_along(const Arc& arc, const Function& function) {
  const auto at = [&](double s) {
    const auto [x, y, dx, dy] = (*arc.path())(s);
    return function({x, y}, {dx, dy});
  };
  // Of the sign of the value, or of the derivative.
  const auto change = [&](double a, double at_a, double b, double at_b, int part) {
    return root_between([&](double s) { return at(s)[part]; }, a, at_a, b, at_b,
                        (part == 0 ? 1e-15 : 1e-9) * std::abs(b - a));
  };
  std::vector<Vector2> zeros;
  double last = arc.from().s;
  Vector2 before = at(last);
  const auto go_to = [&](double s, const Vector2& now) {
    if ((before[0] > 0) != (now[0] > 0)) zeros.push_back(arc.point(change(last, before[0], s, now[0], 0)));
    std::tie(last, before) = std::pair(s, now);
  };
  for (int k = 1, steps = arc.straight() ? 1 : 4; k <= steps; ++k) {
    const double s = std::lerp(arc.from().s, arc.to().s, 1.0 * k / steps);
    const Vector2 now = at(s);
    if (before[1] * now[1] < 0) {
      const double turn = change(last, before[1], s, now[1], 1);
      go_to(turn, at(turn));
    }
    go_to(s, now);
  }
  return zeros;
}

/// The other coordinate where an arc has this value of one. Of two arcs that follow each other, one has it.
std::optional<double> across(const Arc& arc, int axis, double value) {
  if (value < arc.lo(axis) || value >= arc.hi(axis)) return std::nullopt;
  return arc.where(axis, value).point[1 - axis];
}

/// The range of  slope . point  along an arc.
Interval range_along(const Arc& arc, const Vector2& slope) {
  const auto value = [&](const Vector2& point) { return slope[0] * point[0] + slope[1] * point[1]; };
  const auto [lo, hi] = std::minmax({value(arc.from().point), value(arc.to().point)});
  Interval range{lo, hi};
  if (arc.straight() || slope[0] * slope[1] == 0) return range;
  for (const Vector2& point : zeros_along(arc, [&](const Vector2& /*point*/, const Vector2& velocity) {
         return Vector2{value(velocity), 0};
       }))
    range = {std::min(range.lo, value(point)), std::max(range.hi, value(point))};
  return range;
}

}  // namespace

SweptShell::SweptShell(const std::string& name, const Shape& section, std::optional<Interval> heights,
                       const Affine& frame)
    : section_(planar_region(section)),
      heights_(heights),
      frame_(frame),
      to_local_(frame.inverse()),
      index_(section_->outline()) {
  const Box extent = outline_bounds(outline());
  if (!section_->bounds()) throw InputError("nothing is left of the plane shape");
  const double rounding = section_->tolerance(0);
  if (!heights && extent.lo[0] < -rounding)
    throw InputError(fmt::format(
        "the plane shape reaches to the radius {:.6g}; give only the half on one side of the axis",
        extent.lo[0]));
  volume = heights ? section_->volume() * heights->width() : 2 * pi * moment_of(outline(), 1);
  body_count = count_outer_loops(outline());

  std::map<PartNames, int> numbers;
  const auto face_of = [&](PartNames parts) {
    const auto [entry, is_new] = numbers.try_emplace(parts, faces.size());
    parts.insert(parts.begin(), name);
    if (is_new) faces.push_back({parts, Brick::nothing()});
    return entry->second;
  };
  for (const Arc& arc : outline()) {
    const bool is_on_axis = !heights && arc.hi(0) <= rounding;
    strips_.push_back(strip_of(arc, is_on_axis ? -1 : face_of(arc.parts)));
  }
  for (Face& face : faces) add_own_name(face.parts);
  for (int end = 0; end < 2 && heights; ++end) {
    const double level = end == 0 ? heights->lo : heights->hi;
    Strip cap{nullptr, level, face_of({name + (end == 0 ? ".from" : ".to")}), Brick::nothing()};
    for (const Arc& arc : outline())
      for (const int axis : all_axes) {
        const Interval range = range_along(arc, in_plane(frame.matrix[axis]));
        const double middle = frame(Vector3{0, 0, level})[axis];
        cap.bounds.lo[axis] = std::min(cap.bounds.lo[axis], middle + range.lo);
        cap.bounds.hi[axis] = std::max(cap.bounds.hi[axis], middle + range.hi);
      }
    strips_.push_back(cap);
  }
  bounds = Brick::nothing();
  for (Strip& strip : strips_) {
    if (strip.face < 0) continue;
    bounds.enclose(strip.bounds);
    faces[strip.face].bounds.enclose(strip.bounds);
    for (const int axis : all_axes)
      if (strip.bounds.flat(axis)) strip.plane = {axis, strip.bounds.lo[axis]};
    if (strip.plane) flats.push_back({*strip.plane, strip.bounds, strip.face});
  }
}

SweptShell::Strip SweptShell::strip_of(const Arc& arc, int face) const {
  Strip strip{&arc, 0, face};
  for (const int axis : all_axes) {
    const Vector3& row = frame_.matrix[axis];
    Interval range = range_along(arc, in_plane(row));
    if (heights_) {
      const auto [lo, hi] = std::minmax({row[2] * heights_->lo, row[2] * heights_->hi});
      range = {range.lo + lo, range.hi + hi};
    } else {
      const double sideways = std::hypot(row[0], row[1]);
      range = {range_along(arc, {-sideways, row[2]}).lo, range_along(arc, {sideways, row[2]}).hi};
    }
    strip.bounds.lo[axis] = range.lo + frame_.shift[axis];
    strip.bounds.hi[axis] = range.hi + frame_.shift[axis];
  }
  return strip;
}

Vector3 SweptShell::image(const Vector3& point) const {
  const Vector3 local = to_local_(point);
  return heights_ ? local : Vector3{std::sqrt(local[0] * local[0] + local[1] * local[1]), local[2], 0};
}

Brick SweptShell::image(const Brick& brick) const {
  const Brick local = brick.mapped(to_local_);
  if (heights_) return local;
  const auto least = [&](int axis) { return std::clamp(0.0, local.lo[axis], local.hi[axis]); };
  const auto most = [&](int axis) { return std::max(-local.lo[axis], local.hi[axis]); };
  return {{std::hypot(least(0), least(1)), local.lo[2], 0}, {std::hypot(most(0), most(1)), local.hi[2], 0}};
}

// The axis is inside a solid of revolution, although it is on the outline of its section.
bool SweptShell::section_holds(const Vector3& image, double slack) const {
  const double x = heights_ ? image[0] : std::max(image[0], 2 * section_->tolerance(0));
  return index_.encloses({x, image[1]}) ||
         (slack > 0 && index_.near({x, image[1]}, {slack, slack}) != nullptr);
}

bool SweptShell::holds(const Vector3& point) const {
  const Vector3 place = image(point);
  return (!heights_ || (heights_->lo <= place[2] && place[2] <= heights_->hi)) && section_holds(place);
}

Vector3 SweptShell::lifted(const Vector2& normal, const Vector3& point) const {
  if (heights_) return times(frame_.matrix, in_space(normal));
  const Vector3 local = moved(to_local_(point), 2, 0);
  const Vector3 outward = local == Vector3{} ? Vector3{1, 0, 0} : normalized(local);
  return times(frame_.matrix, moved(normal[0] * outward, 2, normal[1]));
}

Vector3 SweptShell::normal(const Strip& strip, const Vector3& point) const {
  if (strip.arc == nullptr) return times(frame_.matrix, {0, 0, 1});
  return lifted(strip.arc->normal_near(in_plane(image(point))), point);
}

void SweptShell::add_crossings(const Strip& strip, const Vector3& point, int axis,
                               std::vector<double>& places) const {
  // The line is  origin + t heading  in the shape's own coordinates.
  const double start = frame_.shift[axis];
  const Vector3 origin = to_local_(moved(point, axis, start)), &heading = frame_.matrix[axis];
  const auto add = [&](double t) {
    const double height = origin[2] + t * heading[2];
    if (!heights_ || (heights_->lo <= height && height <= heights_->hi)) places.push_back(start + t);
  };
  if (strip.arc == nullptr) {
    if (heading[2] == 0) return;
    const double t = (strip.level - origin[2]) / heading[2];
    if (section_holds(origin + t * heading)) places.push_back(start + t);
    return;
  }
  const Arc& arc = *strip.arc;
  const Vector2 from = in_plane(origin), along = in_plane(heading);
  const double speed = along[0] * along[0] + along[1] * along[1];
  const auto time_of = [&](const Vector2& at) { return dot(in_space(at - from), in_space(along)) / speed; };
  if (heights_) {
    if (speed == 0) return;
    if (along[0] * along[1] == 0) {
      const int fixed = along[0] == 0 ? 0 : 1;
      if (const auto other = across(arc, fixed, from[fixed]))
        add((*other - from[1 - fixed]) / along[1 - fixed]);
      return;
    }
    for (const Vector2& at : zeros_along(arc, [&](const Vector2&p, const Vector2&v) {
           return Vector2{wedge(along, p - from), wedge(along, v)};
         }))
      add(time_of(at));
  } else if (speed == 0) {
    if (const auto height = across(arc, 0, distance(from, {}))) add((*height - origin[2]) / heading[2]);
  } else if (heading[2] == 0) {
    const double radius = across(arc, 1, origin[2]).value_or(0), miss = std::abs(wedge(along, from));
    if (radius <= miss) return;
    for (const double side : {-1, 1}) add(time_of({}) + side * std::sqrt((radius - miss) * (radius + miss)));
  } else {
    for (const Vector2& at : zeros_along(arc, [&](const Vector2&p, const Vector2&v) {
           const Vector2 there = from + (p[1] - origin[2]) / heading[2] * along;
           return Vector2{there[0] * there[0] + there[1] * there[1] - p[0] * p[0],
                          dot(in_space(there), in_space(along)) * v[1] / heading[2] - p[0] * v[0]};
         }))
      add((at[1] - origin[2]) / heading[2]);
  }
}

std::vector<int> SweptShell::strips_near(const Brick& image) const {
  std::vector<int> found;
  for (const Arc* arc : index_.touching(image)) found.push_back(static_cast<int>(arc - outline().data()));
  for (std::size_t end = outline().size(); end < strips_.size(); ++end)
    found.push_back(static_cast<int>(end));
  std::erase_if(found, [&](int k) { return strips_[k].face < 0; });
  return found;
}

std::vector<Shell::Hit> SweptShell::hits(const Vector3& point, int axis) const {
  std::vector<Hit> found;
  std::vector<double> places;
  const Brick wider = bounds.widened(bounds.width(axis) / 64);
  for (const int k :
       strips_near(image(Brick{moved(point, axis, wider.lo[axis]), moved(point, axis, wider.hi[axis])}))) {
    places.clear();
    add_crossings(strips_[k], point, axis, places);
    for (const double position : places)
      found.push_back({strips_[k].plane ? strips_[k].plane->position : position, strips_[k].face,
                       normal(strips_[k], moved(point, axis, position))});
  }
  return found;
}

std::optional<Brick> SweptShell::reach(const Brick& brick) const {
  const Brick seen = image(brick);
  Brick hull = Brick::nothing();
  for (const int k : strips_near(seen)) {
    const Strip& strip = strips_[k];
    if (strip.bounds.touches(brick) &&
        (strip.arc != nullptr ? strip.arc->passes(seen)
                              : seen.lo[2] <= strip.level && strip.level <= seen.hi[2]))
      hull.enclose(strip.bounds.shared_with(brick));
  }
  return hull == Brick::nothing() ? std::nullopt : std::optional(hull);
}

bool SweptShell::covers(const Flat& flat, const Vector3& point) const {
  const Vector3 place = image(point);
  const double slack = 4 * std::max({bounds.rounding(0), bounds.rounding(1), bounds.rounding(2)});
  return std::ranges::any_of(strips_near(Brick{place, place}.widened(slack)), [&](int k) {
    const Strip& strip = strips_[k];
    if (strip.face != flat.face || strip.plane != flat.plane) return false;
    return strip.arc == nullptr
               ? section_holds(place, slack)
               : !heights_ || (heights_->lo - slack <= place[2] && place[2] <= heights_->hi + slack);
  });
}

// A turn about its own axis goes into an extrusion's section, and does nothing to a solid of revolution.
ShapePtr swept_shape(std::string name, ShapePtr section, std::optional<Interval> heights, Affine frame) {
  if (heights) require_finite(std::array{heights->lo, heights->hi}, "z");
  if (heights && !(heights->lo < heights->hi))
    throw InputError(
        fmt::format("z runs from {} to {}; the first must be below the second", heights->lo, heights->hi));
  for (const int axis : all_axes) {
    if (std::abs(frame.matrix[axis][2]) != 1 || frame.keeps_axes()) continue;
    Affine upright = Affine::scaling({0, 0, 0});
    upright.shift = frame.shift;
    upright.matrix[axis][2] = upright.matrix[(axis + 1) % 3][0] = frame.matrix[axis][2];
    upright.matrix[(axis + 2) % 3][1] = 1;
    if (heights) section = mapped_shape(*section, {upright.inverse().after(frame).matrix});
    frame = upright;
  }
  auto shell = std::make_unique<SweptShell>(name, *section, heights, frame);
  return basic_shape(std::move(name), std::move(shell));
}

}  // namespace jetspan::detail
