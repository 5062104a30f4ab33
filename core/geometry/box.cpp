#include <fmt/format.h>

#include "core/geometry/primitive.h"
#include "core/geometry/triangle_mesh.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

class BoxBody final : public Body {
 public:
  explicit BoxBody(const Box& box) {
    bounds = box;
    volume = box_measure(box);
    for (int axis = 0; axis < box.dimension(); ++axis) {
      walls.push_back({axis, box.lo[axis], -1});
      walls.push_back({axis, box.hi[axis], 1});
    }
  }

  std::optional<Passage> passage(std::span<const double> point, int axis) const override {
    for (int other = 0; other < bounds.dimension(); ++other)
      if (other != axis && (point[other] < bounds.lo[other] || point[other] > bounds.hi[other]))
        return std::nullopt;
    return Passage{{bounds.lo[axis], bounds.hi[axis]}};
  }
  std::optional<Box> clip(const Box& box) const override { return intersect(box, bounds); }
  std::vector<double> normal(int /*surface*/, std::span<const double> /*point*/) const override { return {}; }
  Quadric quadric(int /*surface*/) const override { return {}; }
};

}  // namespace

ShapePtr box_shape(std::string name, Box box) {
  if (box.lo.empty() || box.lo.size() != box.hi.size())
    throw InputError(
        fmt::format("min has {} coordinates and max has {}; a box needs the same number in both, "
                    "and at least one",
                    box.lo.size(), box.hi.size()));
  require_finite(box.lo, "min");
  require_finite(box.hi, "max");
  for (int axis = 0; axis < box.dimension(); ++axis)
    if (!(box.lo[axis] < box.hi[axis]))
      throw InputError(fmt::format("coordinate {} of min is {} and that of max is {}; min must be below max",
                                   axis + 1, box.lo[axis], box.hi[axis]));
  if (box.dimension() != 2) return basic_shape(std::move(name), std::make_unique<BoxBody>(box));
  const auto& [lo, hi] = box;
  return polygon_shape(std::move(name), {{lo[0], lo[1]}, {hi[0], lo[1]}, {hi[0], hi[1]}, {lo[0], hi[1]}});
}

ShapePtr mapped_box(std::string name, const Box& box, const Affine& map) {
  const Brick brick = Brick::of(box_shape(name, box)->bounds);
  if (map.keeps_axes()) return box_shape(std::move(name), brick.mapped(map).box(3));
  FacetList list;
  for (unsigned corner = 0; corner < 8; ++corner) list.vertices.push_back(brick.corner(corner));
  for (const int axis : all_axes)
    for (const int first : {0, 1 << axis})
      for (const int other : {1, 2})
        list.triangles.push_back({{first, first + (1 << (axis + other) % 3), first + 7 - (1 << axis)}});
  return mesh_shape(std::move(name), std::make_shared<const TriangleMesh>(std::move(list)), map);
}

}  // namespace jetspan::detail
