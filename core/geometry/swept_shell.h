#pragma once

#include "core/geometry/arc_index.h"
#include "core/geometry/region.h"
#include "core/geometry/shell.h"

namespace jetspan::detail {

/// A plane shape, its *section*, that is extruded along its own z axis or revolved about it. Its surface is
/// made of *strips*: one for each arc of the section's outline, and then an extrusion's two ends.
class SweptShell final : public Shell {
 public:
  struct Strip {
    const Arc* arc = nullptr;  ///< Null for an end.
    double level = 0;          ///< Of an end.
    int face = 0;
    Brick bounds;
    std::optional<Plane> plane;  ///< That it lies in, if one across an axis.
  };

  /// Without `heights` it is revolved. `frame` keeps lengths, and takes its own coordinates to those of
  /// space.
  SweptShell(const std::string& name, const Shape& section, std::optional<Interval> heights,
             const Affine& frame);

  bool holds(const Vector3& point) const override;
  std::vector<Hit> hits(const Vector3& point, int axis) const override;
  std::optional<Brick> reach(const Brick& brick) const override;
  bool covers(const Flat& flat, const Vector3& point) const override;

  bool is_revolved() const { return !heights_; }
  const Affine& frame() const { return frame_; }
  const Affine& to_local() const { return to_local_; }
  std::span<const Arc> outline() const { return section_->outline(); }
  const std::vector<Strip>& strips() const { return strips_; }

  /// Where a point, or all of a brick, falls in the section. The third coordinate is an extrusion's height.
  Vector3 image(const Vector3& point) const;
  Brick image(const Brick& brick) const;
  /// A normal of the section, as one of space at a point.
  Vector3 lifted(const Vector2& normal, const Vector3& point) const;
  /// At a point on a strip or near it.
  Vector3 normal(const Strip& strip, const Vector3& point) const;
  /// Appends the places where the line through `point` along `axis` crosses a strip.
  void add_crossings(const Strip& strip, const Vector3& point, int axis, std::vector<double>& places) const;

 private:
  Strip strip_of(const Arc& arc, int face) const;
  bool section_holds(const Vector3& image, double slack = 0) const;
  /// The strips whose arcs are near a brick's image, and the ends.
  std::vector<int> strips_near(const Brick& image) const;

  std::unique_ptr<Region> section_;
  std::optional<Interval> heights_;
  Affine frame_, to_local_;
  std::vector<Strip> strips_;
  ArcIndex index_;
};

}  // namespace jetspan::detail
