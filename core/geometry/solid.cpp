#include "core/geometry/solid.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/interruption.h"

namespace jetspan::detail {
namespace {

using Point = std::span<const double>;

/// `shrunk`, unless it has lost all but rounding of one of the box's free axes.
std::optional<Box> if_substantial(std::optional<Box> shrunk, const Box& box, double tolerance) {
  for (int axis = 0; shrunk && axis < box.dimension(); ++axis)
    if (!box.flat(axis) && shrunk->width(axis) <= tolerance) return std::nullopt;
  return shrunk;
}

// A convex body holds a cross-section of the box if it holds the section's corners. So along each axis the
// rest of the box reaches exactly as far as it does on the box's edges.
std::optional<Box> shrink_outside(const Body& body, const Box& box, double tolerance) {
  if (!if_substantial(body.clip(box), box, tolerance)) return box;
  Box snapped = box;
  for (const Wall& wall : body.walls)
    for (double* face : {&snapped.lo[wall.axis], &snapped.hi[wall.axis]})
      if (std::abs(*face - wall.position) <= tolerance) *face = wall.position;

  const std::vector<int> axes = free_axes(box);
  if (axes.size() > 16) return box;  // Its edges are too many to follow.
  std::vector<double> corner = snapped.lo;
  Box rest = box;
  for (std::size_t along = 0; along < axes.size(); ++along) {
    const int axis = axes[along];
    const double lo = box.lo[axis], hi = box.hi[axis];
    Interval reach{hi, lo};
    for (unsigned edge = 0; edge < 1U << axes.size() && reach.width() < hi - lo; ++edge) {
      if (edge >> along & 1U) continue;
      for (std::size_t k = 0; k < axes.size(); ++k)
        corner[axes[k]] = (edge >> k & 1U ? snapped.hi : snapped.lo)[axes[k]];
      const auto through = body.passage(corner, axis);
      const Interval inside = through ? through->interval : Interval{hi, hi};
      if (inside.lo > lo + tolerance) reach = {lo, std::max(reach.hi, std::min(inside.lo, hi))};
      if (inside.hi < hi - tolerance) reach = {std::min(reach.lo, std::max(inside.hi, lo)), hi};
    }
    if (reach.width() <= tolerance) return std::nullopt;
    rest.lo[axis] = reach.lo;
    rest.hi[axis] = reach.hi;
  }
  return rest;
}

Solid body_solid(const Body& body, double tolerance) {
  return {[&body](Point point, int axis) {
            const auto through = body.passage(point, axis);
            return through ? Intervals{through->interval} : Intervals{};
          },
          [&body, tolerance](const Box& box, bool outside) {
            Interruption::count(50);
            return outside ? shrink_outside(body, box, tolerance)
                           : if_substantial(body.clip(box), box, tolerance);
          }};
}

Solid shell_solid(const Shell& shell, double tolerance) {
  return {[&shell](Point point, int axis) { return shell.chords(Brick::vector_of(point), axis); },
          [&shell, tolerance](const Box& box, bool outside) {
            return if_substantial(shell.shrink(box, outside, tolerance), box, tolerance);
          }};
}

/// The union of two sets or, with `both`, their intersection. The rest of either is the other kind.
Solid combine(Solid first, Solid second, bool both) {
  const auto sets =
      std::make_shared<const std::array<Solid, 2>>(std::array{std::move(first), std::move(second)});
  return {[sets, both](Point point, int axis) {
            const Intervals a = (*sets)[0].chords(point, axis);
            if (both && a.empty()) return a;
            const Intervals b = (*sets)[1].chords(point, axis);
            return both ? intersect(a, b) : unite(a, b);
          },
          [sets, both](const Box& box, bool outside) {
            std::optional<Box> shrunk = (*sets)[0].shrink(box, outside);
            if (both != outside) return shrunk ? (*sets)[1].shrink(*shrunk, outside) : std::nullopt;
            if (shrunk == box) return shrunk;
            if (const auto other = (*sets)[1].shrink(box, outside)) enclose(shrunk, *other);
            return shrunk;
          }};
}

/// Shrinking by one body can let an earlier one shrink the box further.
std::optional<Box> shrink_fully(const Solid& solid, Box box) {
  for (int round = 0; round < 4; ++round) {
    std::optional<Box> shrunk = solid.shrink(box, false);
    if (!shrunk || *shrunk == box) return shrunk;
    box = std::move(*shrunk);
  }
  return box;
}

// Fixes one coordinate after another within what is left of the box, and takes the last from a chord. This
// finds a thin set in many dimensions, where drawing points would not.
std::vector<double> find_witness(const Solid& solid, const Box& box, double tolerance) {
  std::vector<int> axes = free_axes(box);
  for (int attempt = 1; attempt <= 24; ++attempt) {
    std::optional<Box> left = box;
    for (int k = 0; left && k + 1 < std::ssize(axes); ++k) {
      const int axis = axes[k];
      left->lo[axis] = left->hi[axis] = std::lerp(left->lo[axis], left->hi[axis], halton(attempt, k));
      left = solid.shrink(*left, false);
    }
    if (const int last = axes.back(); left)
      for (const Interval& chord : intersect(solid.chords(left->lo, last), {{box.lo[last], box.hi[last]}})) {
        if (chord.width() <= tolerance) continue;
        left->lo[last] = std::midpoint(chord.lo, chord.hi);
        return left->lo;
      }
    std::rotate(axes.begin(), axes.begin() + 1, axes.end());
  }
  return {};
}

std::array<Box, 2> halves(const Box& box, int axis) {
  std::array both{box, box};
  both[0].hi[axis] = both[1].lo[axis] = box.center(axis);
  return both;
}

/// An axis along which the halves of the box shrink to much less than the whole.
std::optional<int> parting_axis(const Solid& solid, const Box& box) {
  for (const int axis : free_axes(box)) {
    double measure = 0;
    for (const Box& half : halves(box, axis))
      if (const auto shrunk = solid.shrink(half, false)) measure += box_measure(*shrunk);
    if (measure < 0.4 * box_measure(box)) return axis;
  }
  return std::nullopt;
}

void add_cells(const Solid& solid, const Box& loose, double tolerance, int depth, std::vector<Cell>& cells) {
  const auto box = shrink_fully(solid, loose);
  if (!box) return;
  if (!solid.shrink(*box, true)) {
    cells.push_back({*box, true});
    return;
  }
  const std::vector<int> axes = free_axes(*box);
  std::optional<int> split = depth < std::ssize(axes) ? parting_axis(solid, *box) : std::nullopt;
  if (!split) {
    std::vector<double> witness = find_witness(solid, *box, tolerance);
    if (!witness.empty()) {
      cells.push_back({*box, false, std::move(witness)});
      return;
    }
    constexpr int max_depth = 9;
    if (depth >= max_depth) return;
    split = axes[depth % axes.size()];
  }
  for (const Box& half : halves(*box, *split))
    if (half.width(*split) > tolerance) add_cells(solid, half, tolerance, depth + 1, cells);
}

}  // namespace

Solid solid_of(const Shape& shape, double tolerance) {
  if (shape.shell) return shell_solid(*shape.shell, tolerance);
  if (shape.body) return body_solid(*shape.body, tolerance);
  Solid second = solid_of(*shape.second, tolerance);
  if (shape.kind == Shape::Kind::first_only) second = solid_complement(std::move(second));
  return combine(solid_of(*shape.first, tolerance), std::move(second), shape.kind != Shape::Kind::either);
}

Solid solid_union(Solid a, Solid b) { return combine(std::move(a), std::move(b), false); }

Solid solid_intersection(Solid a, Solid b) { return combine(std::move(a), std::move(b), true); }

Solid solid_complement(Solid solid) {
  return {
      [chords = std::move(solid.chords)](Point point, int axis) { return complement(chords(point, axis)); },
      [shrink = std::move(solid.shrink)](const Box& box, bool outside) { return shrink(box, !outside); }};
}

Solid solid_at(Solid solid, int axis, double position) {
  return {[chords = std::move(solid.chords), axis, position](Point point, int along) {
            std::vector<double> moved(point.begin(), point.end());
            moved[axis] = position;
            return chords(moved, along);
          },
          [shrink = std::move(solid.shrink), axis, position](const Box& box, bool outside) {
            Box moved = box;
            moved.lo[axis] = moved.hi[axis] = position;
            std::optional<Box> shrunk = shrink(moved, outside);
            if (shrunk) shrunk->lo[axis] = shrunk->hi[axis] = box.lo[axis];
            return shrunk;
          }};
}

void add_cells(const Solid& solid, const Box& box, double tolerance, std::vector<Cell>& cells) {
  add_cells(solid, box, tolerance, 0, cells);
}

std::unique_ptr<Piece> cell_piece(const Solid& solid, const Cell& cell, double tolerance,
                                  std::vector<double> normal) {
  if (cell.full) return std::make_unique<BoxPiece>(cell.box, std::move(normal));
  const auto chords = [raw = solid.chords, tolerance, box = cell.box](Point point, int axis) {
    return tidy(intersect(raw(point, axis), {{box.lo[axis], box.hi[axis]}}), tolerance);
  };
  return std::make_unique<CutPiece>(cell.box, CutPiece::Outlines{chords, {}, cell.witness},
                                    std::move(normal));
}

}  // namespace jetspan::detail
