#pragma once

#include <string>
#include <vector>

#include "core/geometry/facet.h"
#include "core/shape.h"

namespace jetspan::detail {

/// Facets as a file lists them: in any order, turned either way, and with vertices shared or not.
struct FacetList {
  struct Triangle {
    std::array<int, 3> vertices{};
    int group = 0;
  };
  std::vector<Vector3> vertices;
  std::vector<Triangle> triangles;
  std::vector<std::string> groups{""};  ///< The names of each, if it has any, with blanks between them.
};

inline Facet facet_of(const std::vector<Vector3>& vertices, const FacetList::Triangle& triangle) {
  const auto [a, b, c] = triangle.vertices;
  return {{vertices[a], vertices[b], vertices[c]}};
}

/// A closed surface, each facet of which runs anticlockwise as seen from outside.
class TriangleMesh {
 public:
  static constexpr int none = -1;

  /// Joins the facets, drops those that have collapsed or repeat another, and turns the others outwards.
  /// Throws InputError, with the position, if the surface is open or passes through itself.
  explicit TriangleMesh(FacetList list);

  const FacetList& list() const { return list_; }
  int size() const { return static_cast<int>(list_.triangles.size()); }
  /// The facet beyond a side, or `none` where more than two meet.
  int neighbour(int facet, int side) const { return neighbours_[facet][side]; }
  int body_count() const { return body_count_; }
  int cavity_count() const { return cavity_count_; }

 private:
  Facet facet(int k) const;
  /// Returns the sides that an odd number of facets share.
  std::vector<std::array<int, 2>> find_neighbours();
  void close(double reach);
  void turn(int facet);
  /// The facets that hang together with one, which it turns to agree with it.
  std::vector<int> spread_from(int first, std::vector<bool>& seen);
  void refuse_crossings(double margin) const;
  /// Returns the facets that have the solid on both sides, as where two bodies share a face.
  std::vector<int> orient(double margin);

  FacetList list_;
  std::vector<std::array<int, 3>> neighbours_;
  int body_count_ = 0, cavity_count_ = 0;
};

}  // namespace jetspan::detail
