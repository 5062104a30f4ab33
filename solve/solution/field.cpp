#include "solve/solution/field.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/parallel.h"

namespace jetspan::detail {
namespace {

/// How far the point is outside the box, in units of the rounding of the whole field's bounds.
double distance_outside(const Box& box, const Box& bounds, std::span<const double> point) {
  double worst = 0;
  for (int axis = 0; axis < box.dimension(); ++axis) {
    const double gap = std::max(box.lo[axis] - point[axis], point[axis] - box.hi[axis]);
    if (std::isnan(gap)) return std::numeric_limits<double>::infinity();
    if (gap > 0)
      worst = std::max(worst, gap / std::max(std::abs(bounds.lo[axis]), std::abs(bounds.hi[axis])));
  }
  return worst;
}

bool is_interior(const Box& box, std::span<const double> point) {
  bool inside = true;
  for (int axis = 0; axis < box.dimension(); ++axis)
    inside &= box.lo[axis] < point[axis] && point[axis] < box.hi[axis];
  return inside;
}

/// The indices of the points in the order of their owners, which run from -1 to `patch_count` - 1.
std::vector<Index> sorted_by_owner(const std::vector<int>& owners, std::size_t patch_count) {
  std::vector<Index> starts(patch_count + 2), order(owners.size());
  for (const int owner : owners) ++starts[owner + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Index i = 0; i < std::ssize(owners); ++i) order[starts[owners[i] + 1]++] = i;
  return order;
}

}  // namespace

Field::Field(std::vector<Patch> patches) : patches_(std::move(patches)), order_(patches_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  if (!patches_.empty()) grow(0, static_cast<int>(order_.size()));
}

int Field::grow(int begin, int end) {
  Box bounds = patches_[order_[begin]].region;
  for (int i = begin; i < end; ++i)
    for (int axis = 0; axis < bounds.dimension(); ++axis) {
      bounds.lo[axis] = std::min(bounds.lo[axis], patches_[order_[i]].region.lo[axis]);
      bounds.hi[axis] = std::max(bounds.hi[axis], patches_[order_[i]].region.hi[axis]);
    }
  const int self = static_cast<int>(branches_.size());
  branches_.push_back({bounds, begin});
  if (end - begin == 1) return self;

  // Divide along the axis on which the patches are thinnest compared with their bounds: there the two
  // halves overlap least.
  int best = 0;
  double least = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < bounds.dimension(); ++axis) {
    double widths = 0;
    for (int i = begin; i < end; ++i) widths += patches_[order_[i]].region.width(axis) / bounds.width(axis);
    if (widths < least) {
      least = widths;
      best = axis;
    }
  }
  // Divide at an edge near the median, so that the halves overlap as little as they can.
  const auto start = [&](int patch) { return patches_[patch].region.lo[best]; };
  const auto first = order_.begin() + begin, last = order_.begin() + end;
  std::sort(first, last, [&](int a, int b) { return std::pair(start(a), a) < std::pair(start(b), b); });
  const auto median = first + (end - begin) / 2;
  const auto edge =
      std::partition_point(first, last, [&](int patch) { return start(patch) < start(*median); });
  const int middle = static_cast<int>((4 * (edge - first) >= end - begin ? edge : median) - order_.begin());
  const int lower = grow(begin, middle);
  const int upper = grow(middle, end);
  branches_[self].lower = lower;
  branches_[self].upper = upper;
  branches_[self].axis = best;
  branches_[self].middle = branches_[upper].bounds.lo[best];
  return self;
}

int Field::locate(std::span<const double> point) const {
  if (branches_.empty()) return -1;
  int guess = 0;
  while (branches_[guess].lower >= 0) guess = descend(guess, point);
  return settle(guess, point);
}

std::vector<int> Field::locate_all(const Points& points, Index first, Index count) const {
  std::vector<int> owners(count, branches_.empty() ? -1 : 0);
  // A step down waits for memory, so a few points take theirs side by side.
  for (Index begin = 0; begin < count && !branches_.empty(); begin += 16) {
    const Index end = std::min(count, begin + 16);
    for (bool moved = true; std::exchange(moved, false);)
      for (Index i = begin; i < end; ++i) {
        if (branches_[owners[i]].lower < 0) continue;
        owners[i] = descend(owners[i], points[first + i]);
        moved = true;
      }
    for (Index i = begin; i < end; ++i) owners[i] = settle(owners[i], points[first + i]);
  }
  return owners;
}

int Field::descend(int from, std::span<const double> point) const {
  const Branch& branch = branches_[from];
  // Arithmetic, because the processor cannot predict which half it is.
  return branch.lower + (point[branch.axis] < branch.middle ? 0 : 1) * (branch.upper - branch.lower);
}

int Field::settle(int leaf, std::span<const double> point) const {
  // Most points are clear of every face, and in the patch that the descent found.
  const Branch& guess = branches_[leaf];
  if (is_interior(guess.bounds, point)) return order_[guess.begin];
  if (patches_[0].basis->reaches_infinity()) return 0;

  // Of the patches that cover the point, the nearest wins; among equals, the one with the point on the fewest
  // upper faces.
  constexpr double reach = 1e-11;
  int found = -1;
  std::pair<double, int> best(2 * reach, 0);
  int stack[96] = {0};
  for (int depth = 1; depth > 0;) {
    const Branch& branch = branches_[stack[--depth]];
    const double distance = distance_outside(branch.bounds, branches_[0].bounds, point);
    if (distance > std::min(reach, best.first)) continue;
    if (branch.lower >= 0) {
      stack[depth++] = branch.upper;
      stack[depth++] = branch.lower;
      continue;
    }
    const bool covers = patches_[order_[branch.begin]].basis->covers(point);
    std::pair<double, int> rank(covers ? distance : distance + reach, 0);
    for (int axis = 0; axis < branch.bounds.dimension(); ++axis)
      rank.second += point[axis] >= branch.bounds.hi[axis] ? 1 : 0;
    if (rank < best) {
      best = rank;
      found = order_[branch.begin];
      if (rank == std::pair(0.0, 0)) break;
    }
  }
  return found;
}

Matrix Field::evaluate(const Points& points, std::span<const Slot> slots, int threads) const {
  Matrix result(std::ssize(slots), points.size());
  // Each patch is set up once a chunk, so a chunk holds a good many points for each.
  const Index chunk = std::max<Index>(16384, 192 * std::ssize(patches_));
  parallel_for((points.size() + chunk - 1) / chunk, threads, [&](Index part) {
    const Index start = part * chunk;
    const std::vector<int> owners = locate_all(points, start, std::min(chunk, points.size() - start));
    const std::vector<Index> order = sorted_by_owner(owners, patches_.size());
    Points own{.dimension = points.dimension};
    for (auto first = order.begin(), last = first; first != order.end(); first = last) {
      const int owner = owners[*first];
      own.coordinates.clear();
      for (; last != order.end() && owners[*last] == owner; ++last) own.push_back(points[start + *last]);
      Matrix values;
      if (owner >= 0) {
        const Patch& patch = patches_[owner];
        values = patch.basis->evaluate(patch.map, patch.weights, own, slots);
      }
      for (Index s = 0; s < result.rows(); ++s)
        for (Index i = 0; i < own.size(); ++i) result(s, start + first[i]) = owner >= 0 ? values(s, i) : NAN;
    }
  });
  return result;
}

std::vector<Slot> value_slots(int unknowns) {
  std::vector<Slot> slots(unknowns);
  for (int k = 0; k < unknowns; ++k) slots[k].unknown = k;
  return slots;
}

}  // namespace jetspan::detail
