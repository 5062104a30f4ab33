#pragma once

// Quadrature on a brick that surfaces cut, by lines within slices.
//
// Along the innermost axis the crossings are exact. Each outer axis is divided at its events, where the
// pattern of crossings further in changes, so that the integrand is smooth between them. Where a surface is
// tangent to the lines at an event, the crossings behave as a square root, which crowding the nodes as a sine
// does removes. See Saye, SIAM J. Sci. Comput. 37 (2015), for the reduction of dimension.

#include <cstdint>
#include <functional>

#include "core/cut/surface.h"

namespace jetspan::detail {

/// A brick, perhaps flat, with the surfaces that may cross it. None has a knot in it.
struct CutCell {
  static constexpr std::size_t max_surfaces = 64;
  using Mask = std::uint64_t;  ///< One bit for each surface.

  Brick brick;
  std::vector<const Surface*> surfaces;

  /// The surfaces that the point is above.
  Mask mask_at(const Vector3& point) const;
};

/// The whole brick, whatever its knots, with those of the surfaces that may cross it.
CutCell cell_on(const Brick& brick, std::span<const Surface* const> surfaces);

/// Divides a brick at the knots of those surfaces that may cross it. A cell with surfaces is then halved
/// `halvings` more times.
std::vector<CutCell> cut_cells(const Brick& brick, std::span<const Surface* const> surfaces,
                               int halvings = 0);

struct RuleOrder {
  /// Gauss points along a plain stretch. With 0, each region merely gets a point or more.
  int count = 0;
  double accuracy = 1e-6;  ///< Of the geometry, relative to the cell.
  bool rough = false;      ///< The integrand may be singular on any surface or face.
};

/// A line through a cell, and the measure across it that it stands for.
struct Line {
  struct Crossing {
    double position = 0;
    CutCell::Mask surfaces = 0;  ///< Several, if they coincide there.
  };

  int axis = 0;
  Vector3 point{};
  double weight = 1;
  /// Ascending. The first and the last are the line's ends, and have no surface.
  std::span<const Crossing> crossings;

  int stretch_count() const { return static_cast<int>(crossings.size()) - 1; }
  Interval stretch(int k) const { return {crossings[k].position, crossings[k + 1].position}; }
  /// A point within a stretch. It is off centre, where symmetric shapes tend to touch.
  Vector3 probe(int k) const { return moved(point, axis, std::lerp(stretch(k).lo, stretch(k).hi, 0.4637)); }
  /// Appends a rule for a stretch.
  void add_rule(int k, const RuleOrder& order, Points& points) const;
};

/// The axis along which lines meet the cell's surfaces most squarely.
int best_axis(const CutCell& cell);

/// The axis along which lines meet a surface squarely all over the cell, if there is one.
std::optional<int> sure_axis(const Brick& brick, const Surface& surface);

/// The tensor rule on a whole brick.
Points brick_rule(const Brick& brick, int dimension, const RuleOrder& order);

/// The points inside a plane cell at which two of its surfaces meet.
std::vector<Vector3> meetings(const CutCell& cell);

/// Visits the lines along `axis` of a rule on the cell. A cell that is a point has one line, of length 1.
/// Returns whether a surface is rough, as in `Creases`.
bool sweep(const CutCell& cell, int axis, const RuleOrder& order,
           const std::function<void(const Line&)>& visit);

}  // namespace jetspan::detail
