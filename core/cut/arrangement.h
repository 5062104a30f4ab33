#pragma once

#include <set>

#include "core/cut/materials.h"
#include "core/cut/sweep.h"
#include "core/geometry/box_tree.h"

namespace jetspan::detail {

struct Dividers;
struct Ridge;

/// Everything that divides the space of a problem of up to three coordinates: the domain's boundary, the
/// interfaces between materials, and the places where conditions change. Planes across an axis are meant to
/// become faces of patches, and all other surfaces to cut them. It keeps a copy of the model's domain, and no
/// reference to the model. Every method may be called from several threads at once.
class Arrangement {
 public:
  static constexpr int outside = -1;

  explicit Arrangement(const Model& model);

  int dimension() const { return domain_.dimension(); }
  const Brick& bounds() const { return bounds_; }
  const Materials& materials() const { return materials_; }
  /// Corners of a plane shape, or of a material that is straight along z.
  const std::vector<Corner>& corners() const { return corners_; }
  /// The edges of shells, along an axis, on which the solution may be singular.
  const std::vector<Brick>& ridges() const { return ridges_; }
  /// Where sources lie that are points or lines.
  const std::vector<Brick>& sources() const { return sources_; }
  /// Whether the faces in a plane may have conditions of their own, or end an unknown's region.
  bool may_join(const Plane& plane) const;
  bool is_periodic(int axis) const { return periodic_[axis]; }
  /// A step that is sure to cross a plane from a point that lies on it to rounding.
  double step(int axis) const { return steps_[axis]; }

  /// The zone of the materials at a point, or `outside`.
  int zone_at(const Vector3& point) const;
  /// `outside` for that zone.
  int material_of(int zone) const { return zone == outside ? outside : materials_.material_of(zone); }

  /// The surfaces that may cross a brick. Marks are among them only if `with_marks`, or with some boundary.
  std::vector<const Surface*> surfaces_in(const Brick& brick, bool with_marks = false) const;
  /// The planes through a brick that may matter in it, each once.
  std::vector<Plane> planes_in(const Brick& brick) const;
  /// Whether the boundary, a material or a condition does change on that plane within the brick.
  bool matters(const Plane& plane, const Brick& brick) const;

  /// Whether any of a plane may be boundary.
  bool may_bound(const Plane& plane) const;
  /// Whether a point of a plane is on the boundary, for the domain on the side opposite to `outward`.
  bool is_boundary(const Plane& plane, int outward, const Vector3& point) const;

  /// A place on the boundary: on a plane, or else on some surfaces that coincide.
  struct Site {
    std::optional<Plane> plane;
    std::vector<const Surface*> surfaces;
    bool operator==(const Site&) const = default;
  };
  /// Whether a point of a site is boundary only because conditions hold there.
  bool is_cut(const Site& site, const Vector3& point) const {
    return site.plane && !is_named(site, point, {});
  }
  /// A condition that changes this close to a face of a brick, as a share of the domain, changes on that
  /// face. People write `where x > 1e-9` for `where x > 0`.
  static constexpr double margin_share = 2e-6;
  bool has_margin(const Brick& brick) const;
  /// Those of the model's conditions, and after them of its meters, that may hold somewhere on a site within
  /// a brick.
  std::vector<int> candidates(const Site& site, const Brick& brick) const;
  /// Those of the candidates that hold at a point.
  std::vector<int> conditions_at(const Site& site, std::span<const int> candidates, const Vector3& point,
                                 const Vector3& normal) const;

 private:
  /// A flat face of a basic shape.
  struct Facet {
    Plane plane;
    Brick bounds;
    PartNames parts;
    /// Whether it has a point that is within its bounds. Empty for a stretch of an outline.
    std::function<bool(const Vector3&)> covers;
  };
  struct Place {
    Locus locus;
    std::optional<Formula> where;
  };

  void add_outline(std::span<const Arc> outline);
  void add_bodies(const Shape& shape);
  void add_dividers(Dividers dividers, Surface::Role role);
  /// Whether it is re-entrant, or the conditions change on it.
  bool is_singular(const Ridge& ridge) const;
  void add_level_surfaces(Graph& graph, std::span<const NodeId> switches, Surface::Role role);
  void add_plane(const Plane& plane);
  void add_break(const Plane& plane);
  bool coincide(const Plane& a, const Plane& b) const;
  bool covers(const Facet& facet, const Plane& plane, const Vector3& point) const;
  /// Whether a slit, or a cut that a condition holds on, passes through a point of a plane.
  bool is_blocked(const Plane& plane, const Vector3& point) const;
  bool has_boundary(const Brick& brick) const;
  double margin(int axis) const;
  /// If the point lies between two planes that are within the margin, the places just outside them.
  std::vector<Vector3> beyond_margins(const Site& site, const Vector3& point) const;
  bool is_named(const Site& site, const Vector3& point, std::span<const std::string> parts) const;
  /// The facets in a plane, to rounding.
  std::span<const Facet> facets_on(const Plane& plane) const;

  Domain domain_;
  Brick bounds_;
  Vector3 steps_{};
  std::array<bool, 3> periodic_{};
  Materials materials_;
  std::vector<std::unique_ptr<Surface>> surfaces_;  ///< Ascending by role.
  BoxTree surface_tree_;
  std::vector<Plane> seams_;    ///< Between parts of the boundary that lie in one plane.
  std::set<NodeId> functions_;  ///< That have a surface.
  std::vector<Facet> facets_;   ///< Ascending by plane,
  std::set<Plane> planes_;      ///< with those of the facets, the breaks and the cuts.
  std::set<Plane> breaks_;      ///< Those of `planes_` on which a formula or a condition may switch.
  std::vector<Place> places_;   ///< By condition.
  std::vector<int> cuts_;       ///< The conditions on a plane inside the bounds.
  std::vector<Corner> corners_;
  std::vector<Brick> sources_, ridges_;
  std::set<Plane> knots_;  ///< Those of `breaks_` that are a table's.
  bool has_joints_ = false;
  bool names_parts_ = false;
};

/// Visits a point of each region into which surfaces and `planes` divide a brick, which may be flat.
void visit_regions(const Brick& brick, std::span<const Surface* const> surfaces,
                   std::span<const Plane> planes, const std::function<void(const Vector3&)>& visit);

/// A rule on a flat brick that is accurate on each side of every surface that crosses it.
Points face_rule(const Arrangement& arrangement, const Brick& face, const RuleOrder& order, bool with_marks);

}  // namespace jetspan::detail
