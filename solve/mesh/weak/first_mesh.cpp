#include "solve/mesh/weak/first_mesh.h"

#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

/// Sorts planes so that those furthest from the brick's faces come first, which keeps the halves stout.
void sort_by_room(std::vector<Plane>& planes, const Brick& brick) {
  std::ranges::stable_sort(planes, {}, [&](const Plane& plane) {
    return std::max(brick.lo[plane.axis] - plane.position, plane.position - brick.hi[plane.axis]);
  });
}

class Divider {
 public:
  Divider(const Arrangement& arrangement, int degree, const std::function<void()>& poll)
      : arrangement_(arrangement), degree_(degree), poll_(poll) {
    for (const Corner& corner : arrangement.corners())
      if (std::abs(corner.turn) > policy.weak.sharp_turn || std::abs(corner.turn) < 1e-5)
        add_point({corner.point[0], corner.point[1], 0});
    for (const Brick& source : arrangement.sources()) junctions.push_back({points_.emplace_back(source)});
    for (const Brick& ridge : arrangement.ridges()) junctions.push_back({points_.emplace_back(ridge)});
  }

  void run(const Brick& whole) {
    for (std::vector<Brick> pending{whole}; !pending.empty();) {
      poll_();
      const Brick brick = pending.back();
      pending.pop_back();
      if (const std::optional<Plane> plane = division(brick))
        for (const Brick& half : brick.halves(*plane)) pending.push_back(half);
    }
  }

  PatchMesh patches;
  std::vector<Edge> junctions;

 private:
  void add_point(const Vector3& point) {
    points_.push_back(arrangement_.bounds().section({0, point[0]}).section({1, point[1]}));
  }

  /// Offers the planes through a point or an axis that lie further than `margin` inside the brick.
  void offer(const Brick& core, const Brick& brick, double margin, std::vector<Plane>& planes) const {
    for (int axis = 0; axis < arrangement_.dimension(); ++axis)
      if (const Plane plane{axis, core.lo[axis]};
          core.flat(axis) && brick.is_divided_by(plane, std::max(margin, 64 * arrangement_.step(axis))))
        planes.push_back(plane);
  }

  std::vector<Plane> through_points(const Brick& brick) const {
    std::vector<Plane> planes;
    for (const Brick& point : points_)
      if (brick.touches(point, arrangement_.step(0) + arrangement_.step(1))) offer(point, brick, 0, planes);
    return planes;
  }

  std::vector<Plane> through_cores(const Brick& brick, std::span<const Surface* const> surfaces) const {
    std::vector<Plane> planes;
    for (const Surface* surface : surfaces)
      if (surface->radius > 0) offer(surface->core, brick, surface->radius / 4, planes);
    return planes;
  }

  /// Where to divide a brick. If it needs no division, it is kept.
  std::optional<Plane> division(const Brick& brick) {
    std::vector<Plane> planes = arrangement_.planes_in(brick);
    sort_by_room(planes, brick);
    for (const Plane& plane : planes)
      if (arrangement_.matters(plane, brick)) return plane;

    planes = through_points(brick);
    const std::vector<const Surface*> surfaces = arrangement_.surfaces_in(brick);
    if (planes.empty() && std::ssize(surfaces) > policy.weak.most_surfaces / 2)
      planes = through_cores(brick, surfaces);
    const int widest = brick.widest_axis();
    if (planes.empty() && std::ssize(surfaces) > policy.weak.most_surfaces &&
        brick.width(widest) > 1e-3 * arrangement_.bounds().width(widest))
      planes = {{widest, brick.center()[widest]}};
    // Surfaces that lie along no axis have no planes of their own that would part them.
    const auto is_slanted = [](const Surface* surface) { return surface->axes == 7 && surface->radius == 0; };
    if (planes.empty() && std::ranges::count_if(surfaces, is_slanted) > policy.weak.most_surfaces / 3 &&
        brick.width(widest) > arrangement_.bounds().width(widest) / 8)
      planes = {{widest, brick.center()[widest]}};
    if (planes.empty()) {
      const auto partition = std::make_shared<const Partition>(arrangement_, brick);
      if (partition->parts().empty()) return std::nullopt;
      add_junctions(*partition);
      planes = through_points(brick);
      if (planes.empty()) planes = through_cores(brick, partition->surfaces());
      if (planes.empty()) patches.push_back({partition, degree_});
    }
    sort_by_room(planes, brick);
    return planes.empty() ? std::nullopt : std::optional(planes[0]);
  }

