#include "core/geometry/bodies.h"

#include <algorithm>
#include <map>

#include "core/geometry/primitive.h"
#include "core/geometry/region.h"

namespace jetspan::detail {
namespace {

void add_joined(const Shape& shape, std::vector<const Box*>& boxes) {
  if (shape.kind == Shape::Kind::either) add_joined(*shape.second, boxes);
  if (shape.kind == Shape::Kind::basic)
    boxes.push_back(&shape.bounds);
  else
    add_joined(*shape.first, boxes);
}

}  // namespace

int count_outer_loops(std::span<const Arc> outline) {
  constexpr int chords = 4;
  std::multimap<Vector2, const Arc*> unused;
  for (const Arc& arc : outline) unused.emplace(arc.from().point, &arc);
  int count = 0;
  while (!unused.empty()) {
    const Vector2 origin = unused.begin()->first;
    Vector2 last = origin;
    double area = 0;
    for (auto next = unused.begin(); next != unused.end(); next = unused.find(last)) {
      const Arc& arc = *unused.extract(next).mapped();
      for (int k = 1; k <= chords; ++k) {
        const Vector2 point =
            k == chords ? arc.to().point : arc.point(arc.from().s + (arc.to().s - arc.from().s) * k / chords);
        area +=
            (last[0] - origin[0]) * (point[1] - origin[1]) - (last[1] - origin[1]) * (point[0] - origin[0]);
        last = point;
      }
    }
    count += area > 0 ? 1 : 0;
  }
  return count;
}

bool may_be_several_bodies(const Domain& domain) {
  if (!domain.shape()) return false;
  if (domain.shape_dimension() == 2) return count_outer_loops(domain.region()->outline()) > 1;
  for (const Shape* basic : basic_shapes(*domain.shape()))
    if (basic->shell && basic->shell->body_count > 1) return true;
  std::vector<const Box*> boxes;
  add_joined(*domain.shape(), boxes);
  auto end = boxes.begin() + 1;
  for (auto reached = boxes.begin(); reached != end; ++reached)
    end = std::partition(end, boxes.end(),
                         [&](const Box* other) { return intersect(**reached, *other).has_value(); });
  return end != boxes.end();
}

}  // namespace jetspan::detail
