#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/geometry/brick.h"
#include "core/shape.h"

namespace jetspan::detail {

/// A solid of three dimensions that is known by its surface, and need not be convex. Every method may be
/// called from several threads at once.
class Shell {
 public:
  /// All of the surface that the same names select.
  struct Face {
    PartNames parts;
    Brick bounds;
  };
  /// Some of a face that lies in a plane across an axis.
  struct Flat {
    Plane plane;
    Brick bounds;
    int face = 0;
  };
  /// Where a line passes through the surface.
  struct Hit {
    double position = 0;
    int face = 0;
    Vector3 normal{};  ///< A unit vector, to either side.
  };

  virtual ~Shell() = default;

  virtual bool holds(const Vector3& point) const = 0;
  /// Of the line through `point` along `axis`, in any order.
  virtual std::vector<Hit> hits(const Vector3& point, int axis) const = 0;
  /// A brick round the surface's part of `brick`, which may be flat. Nothing if it has none.
  virtual std::optional<Brick> reach(const Brick& brick) const = 0;
  /// Whether a point within the bounds of one of `flats` lies on it.
  virtual bool covers(const Flat& flat, const Vector3& point) const = 0;

  Intervals chords(const Vector3& point, int axis) const;
  /// A box round its part of `box` or, with `outside`, round the rest. What is within `tolerance` of the
  /// box's faces does not count.
  std::optional<Box> shrink(const Box& box, bool outside, double tolerance) const;

  Brick bounds;
  double volume = 0;
  int body_count = 1;
  std::vector<Face> faces;
  std::vector<Flat> flats;
};

}  // namespace jetspan::detail