  void add_junctions(const Partition& partition) {
    for (const Vector3& point : partition.junctions()) {
      const auto is_near = [&](const Corner& corner) {
        return std::abs(corner.point[0] - point[0]) + std::abs(corner.point[1] - point[1]) <
               1e3 * (arrangement_.step(0) + arrangement_.step(1));
      };
      if (std::ranges::any_of(arrangement_.corners(), is_near)) continue;
      add_point(point);
      junctions.push_back({points_.back()});
    }
  }

  const Arrangement& arrangement_;
  int degree_;
  const std::function<void()>& poll_;
  std::vector<Brick> points_;  ///< That are to be corners of patches.
};

/// A place from which things change over a certain distance.
struct Focus {
  Brick core;
  double size = 0;
};

void add_planes_near(const Focus& focus, const Brick& brick, int dimension, std::vector<Plane>& planes) {
  for (int axis = 0; axis < dimension; ++axis)
    for (const double side : {-1.0, 1.0})
      if (const Plane plane{axis, focus.core.lo[axis] + side * policy.weak.stoutness * focus.size};
          focus.core.flat(axis) && brick.is_divided_by(plane, 0) &&
          (side > 0 ? brick.hi[axis] - plane.position : plane.position - brick.lo[axis]) >
              policy.weak.stoutness * focus.size)
        planes.push_back(plane);
}

std::vector<Plane> grading_planes(const MeshPatch& patch, std::span<const Edge> edges, int dimension) {
  const Brick& brick = patch.brick();
  std::vector<Plane> planes;
  for (const Edge& edge : edges) {
    if (!edge.lies_on(brick)) continue;
    Focus focus{edge.brick, INFINITY};
    for (int axis = 0; axis < dimension; ++axis) {
      if (!edge.brick.flat(axis)) continue;
      focus.size = std::min(focus.size, brick.width(axis));
      // The rule on a side does not follow an edge across it, where the side ceases to be a boundary.
      if (const Plane plane{axis, edge.brick.lo[axis]}; brick.is_divided_by(plane, 0))
        planes.push_back(plane);
    }
    add_planes_near(focus, brick, dimension, planes);
  }
  for (const Surface* surface : patch.partition->surfaces())
    if (surface->radius > 0)
      add_planes_near({surface->core, 1.5 * surface->radius}, brick, dimension, planes);
  return planes;
}

}  // namespace

Mesh first_mesh(const Arrangement& arrangement, int degree, int threads, const std::function<void()>& poll) {
  Divider divider(arrangement, degree, poll);
  const Brick& bounds = arrangement.bounds();
  divider.run(bounds);
  Mesh mesh{.edges = find_edges(arrangement, divider.patches)};
  mesh.edges.insert(mesh.edges.end(), divider.junctions.begin(), divider.junctions.end());
  for (const MeshPatch& patch : divider.patches) mesh.planes.add(patch.brick());

  std::vector<PlannedPatch> plan;
  for (const MeshPatch& patch : divider.patches) {
    poll();
    const Brick& brick = patch.brick();
    std::vector<Plane> wanted = grading_planes(patch, mesh.edges, arrangement.dimension());
    for (int axis = 0; axis < arrangement.dimension(); ++axis) {
      const bool alone = divider.patches.size() == 1 && wanted.empty() && axis == brick.widest_axis();
      if (alone || (arrangement.is_periodic(axis) && brick.width(axis) == bounds.width(axis)))
        wanted.push_back({axis, brick.center()[axis]});
    }
    const std::vector<Plane> planes = mesh.planes.snap(wanted, brick);
    for (const Brick& piece : divide(brick, planes))
      plan.push_back({piece, degree, planes.empty() ? patch.partition : nullptr});
  }
  mesh.patches = realise(arrangement, plan, threads);
  return mesh;
}

}  // namespace jetspan::detail::weak
