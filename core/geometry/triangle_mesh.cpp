#include "core/geometry/triangle_mesh.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "core/geometry/box_tree.h"
#include "core/geometry/clusters.h"
#include "core/geometry/primitive.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

using Triangle = FacetList::Triangle;

/// The vertices on a crack may miss each other by this share of the size, and facets may overlap by as much.
constexpr double crack_share = 1e-5;
/// Of several bodies, so many facets of each are asked whether they lie within another.
constexpr std::size_t overlap_probes = 64;

std::string text_of(const Vector3& point) { return fmt::format("({:.7g})", fmt::join(point, ", ")); }

[[noreturn]] void refuse_crossing(const Vector3& place) {
  throw InputError(fmt::format(
      "the surface passes through itself near {}; unite its bodies, or give each a file of its own",
      text_of(place)));
}

BoxTree tree_of(const std::vector<Vector3>& vertices, const std::vector<Triangle>& triangles) {
  std::vector<BoxTree::Item> items;
  items.reserve(triangles.size());
  for (const Triangle& triangle : triangles)
    items.push_back({facet_of(vertices, triangle).bounds(), static_cast<int>(items.size())});
  return BoxTree(std::move(items));
}

/// Turns the commonest normals onto the axes. The boxes of a slanted fan of slivers would all overlap.
Affine frame_of_faces(const FacetList& list) {
  constexpr std::size_t samples = 300;
  std::vector<Vector3> normals;
  for (std::size_t k = 0; k < list.triangles.size(); k += 1 + list.triangles.size() / samples)
    normals.push_back(normalized(facet_of(list.vertices, list.triangles[k]).area()));
  const auto commonest = [](const std::vector<Vector3>& all) {
    return std::ranges::max(all, {}, [&](const Vector3& own) {
      return std::ranges::count_if(
          all, [&](const Vector3& other) { return std::abs(dot(own, other)) > 1 - 1e-5; });
    });
  };
  const Vector3 first = commonest(normals);
  std::erase_if(normals,
                [&](const Vector3& own) { return std::abs(dot(own, first)) > 0.01 || own == Vector3{}; });
  if (first == Vector3{}) return {};
  const Vector3 second = normalized(
      cross(first, normals.empty() ? moved({}, (steepest_axis(first) + 1) % 3, 1) : commonest(normals)));
  return {{first, second, cross(first, second)}};
}

void renumber(FacetList& list, const std::vector<int>& numbers) {
  for (Triangle& triangle : list.triangles)
    for (int& vertex : triangle.vertices) vertex = numbers[vertex];
  std::erase_if(list.triangles, [](const Triangle& triangle) {
    const auto [a, b, c] = triangle.vertices;
    return a == b || b == c || c == a;
  });
}

