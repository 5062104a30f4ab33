#pragma once

#include <memory>

#include "core/cut/brick.h"
#include "core/graph.h"

namespace jetspan::detail {

/// A curved or slanted surface (a curve, in the plane) that may cut a patch. It divides any brick that it
/// crosses, and that has no knot of it, into an upper and a lower side.
class Surface {
 public:
  enum class Role {
    outline,    ///< A stretch of a plane shape's boundary. With the domain on both sides it is a slit.
    skin,       ///< Of a basic solid. Only some of it bounds the domain.
    interface,  ///< A test in the equations switches on it.
    mark,       ///< A test in a condition does.
  };

  virtual ~Surface() = default;

  /// False only if it certainly stays out of the brick's interior.
  virtual bool may_cross(const Brick& brick) const = 0;
  /// Appends the places in `range` where it crosses the line through `point` along `axis`.
  virtual void add_crossings(const Vector3& point, int axis, Interval range,
                             std::vector<double>& places) const = 0;
  virtual bool is_above(const Vector3& point) const = 0;
  /// The unit normal, to either side, at a point on it or near it.
  virtual Vector3 normal(const Vector3& point) const = 0;
  /// Where a brick must be divided for the surface to be a graph over one of its faces.
  virtual std::optional<Plane> knot(const Brick& brick) const = 0;
  /// Whether every line along an axis crosses it at most once within the brick.
  virtual bool is_monotone(const Brick& brick) const = 0;
  /// Null unless it is one.
  virtual const Quadric* quadric() const { return nullptr; }

  Role role = Role::interface;
  unsigned axes = 0;    ///< One bit for each coordinate that it depends on.
  double rounding = 0;  ///< How far off its computed points may be.
  Brick bounds;
  std::vector<std::string> parts;  ///< The names that select it.
  /// The centre or axis of a round surface, and its least radius. Otherwise the radius is 0.
  Brick core;
  double radius = 0;
};

/// In each, `bounds` holds all of the surface that matters.
std::unique_ptr<Surface> quadric_surface(const Quadric& quadric, const Brick& bounds);
/// Along z it is straight. It keeps a reference to the arc.
std::unique_ptr<Surface> arc_surface(const Arc& arc, const Brick& bounds);
/// The zeros of a formula: a quadric if the formula is one.
std::unique_ptr<Surface> level_surface(Graph& graph, NodeId function, const Brick& bounds);

}  // namespace jetspan::detail
