#include "core/geometry/mesh_shell.h"

#include <map>
#include <sstream>

#include "core/geometry/primitive.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// Files keep about seven digits. A facet that leaves a plane by less than this share of its coordinates, and
/// than that share of the size, was meant to lie in it.
constexpr double file_rounding = 4e-7, largest_rounding = 1e-5;

}  // namespace

MeshShell::MeshShell(const std::string& name, std::shared_ptr<const TriangleMesh> mesh, const Affine& map)
    : mesh_(std::move(mesh)), vertices_(mesh_->list().vertices) {
  for (Vector3& vertex : vertices_) require_coordinates(vertex = map(vertex), "a vertex");
  level_walls();
  body_count = mesh_->body_count();
  bounds = facet(0).bounds();
  std::array<std::vector<BoxTree::Item>, 4> items;
  std::vector<int> kinds;
  for (int k = 0; k < mesh_->size(); ++k) {
    const Facet own = facet(k);
    const Brick box = own.bounds();
    const double needle = box.rounding(box.widest_axis()) * box.width(box.widest_axis());
    normals_.push_back(length(own.area()) > needle ? normalized(own.area()) : Vector3{});
    volume += dot(own.corners[0] - vertices_[0], own.area()) / 6;
    bounds.enclose(box);
    kinds.push_back(box.flat(0) ? 0 : box.flat(1) ? 1 : box.flat(2) ? 2 : sloping);
    items[kinds.back()].push_back({box, k});
  }
  if (!(volume > 0) || bounds.free_axes() != 7) throw InputError("the surface encloses no volume");
  for (std::size_t k = 0; k < items.size(); ++k) trees_[k] = BoxTree(std::move(items[k]));
  ray_axis_ = std::ranges::min(all_axes, {}, [&](int axis) { return trees_[axis].size(); });
  find_faces(name);
  find_flats(kinds);
}

void MeshShell::level_walls() {
  Brick all{vertices_[0], vertices_[0]};
  for (const Vector3& vertex : vertices_) all.enclose(vertex);
  const double reach = std::min(file_rounding * std::max(length(all.lo), length(all.hi)),
                                largest_rounding * all.width(all.widest_axis()));
  std::array<std::map<double, double>, 3> areas;  // By level.
  std::vector<unsigned> walls(vertices_.size());  // The axes that its facets lie across.
  for (int k = 0; k < mesh_->size(); ++k) {
    const Facet own = facet(k);
    const Vector3 area = own.area();
    const int axis = steepest_axis(area);
    if (own.bounds().width(axis) > reach || !(std::abs(area[axis]) > (1 - 1e-8) * length(area))) continue;
    for (const int vertex : mesh_->list().triangles[k].vertices) {
      areas[axis][vertices_[vertex][axis]] += std::abs(area[axis]);
      walls[vertex] |= 1U << axis;
    }
  }
  for (const int axis : all_axes) {
    std::map<double, double> levels;
    for (auto first = areas[axis].begin(); first != areas[axis].end();) {
      const auto end = areas[axis].upper_bound(first->first + 2 * reach);
      const double level = std::max_element(first, end, [](const auto& a, const auto& b) {
                             return a.second < b.second;
                           })->first;
      for (; first != end; ++first) levels[first->first] = level;
    }
    for (std::size_t k = 0; k < vertices_.size(); ++k)
      if ((walls[k] >> axis & 1U) != 0) vertices_[k][axis] = levels[vertices_[k][axis]];
  }
}

void MeshShell::find_faces(const std::string& name) {
  const std::vector<std::string>& groups = mesh_->list().groups;
  std::map<std::string, int> counts;
  faces_of_groups_.assign(groups.size(), -1);
  for (int k = 0; k < mesh_->size(); ++k) {
    const int group = mesh_->list().triangles[k].group;
    if (faces_of_groups_[group] < 0) {
      faces_of_groups_[group] = static_cast<int>(faces.size());
      PartNames& parts = faces.emplace_back(Face{{name}, facet(k).bounds()}).parts;
      std::istringstream words(groups[group]);
      for (std::string word; words >> word;) parts.push_back(name + "." + word);
      for (const std::string& part : parts) ++counts[part];
    }
    faces[face_of(k)].bounds.enclose(facet(k).bounds());
  }
  for (Face& face : faces)
    if (counts[face.parts.back()] > 1) add_own_name(face.parts);
}

