#include "core/domain.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/geometry/primitive.h"
#include "core/geometry/region.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

// A point of the boundary that was computed, or written with a dozen digits, is still on it.
constexpr double membership_slack = 1e-12;

}  // namespace

Domain::Domain(ShapePtr shape, std::vector<Range> ranges)
    : shape_(std::move(shape)), ranges_(std::move(ranges)) {
  if (shape_) {
    region_ = detail::shape_dimension(*shape_) == 2 ? planar_region(*shape_) : solid_region(*shape_);
    const auto bounds = region_->bounds();
    if (!bounds)
      throw InputError(
          "the domain is empty: nothing is left of its shapes. In a difference a - b, a is the body and "
          "b is what is cut out of it");
    bounds_ = *bounds;
  }
  for (const Range& range : ranges_) {
    bounds_.lo.push_back(range.interval.lo);
    bounds_.hi.push_back(range.interval.hi);
  }
  for (int axis = 0; axis < dimension(); ++axis)
    slack_.push_back(membership_slack * bounds_.width(axis) +
                     2 * (axis < shape_dimension() ? region_->tolerance(axis)
                                                   : geometric_rounding * magnitude(bounds_, axis)));
  for (const Shape* basic : shape_ ? basic_shapes(*shape_) : std::vector<const Shape*>())
    if (basic->name == window_name) is_open_ = region_->contains(basic->bounds.lo, slack_);
}

bool Domain::within_bounds(std::span<const double> point, int skipped_axis) const {
  for (int axis = 0; axis < dimension(); ++axis)
    if (axis != skipped_axis &&
        !(bounds_.lo[axis] - slack_[axis] <= point[axis] && point[axis] <= bounds_.hi[axis] + slack_[axis]))
      return false;
  return true;
}

bool Domain::contains(std::span<const double> point) const {
  if (!within_bounds(point, -1)) return is_open_;
  return !region_ || region_->contains(point.first(shape_dimension()), slack_);
}

std::vector<Interval> Domain::chords(std::span<const double> point, int axis) const {
  if (!within_bounds(point, axis)) return {};
  if (axis < shape_dimension()) return region_->chords(point.first(shape_dimension()), axis);
  if (region_ && !region_->contains(point.first(shape_dimension()), slack_)) return {};
  return {{bounds_.lo[axis], bounds_.hi[axis]}};
}

double Domain::tolerance(int axis, double position) const {
  return axis < shape_dimension() ? region_->tolerance(axis) : geometric_rounding / 8 * std::abs(position);
}

std::optional<Box> Domain::clip(const Box& box) const {
  Box clipped = box;
  for (int axis = 0; axis < dimension(); ++axis) {
    if (box.flat(axis)) {
      const double position = box.lo[axis];
      if (!(bounds_.lo[axis] - slack_[axis] <= position && position <= bounds_.hi[axis] + slack_[axis]))
        return std::nullopt;
      continue;
    }
    clipped.lo[axis] = std::max(box.lo[axis], bounds_.lo[axis]);
    clipped.hi[axis] = std::min(box.hi[axis], bounds_.hi[axis]);
    if (!(clipped.width(axis) > tolerance(axis, clipped.hi[axis]))) return std::nullopt;
  }
  return clipped;
}

std::optional<Overlap> Domain::overlap(const Box& box) const {
  const auto clipped = clip(box);
  if (!clipped) return std::nullopt;
  Overlap shared{*clipped};
  if (!region_) return shared;
  const Box section = sub_box(*clipped, 0, shape_dimension());
  if (section.lo == section.hi)
    return region_->contains(section.lo, slack_) ? std::optional(shared) : std::nullopt;
  const auto inner = region_->overlap(section);
  if (!inner) return std::nullopt;
  // A face stays where it is unless it moves by more than rounding, so that neighbours still meet exactly.
  for (int axis = 0; axis < shape_dimension(); ++axis) {
    if (inner->box.lo[axis] > section.lo[axis] + region_->tolerance(axis))
      shared.box.lo[axis] = inner->box.lo[axis];
    if (inner->box.hi[axis] < section.hi[axis] - region_->tolerance(axis))
      shared.box.hi[axis] = inner->box.hi[axis];
  }
  shared.cut = inner->cut;
  return shared;
}

std::vector<double> Domain::corners(int axis) const {
  if (axis >= shape_dimension()) return {};
  std::vector<double> places = region_->corners(axis);
  std::erase_if(places, [&](double place) {
    return place <= bounds_.lo[axis] + slack_[axis] || place >= bounds_.hi[axis] - slack_[axis];
  });
  std::sort(places.begin(), places.end());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

std::vector<PartNames> Domain::faces() const {
  std::vector<PartNames> found;
  std::set<PartNames> known;
  const auto add = [&](const PartNames& parts) {
    if (!parts[0].empty() && parts[0] != window_name && known.insert(parts).second) found.push_back(parts);
  };
  for (const Shape* basic : shape_ ? basic_shapes(*shape_) : std::vector<const Shape*>()) {
    const auto add_own = [&](const std::string& own) {
      add(own.empty() ? PartNames{basic->name} : PartNames{basic->name, own});
    };
    for (const Arc& arc : basic->outline) add(arc.parts);
    if (basic->shell)
      for (const Shell::Face& face : basic->shell->faces) add(face.parts);
    if (!basic->body) continue;
    for (const std::string& surface : basic->body->surfaces) add_own(surface);
    for (const Wall& wall : basic->body->walls) add_own(wall.part);
  }
  return found;
}

std::vector<std::string> Domain::part_names() const {
  std::vector<std::string> names;
  std::set<std::string> known;
  for (const PartNames& parts : faces())
    for (const std::string& name : parts)
      if (!name.starts_with('(') && known.insert(name).second) names.push_back(name);
  return names;
}

}  // namespace jetspan::detail
