#pragma once

#include <memory>

#include "core/geometry/facet.h"
#include "core/geometry/primitive.h"
#include "core/graph.h"

namespace jetspan::detail {

/// Facets that meet at a smaller angle than this, in radians, stand for a curve.
constexpr double sharp_angle = 0.3;

/// Where a surface of facets bends within a brick, for a rule whose axes come in a certain order.
struct Creases {
  std::vector<Vector3> stops;  ///< At which the first axis is divided.
  std::vector<Segment> lines;  ///< At which the second is, in each slice that meets them.
  bool is_rough = false;       ///< It also bends a little in many other places.
  bool is_complete = false;    ///< They include all places where it turns back.
};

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
  /// Nothing if it is smooth there. `order` has two or three axes. It is rough if to follow all of its bends
  /// would divide the rule into more than `most_pieces`.
  virtual std::optional<Creases> creases(const Brick& /*brick*/, std::span<const int> /*order*/,
                                         double /*most_pieces*/) const {
    return std::nullopt;
  }
  /// The names that select a point of it.
  virtual const PartNames& parts_at(const Vector3& /*point*/) const { return parts; }

  /// Tells apart the sides of a surface that may cross a brick several times, and may lie in its faces. The
  /// lowest bit changes at each crossing.
  using Sides = std::function<std::uint64_t(const Vector3&)>;
  /// Empty if `is_above` serves.
  virtual Sides sides_in(const Brick& /*brick*/) const { return {}; }

  Role role = Role::interface;
  unsigned axes = 0;    ///< One bit for each coordinate that it depends on.
  double rounding = 0;  ///< How far off its computed points may be.
  Brick bounds;
  PartNames parts;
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