void MeshShell::find_flats(const std::vector<int>& kinds) {
  std::vector<bool> seen(kinds.size());
  for (int first = 0; first < mesh_->size(); ++first) {
    const int axis = kinds[first];
    if (axis == sloping || seen[first] || normals_[first] == Vector3{}) continue;
    Flat& flat = flats.emplace_back(
        Flat{{axis, facet(first).corners[0][axis]}, facet(first).bounds(), face_of(first)});
    for (std::vector<int> pending{first}; !pending.empty();) {
      const int k = pending.back();
      pending.pop_back();
      flat.bounds.enclose(facet(k).bounds());
      for (int side = 0; side < 3; ++side) {
        const int other = mesh_->neighbour(k, side);
        if (other == TriangleMesh::none || seen[other] || kinds[other] != axis || face_of(other) != flat.face)
          continue;
        seen[other] = true;
        pending.push_back(other);
      }
    }
  }
}

bool MeshShell::holds(const Vector3& point) const {
  if (!bounds.contains(point)) return false;
  const double at = point[ray_axis_];
  bool inside = false;
  visit_crossings(point, ray_axis_,
                  at < bounds.center()[ray_axis_] ? Interval{-INFINITY, at} : Interval{at, INFINITY},
                  [&](int /*facet*/, double /*position*/) { inside = !inside; });
  return inside;
}

std::vector<Shell::Hit> MeshShell::hits(const Vector3& point, int axis) const {
  std::vector<Hit> found;
  visit_crossings(point, axis, {-INFINITY, INFINITY}, [&](int k, double position) {
    found.push_back({position, face_of(k), normals_[k]});
  });
  return found;
}

std::optional<Brick> MeshShell::reach(const Brick& brick) const {
  std::optional<Brick> hull;
  const auto add = [&](const Brick& box) {
    if (!hull) hull = box;
    hull->enclose(box);
  };
  const auto may_add = [&](const Brick& box) {
    if (!box.touches(brick)) return false;
    const Brick shared = box.shared_with(brick);
    if (shared == box) add(box);
    return !hull || !hull->contains(shared.lo) || !hull->contains(shared.hi);
  };
  search(may_add, [&](int k) {
    if (const auto own = facet(k).reach(brick)) add(*own);
    return false;
  });
  return hull;
}

bool MeshShell::covers(const Flat& flat, const Vector3& point) const {
  const int axis = flat.plane.axis;
  const double step = 4 * std::max(bounds.rounding(axis), bounds.rounding(bounds.widest_axis()));
  if (faces.size() == 1)
    return holds(moved(point, axis, point[axis] - step)) != holds(moved(point, axis, point[axis] + step));
  return trees_[axis].search(
      [&](const Brick& box) { return box.contains(point); },
      [&](int k) { return face_of(k) == flat.face && facet(k).distance_to(point) <= step; });
}

// Most points lie on the surface, so the search starts within rounding of them.
int MeshShell::nearest(const Vector3& point) const {
  int best = -1;
  for (double limit = 1e-9 * length(bounds.hi - bounds.lo); best < 0 && std::isfinite(limit); limit *= 16) {
    double least = limit;
    search([&](const Brick& box) { return box.contains(point, least); },
           [&](int k) {
             if (std::abs(height(k, point)) >= least) return false;
             if (const double apart = facet(k).distance_to(point); apart < least && normals_[k] != Vector3{})
               std::tie(least, best) = std::pair(apart, k);
             return false;
           });
  }
  return std::max(best, 0);
}

ShapePtr mesh_shape(std::string name, std::shared_ptr<const TriangleMesh> mesh, const Affine& map) {
  auto shell = std::make_unique<MeshShell>(name, std::move(mesh), map);
  return basic_shape(std::move(name), std::move(shell));
}

}  // namespace jetspan::detail
