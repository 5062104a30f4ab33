#include "core/geometry/intervals.h"

#include <algorithm>
#include <cmath>

namespace jetspan::detail {

Intervals unite(const Intervals& a, const Intervals& b) {
  Intervals all(a.size() + b.size());
  std::merge(a.begin(), a.end(), b.begin(), b.end(), all.begin(),
             [](const Interval& p, const Interval& q) { return p.lo < q.lo; });
  return tidy(all, 0);
}

Intervals intersect(const Intervals& a, const Intervals& b) {
  Intervals shared;
  for (auto p = a.begin(), q = b.begin(); p != a.end() && q != b.end();) {
    const Interval both{std::max(p->lo, q->lo), std::min(p->hi, q->hi)};
    if (both.lo < both.hi) shared.push_back(both);
    ++(p->hi < q->hi ? p : q);
  }
  return shared;
}

Intervals complement(const Intervals& a) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Intervals gaps;
  double from = -infinity;
  for (const Interval& interval : a) {
    if (from < interval.lo) gaps.push_back({from, interval.lo});
    from = interval.hi;
  }
  if (from < infinity) gaps.push_back({from, infinity});
  return gaps;
}

Intervals tidy(const Intervals& a, double tolerance) {
  Intervals joined;
  for (const Interval& interval : a) {
    if (!joined.empty() && interval.lo <= joined.back().hi + tolerance)
      joined.back().hi = std::max(joined.back().hi, interval.hi);
    else
      joined.push_back(interval);
  }
  std::erase_if(joined, [&](const Interval& interval) { return interval.width() <= tolerance; });
  return joined;
}

std::optional<Box> intersect(const Box& a, const Box& b) {
  Box shared = a;
  for (int axis = 0; axis < a.dimension(); ++axis) {
    shared.lo[axis] = std::max(a.lo[axis], b.lo[axis]);
    shared.hi[axis] = std::min(a.hi[axis], b.hi[axis]);
    if (shared.lo[axis] > shared.hi[axis]) return std::nullopt;
  }
  return shared;
}

void enclose(std::optional<Box>& hull, const Box& box) {
  if (!hull) hull = box;
  for (int axis = 0; axis < box.dimension(); ++axis) {
    hull->lo[axis] = std::min(hull->lo[axis], box.lo[axis]);
    hull->hi[axis] = std::max(hull->hi[axis], box.hi[axis]);
  }
}

Box sub_box(const Box& box, int begin, int end) {
  return {{box.lo.begin() + begin, box.lo.begin() + end}, {box.hi.begin() + begin, box.hi.begin() + end}};
}

std::vector<int> free_axes(const Box& box) {
  std::vector<int> axes;
  for (int axis = 0; axis < box.dimension(); ++axis)
    if (!box.flat(axis)) axes.push_back(axis);
  return axes;
}

double box_measure(const Box& box) {
  double measure = 1;
  for (int axis = 0; axis < box.dimension(); ++axis)
    if (!box.flat(axis)) measure *= box.width(axis);
  return measure;
}

double magnitude(const Box& box, int axis) {
  return std::max(std::abs(box.lo[axis]), std::abs(box.hi[axis]));
}

}  // namespace jetspan::detail
