#pragma once

#include "solve/mesh/trefftz/parts.h"
#include "solve/mesh/trefftz/side.h"

namespace jetspan::detail::trefftz {

/// What holds at a point of a side: some conditions, or the continuity of two zones. Normals point out of
/// `zone`.
struct Contact {
  int zone = 0, beyond = Arrangement::outside;
  std::vector<int> conditions;
  auto operator<=>(const Contact&) const = default;
};

/// A point of a boundary or an interface.
struct BoundaryPoint : Spot {
  int contact = 0;
  std::array<int, 2> parts{};  ///< That the normal points out of, and into. The second is -1 on a boundary.

  bool touches(int part) const { return parts[0] == part || parts[1] == part; }
  Vector3 outward(int part) const { return parts[0] == part ? normal : -1 * normal; }
};

/// A rectangle of a side's parameters.
struct Panel {
  int side = 0;
  std::array<Interval, 2> range{{{0, 1}, {0, 1}}};
  std::array<double, 2> lengths{};
  std::vector<BoundaryPoint> probes;  ///< A few of its points. It may have none.

  double size() const { return std::max(lengths[0], lengths[1]); }
};

/// A point of a plane domain at which the solution on one part may be singular.
struct Vertex {
  int part = 0;
  Vector3 point{}, outward{};  ///< The direction halves the angle that the part leaves free,
  double half_angle = 0;       ///< and this is half of that.
};

/// Whether a condition is a single relation, and holds on no side.
inline bool is_isolated(const Model& model, const Condition& condition) {
  return condition.locus.kind == Locus::Kind::once || std::ssize(condition.locus.fixed) == model.dimension();
}

/// The boundaries and interfaces of a model, and the parts between them. Its methods throw Declined.
class Skeleton {
 public:
  /// The model must outlive this.
  explicit Skeleton(const Model& model);

  const Frame& frame() const { return frame_; }
  const Arrangement& arrangement() const { return *arrangement_; }
  const std::shared_ptr<const Parts>& parts() const { return parts_; }
  /// The part that reaches to infinity, or -1.
  int open_part() const { return open_part_; }
  bool is_in(int part, const Vector3& point) const;
  /// Of the points that probe a part's boundary.
  Brick bounds_of(int part) const;
  const Contact& contact(int index) const { return contacts_[index]; }
  const std::vector<Vertex>& vertices() const { return vertices_; }
  const std::vector<Panel>& first_panels() const { return panels_; }

  /// Appends a Gauss rule's points on a panel, without those that are on neither boundary nor interface.
  void add_points(const Panel& panel, std::array<int, 2> counts, std::vector<BoundaryPoint>& points);
  /// In two, at a share of its longer direction.
  std::array<Panel, 2> split(const Panel& panel, double share = 0.5);

 private:
  /// The zones behind a spot and before it.
  std::array<int, 2> zones_at(const Spot& spot) const;
  void find_parts();
  /// Turns the spot's normal if need be.
  std::optional<BoundaryPoint> classify(int side, Spot spot);
  void measure(Panel& panel);
  bool bends_sharply(const Panel& panel) const;
  void add_first_panels(Panel panel);
  void find_vertices();
  bool has_switch(const Contact& contact) const;

  const Model& model_;
  Frame frame_;
  std::shared_ptr<const Arrangement> arrangement_;
  double step_;  ///< Off a surface, to be on one side of it.
  std::vector<Side> sides_;
  std::vector<std::vector<int>> candidates_;  ///< By side: the conditions that may hold.
  /// In the plane, by side: its one contact, and the sign of its normal.
  std::vector<std::optional<BoundaryPoint>> kinds_;
  std::shared_ptr<const Parts> parts_;
  int open_part_ = -1;
  std::vector<Contact> contacts_;
  std::vector<Panel> panels_;
  std::vector<Vertex> vertices_;
};

}  // namespace jetspan::detail::trefftz
