#pragma once

// Sets made of convex bodies and shells, known through their chords and through boxes that shrink around
// them.

#include "core/geometry/piece.h"
#include "core/geometry/primitive.h"

namespace jetspan::detail {

/// A set, as the two questions that locate it.
struct Solid {
  /// Of the line through a point along an axis.
  std::function<Intervals(std::span<const double>, int)> chords;
  /// Shrinks a box around its part of the set or, with `outside`, of the rest. Exact for a single box, ball
  /// or upright cylinder; otherwise it may stay too large. Nothing if that part is certainly no more than
  /// rounding.
  std::function<std::optional<Box>(const Box&, bool outside)> shrink;
};

/// The set keeps a reference to `shape`.
Solid solid_of(const Shape& shape, double tolerance);
Solid solid_union(Solid a, Solid b);
Solid solid_intersection(Solid a, Solid b);
Solid solid_complement(Solid solid);
/// For points and boxes in a plane across `axis`: the set as it is in the parallel plane at `position`.
Solid solid_at(Solid solid, int axis, double position);

/// A box that holds a part of a set.
struct Cell {
  Box box;
  bool full = false;
  std::vector<double> witness;  ///< A point of that part, unless the cell is full.
};

/// Appends cells that cover the set's part of `box`, with parts that lie far apart in different cells.
void add_cells(const Solid& solid, const Box& box, double tolerance, std::vector<Cell>& cells);

std::unique_ptr<Piece> cell_piece(const Solid& solid, const Cell& cell, double tolerance,
                                  std::vector<double> normal = {});

}  // namespace jetspan::detail
