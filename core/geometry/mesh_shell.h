#pragma once

#include <memory>

#include "core/geometry/box_tree.h"
#include "core/geometry/shell.h"
#include "core/geometry/triangle_mesh.h"

namespace jetspan::detail {

/// The solid inside a triangle mesh, where a map has put it.
class MeshShell final : public Shell {
 public:
  MeshShell(const std::string& name, std::shared_ptr<const TriangleMesh> mesh, const Affine& map);

  bool holds(const Vector3& point) const override;
  std::vector<Hit> hits(const Vector3& point, int axis) const override;
  std::optional<Brick> reach(const Brick& brick) const override;
  bool covers(const Flat& flat, const Vector3& point) const override;

  const TriangleMesh& mesh() const { return *mesh_; }
  Facet facet(int k) const { return facet_of(vertices_, mesh_->list().triangles[k]); }
  /// Outward, and zero if the facet has no area.
  const Vector3& normal(int facet) const { return normals_[facet]; }
  /// Of a point above a facet's plane.
  double height(int facet, const Vector3& point) const {
    return dot(normals_[facet], point - vertices_[mesh_->list().triangles[facet].vertices[0]]);
  }
  int face_of(int facet) const { return faces_of_groups_[mesh_->list().triangles[facet].group]; }
  /// Whether some facet lies across no axis.
  bool slopes() const { return trees_[sloping].size() > 0; }
  int nearest(const Vector3& point) const;

  /// As `BoxTree::search`, over the facets.
  template <class Test, class Visit>
  bool search(const Test& test, const Visit& visit) const {
    return std::ranges::any_of(trees_, [&](const BoxTree& tree) { return tree.search(test, visit); });
  }
  /// Visits each facet that a stretch of a line along an axis passes through, with the position.
  template <class Visit>
  void visit_crossings(const Vector3& point, int axis, Interval range, const Visit& visit) const {
    for (const int tree : {axis, sloping})
      trees_[tree].visit({moved(point, axis, range.lo), moved(point, axis, range.hi)}, [&](int k) {
        if (const auto at = facet(k).crossing(point, axis); at && range.lo <= *at && *at <= range.hi)
          visit(k, *at);
      });
  }

 private:
  static constexpr int sloping = 3;

  void level_walls();
  void find_faces(const std::string& name);
  void find_flats(const std::vector<int>& kinds);

  std::shared_ptr<const TriangleMesh> mesh_;
  std::vector<Vector3> vertices_, normals_;
  std::vector<int> faces_of_groups_;
  /// Of the facets across each axis, and of the sloping ones. Plane faces are often fans of long slivers,
  /// whose boxes overlap, and most questions need not read them.
  std::array<BoxTree, 4> trees_;
  int ray_axis_ = 0;
};

}  // namespace jetspan::detail