/// Keeps each vertex that a facet has, once.
void merge_equal_vertices(FacetList& list) {
  std::vector<int> numbers(list.vertices.size(), TriangleMesh::none);
  std::vector<std::pair<Vector3, int>> used;
  for (const Triangle& triangle : list.triangles)
    for (const int vertex : triangle.vertices)
      if (std::exchange(numbers[vertex], 0) != 0) used.emplace_back(list.vertices[vertex], vertex);
  for (const auto& entry : used) require_coordinates(entry.first, "a vertex");
  std::sort(used.begin(), used.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  list.vertices.clear();
  for (const auto& [point, vertex] : used) {
    if (list.vertices.empty() || list.vertices.back() != point) list.vertices.push_back(point);
    numbers[vertex] = static_cast<int>(list.vertices.size()) - 1;
  }
  renumber(list, numbers);
}

/// Keeps one of the facets on the same vertices or, with `in_pairs`, one if their number is odd.
std::vector<Triangle> without_repeats(const std::vector<Triangle>& triangles, bool in_pairs) {
  std::vector<std::pair<std::array<int, 3>, int>> keys;
  keys.reserve(triangles.size());
  for (const Triangle& triangle : triangles)
    std::ranges::sort(keys.emplace_back(triangle.vertices, keys.size()).first);
  std::sort(keys.begin(), keys.end());
  std::vector<bool> stays(triangles.size());
  for (std::size_t first = 0, end = 0; first < keys.size(); first = end) {
    while (end < keys.size() && keys[end].first == keys[first].first) ++end;
    stays[keys[first].second] = !in_pairs || (end - first) % 2 == 1;
  }
  std::vector<Triangle> kept;
  for (std::size_t k = 0; k < triangles.size(); ++k)
    if (stays[k]) kept.push_back(triangles[k]);
  return kept;
}

void join_cracks(FacetList& list, const std::vector<std::array<int, 2>>& open, double reach) {
  std::vector<int> numbers(list.vertices.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<BoxTree::Item> loose;
  for (const std::array<int, 2>& side : open)
    for (const int vertex : side) loose.push_back({{list.vertices[vertex], list.vertices[vertex]}, vertex});
  visit_clusters(loose, numbers.size(), reach, [&](int first, int vertex) { numbers[vertex] = first; });
  renumber(list, numbers);
}

}  // namespace

TriangleMesh::TriangleMesh(FacetList list) : list_(std::move(list)) {
  merge_equal_vertices(list_);
  if (list_.triangles.empty()) throw InputError("the surface has no facet");
  Brick bounds{list_.vertices[0], list_.vertices[0]};
  for (const Vector3& vertex : list_.vertices) bounds.enclose(vertex);
  const double margin = crack_share * bounds.width(bounds.widest_axis());
  for (const bool is_first : {true, false}) {
    close(margin);
    if (is_first) refuse_crossings(margin);
    const std::vector<int> films = orient(margin);
    if (body_count_ == 0) throw InputError("the surface encloses no volume");
    if (films.empty() || !is_first) return;
    for (const int k : films) list_.triangles[k].group = none;
    std::erase_if(list_.triangles, [](const Triangle& triangle) { return triangle.group == none; });
  }
}

Facet TriangleMesh::facet(int k) const { return facet_of(list_.vertices, list_.triangles[k]); }

std::vector<std::array<int, 2>> TriangleMesh::find_neighbours() {
  std::vector<std::pair<std::uint64_t, int>> sides;
  sides.reserve(3 * list_.triangles.size());
  for (const Triangle& triangle : list_.triangles)
    for (int k = 0; k < 3; ++k) {
      const auto [a, b] = std::minmax(triangle.vertices[k], triangle.vertices[(k + 1) % 3]);
      sides.emplace_back(static_cast<std::uint64_t>(a) << 32U | static_cast<unsigned>(b), sides.size());
    }
  std::sort(sides.begin(), sides.end());
  neighbours_.assign(size(), {none, none, none});
  std::vector<std::array<int, 2>> open;
  for (std::size_t first = 0, end = 0; first < sides.size(); first = end) {
    const auto [key, a] = sides[first];
    while (end < sides.size() && sides[end].first == key) ++end;
    if ((end - first) % 2 == 1) open.push_back({static_cast<int>(key >> 32U), static_cast<int>(key & ~0U)});
    if (end - first != 2) continue;
    const int b = sides[first + 1].second;
    neighbours_[a / 3][a % 3] = b / 3;
    neighbours_[b / 3][b % 3] = a / 3;
  }
  return open;
}

// A facet that comes twice was written twice, or is shared by two bodies that touch.
void TriangleMesh::close(double reach) {
  std::vector<std::array<int, 2>> open;
  for (const bool has_cracks : {false, true}) {
    if (has_cracks) join_cracks(list_, open, reach);
    std::vector<Triangle> all = list_.triangles;
    for (const bool in_pairs : {false, true}) {
      list_.triangles = without_repeats(all, in_pairs);
      std::vector<std::array<int, 2>> found = find_neighbours();
      if (found.empty() && !list_.triangles.empty()) return;
      if (!in_pairs) open = std::move(found);
    }
    list_.triangles = std::move(all);
  }
  if (open.empty()) throw InputError("the surface encloses no volume");
  throw InputError(fmt::format("the surface is open: no facet lies beyond the edge from {} to {}{}",
                               text_of(list_.vertices[open[0][0]]), text_of(list_.vertices[open[0][1]]),
                               open.size() > 1 ? fmt::format(", nor beyond {} more", open.size() - 1) : ""));
}

void TriangleMesh::turn(int facet) {
  std::swap(list_.triangles[facet].vertices[1], list_.triangles[facet].vertices[2]);
  std::swap(neighbours_[facet][0], neighbours_[facet][2]);
}

std::vector<int> TriangleMesh::spread_from(int first, std::vector<bool>& seen) {
  std::vector<int> found{first};
  seen[first] = true;
  for (std::size_t next = 0; next < found.size(); ++next)
    for (int side = 0; side < 3; ++side) {
      const int other = neighbours_[found[next]][side];
      if (other == none || seen[other]) continue;
      const std::array<int, 3>&ours = list_.triangles[found[next]].vertices,
                            &theirs = list_.triangles[other].vertices;
      const auto start = std::ranges::find(theirs, ours[side]) - theirs.begin();
      if (theirs[(start + 1) % 3] == ours[(side + 1) % 3]) turn(other);
      seen[other] = true;
      found.push_back(other);
    }
  return found;
}

void TriangleMesh::refuse_crossings(double margin) const {
  const Affine frame = frame_of_faces(list_);
  std::vector<Vector3> vertices = list_.vertices;
  for (Vector3& vertex : vertices) vertex = frame(vertex);
  const BoxTree tree = tree_of(vertices, list_.triangles);
  for (const Triangle& triangle : list_.triangles) {
    const Facet own = facet_of(vertices, triangle);
    const Brick box = own.bounds();
    const Vector3 normal = normalized(own.area()),
                  steep{std::abs(normal[0]), std::abs(normal[1]), std::abs(normal[2])};
    const auto straddles = [&](const Brick& other) {
      return other.touches(box) && std::abs(dot(other.center() - own.corners[0], normal)) + margin <
                                       dot(other.hi - other.lo, steep) / 2;
    };
    tree.search(straddles, [&](int other) {
      const Facet crossing = facet_of(vertices, list_.triangles[other]);
      const auto [least, most] = std::minmax({dot(crossing.corners[0] - own.corners[0], normal),
                                              dot(crossing.corners[1] - own.corners[0], normal),
                                              dot(crossing.corners[2] - own.corners[0], normal)});
      if (least >= -margin || most <= margin) return false;
      // Sides of the two may meet exactly, so the segment that they share is tried too.
      const Vector3 middle = crossing.center();
      for (int side = 0; side < 3; ++side)
        for (const double inset : {0.0, 0.0137})
          if (const auto [a, b] = crossing.side(side);
              own.is_pierced_by({a + inset * (middle - a), b + inset * (middle - b)}, margin))
            refuse_crossing(frame.inverse()(box.shared_with(crossing.bounds()).center()));
      return false;
    });
  }
}

std::vector<int> TriangleMesh::orient(double margin) {
  BoxTree tree;  // A single body needs none.
  const auto holds = [&](const Vector3& point, int axis) {
    if (tree.size() == 0) tree = tree_of(list_.vertices, list_.triangles);
    bool inside = false;
    tree.visit({point, moved(point, axis, INFINITY)}, [&](int k) {
      inside = inside != (facet(k).crossing(point, axis).value_or(-INFINITY) > point[axis]);
    });
    return inside;
  };
  std::vector<bool> seen(size());
  std::vector<int> films;
  body_count_ = cavity_count_ = 0;
  for (int first = 0; first < size(); ++first) {
    if (seen[first]) continue;
    const std::vector<int> body = spread_from(first, seen);
    double volume = 0, area = 0;
    for (const int k : body) {
      volume += dot(facet(k).corners[0] - facet(first).corners[0], facet(k).area());
      area += length(facet(k).area());
    }
    const double inward = volume > 0 ? -1 : 1;
    const auto is_solid_at = [&](int k, double depth) {
      const Vector3 normal = normalized(facet(k).area());
      return holds(facet(k).center() + inward * depth * normal, steepest_axis(normal));
    };
    const int largest = std::ranges::max(body, {}, [&](int k) { return length(facet(k).area()); });
    const bool is_alone = std::ssize(body) == size();
    if (!is_alone && std::abs(volume) <= margin * area &&
        is_solid_at(largest, margin) == is_solid_at(largest, -margin)) {
      films.insert(films.end(), body.begin(), body.end());
      continue;
    }
    const bool is_cavity = !is_alone && !is_solid_at(largest, margin);
    // Bodies may overlap with their faces in the same planes, so that no facet passes through another.
    for (std::size_t i = 0; i < body.size() && !is_alone; i += 1 + body.size() / overlap_probes)
      if (const Facet own = facet(body[i]);
          length(own.area()) > 100 * margin * length(own.bounds().hi - own.bounds().lo) &&
          is_solid_at(body[i], margin) == is_cavity)
        refuse_crossing(own.center());
    ++(is_cavity ? cavity_count_ : body_count_);
    if ((volume > 0) == is_cavity)
      for (const int k : body) turn(k);
  }
  return films;
}

}  // namespace jetspan::detail
