#include "solve/mesh/cells.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jetspan::detail::least_squares {
namespace {

void add_parts(const Domain& domain, const Cell& cell, int axis, double position, Mesh& mesh) {
  for (const bool upper : {false, true}) {
    Box box = cell.box;
    (upper ? box.lo : box.hi)[axis] = position;
    if (!cell.cut) {
      mesh.push_back({box, false, cell.degrees, cell.indicator_before});
    } else if (const std::optional<Overlap> part = domain.overlap(box)) {
      mesh.push_back({part->box, part->cut, cell.degrees, cell.indicator_before});
    }
  }
}

/// What is wrong in a slab has probably been so since the last event in time, so this is the share of the
/// time span that reaches back to one, or the slab's own if that is more.
double lasting_share(const Model& model, const Box& box, int axis) {
  const Box& bounds = model.domain.bounds();
  double distance = std::min(box.lo[axis] - bounds.lo[axis], bounds.hi[axis] - box.hi[axis]);
  for (const Break& plane : model.breaks)
    if (plane.axis == axis)
      distance = std::min(
          {distance, std::abs(plane.position - box.lo[axis]), std::abs(plane.position - box.hi[axis])});
  return std::max(distance, box.width(axis)) / bounds.width(axis);
}

}  // namespace

Mesh initial_mesh(const Model& model, const Box& bounds, const Degrees& degrees) {
  const Overlap whole = model.domain.overlap(bounds).value_or(Overlap{bounds, true});
  Mesh mesh = {{whole.box, whole.cut, degrees}};
  for (const Break& plane : model.breaks) {
    const double margin = least_width(model.domain, plane.axis);
    Mesh parts;
    for (const Cell& cell : mesh) {
      if (cell.box.lo[plane.axis] + margin < plane.position &&
          plane.position < cell.box.hi[plane.axis] - margin) {
        add_parts(model.domain, cell, plane.axis, plane.position, parts);
      } else {
        parts.push_back(cell);
      }
    }
    mesh = std::move(parts);
  }
  return mesh;
}

double least_width(const Domain& domain, int axis) {
  return 0x1p-42 * std::max(std::abs(domain.bounds().lo[axis]), std::abs(domain.bounds().hi[axis]));
}

Mesh split(const Domain& domain, const Mesh& cells, int axis) {
  const std::vector<double> corners = domain.corners(axis);
  Mesh parts;
  for (const Cell& cell : cells) {
    if (cell.box.width(axis) < 2 * least_width(domain, axis)) {
      parts.push_back(cell);
      continue;
    }
    const double middle = cell.box.center(axis);
    double position = middle, nearest = 0.35 * cell.box.width(axis);
    for (const double corner : corners) {
      if (!cell.cut || std::abs(corner - middle) >= nearest) continue;
      nearest = std::abs(corner - middle);
      position = corner;
    }
    add_parts(domain, cell, axis, position, parts);
  }
  return parts;
}

Mesh split_along(const Domain& domain, Mesh cells, const std::vector<int>& axes) {
  for (const int axis : axes) cells = split(domain, cells, axis);
  return cells;
}

std::vector<int> affordable_axes(const Domain& domain, std::vector<int> axes) {
  if (domain.dimension() > 4) axes.clear();
  return axes;
}

Interval extent(const Domain& domain, const Cell& cell, std::span<const double> point, int axis) {
  const Interval whole{cell.box.lo[axis], cell.box.hi[axis]};
  if (!cell.cut || axis >= domain.shape_dimension()) return whole;
  for (const Interval chord : domain.chords(point, axis))
    if (chord.lo <= point[axis] && point[axis] <= chord.hi)
      return {std::max(whole.lo, chord.lo), std::min(whole.hi, chord.hi)};
  return {point[axis], point[axis]};
}

double volume_share(const Domain& domain, const Box& box) {
  double share = 1;
  for (int axis = 0; axis < box.dimension(); ++axis) share *= box.width(axis) / domain.bounds().width(axis);
  return share;
}

// The L2 norm of an error goes with the root of the volume that it reaches, and that may be far more than the
// cell's: an error in a thin strip spreads as far as the strip is long, or for as long as its slab lasts.
double importance(const Model& model, const Box& box) {
  const auto share = [&](int axis) { return box.width(axis) / model.domain.bounds().width(axis); };
  std::vector<double> shares;
  for (int axis = 0; axis < box.dimension(); ++axis)
    if (axis != model.time_axis) shares.push_back(share(axis));
  std::sort(shares.begin(), shares.end());
  const double duration = model.time_axis ? lasting_share(model, box, *model.time_axis) : 1;
  if (shares.size() > 1 || (model.time_axis && !shares.empty()))
    shares[0] = std::max(shares[0], std::min(duration, shares.size() > 1 ? shares[1] : 1));
  if (model.time_axis)
    shares.push_back(shares.empty() ? duration : std::max(duration, shares[0] * shares[0]));
  const double reach = box.dimension() == 1 ? 1e5 : box.dimension() == 2 ? 50 : 5;
  return std::min(1.0,
                  reach * std::sqrt(std::accumulate(shares.begin(), shares.end(), 1.0, std::multiplies<>())));
}

bool overlap_across(const Domain& domain, const Box& a, const Box& b, int except) {
  for (int axis = 0; axis < a.dimension(); ++axis)
    if (axis != except &&
        std::min(a.hi[axis], b.hi[axis]) - std::max(a.lo[axis], b.lo[axis]) < least_width(domain, axis) / 16)
      return false;
  return true;
}

}  // namespace jetspan::detail::least_squares
