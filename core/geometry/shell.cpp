#include "core/geometry/shell.h"

#include "core/interruption.h"

namespace jetspan::detail {

Intervals Shell::chords(const Vector3& point, int axis) const {
  std::vector<Hit> found = hits(point, axis);
  std::ranges::sort(found, {}, &Hit::position);
  Interruption::count(100 * (1 + found.size()));
  Intervals inside;
  for (std::size_t k = 1; k < found.size(); ++k)
    if (const Interval gap{found[k - 1].position, found[k].position};
        gap.width() > 0 && holds(moved(point, axis, std::lerp(gap.lo, gap.hi, 0.4729))))
      inside.push_back(gap);
  return tidy(inside, 0);
}

// A side of the surface reaches no further than the surface does, and than the box's corners on that side.
std::optional<Box> Shell::shrink(const Box& box, bool outside, double tolerance) const {
  Interruption::count(2000);
  Brick inner = Brick::of(box);
  for (const int axis : all_axes) {
    const double inset = std::min(tolerance, inner.width(axis) / 4);
    inner.lo[axis] += inset;
    inner.hi[axis] -= inset;
  }
  std::optional<Brick> hull = reach(inner);
  if (!hull) return holds(inner.center()) != outside ? std::optional(box) : std::nullopt;
  for (unsigned corner = 0; corner < 8; ++corner)
    if (!hull->contains(inner.corner(corner)) && holds(inner.corner(corner)) != outside)
      hull->enclose(inner.corner(corner));
  Box shrunk = box;
  for (const int axis : all_axes) {
    if (hull->lo[axis] > inner.lo[axis] + tolerance) shrunk.lo[axis] = hull->lo[axis];
    if (hull->hi[axis] < inner.hi[axis] - tolerance) shrunk.hi[axis] = hull->hi[axis];
  }
  return shrunk;
}

}  // namespace jetspan::detail
