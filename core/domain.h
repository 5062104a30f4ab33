#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/points.h"
#include "core/shape.h"

namespace jetspan::detail {

class Region;

/// A coordinate that runs over an interval, whatever the others are.
struct Range {
  Interval interval;
  /// False for time, a parameter or a periodic axis: `on boundary` skips its ends.
  bool has_boundary = true;
};

/// What a box shares with a domain.
struct Overlap {
  Box box;           ///< The bounding box of the shared part.
  bool cut = false;  ///< The domain fills only part of `box`.
};

/// A shape, over the first coordinates, times ranges over the rest. Either may be missing.
/// Every method may be called from several threads at once.
class Domain {
 public:
  Domain() = default;
  /// Throws InputError, without a place, if the shape is empty.
  Domain(ShapePtr shape, std::vector<Range> ranges);

  int dimension() const { return bounds_.dimension(); }
  /// How many of the coordinates belong to the shape.
  int shape_dimension() const { return dimension() - static_cast<int>(ranges_.size()); }
  const ShapePtr& shape() const { return shape_; }
  const std::vector<Range>& ranges() const { return ranges_; }
  /// Of an open domain: a window round its bodies and materials, to which all but `contains` keep.
  const Box& bounds() const { return bounds_; }
  /// Whether it reaches to infinity.
  bool is_open() const { return is_open_; }

  /// Whether the point is in the closed domain, up to rounding.
  bool contains(std::span<const double> point) const;
  /// The parts of the line through `point` along `axis` that lie in the closed domain, in ascending order.
  std::vector<Interval> chords(std::span<const double> point, int axis) const;
  /// Nothing if the box and the domain share no volume. For a slice: no volume of the slice's own dimension.
  std::optional<Overlap> overlap(const Box& box) const;
  /// Positions along an axis, strictly inside the bounds, of the boundary's corners and of its flat parts
  /// across that axis. Patch edges belong there.
  std::vector<double> corners(int axis) const;
  /// The smallest pieces of the basic shapes' boundaries that names tell apart.
  std::vector<PartNames> faces() const;
  /// The names that `on NAME` accepts.
  std::vector<std::string> part_names() const;

  /// The box within the bounds; nothing if no more than rounding is left of an axis along which it is not
  /// flat.
  std::optional<Box> clip(const Box& box) const;
  /// The distance along an axis, near a position, below which two places are the same.
  double tolerance(int axis, double position) const;
  /// Null without a shape.
  const Region* region() const { return region_.get(); }

 private:
  bool within_bounds(std::span<const double> point, int skipped_axis) const;

  ShapePtr shape_;
  std::shared_ptr<const Region> region_;
  std::vector<Range> ranges_;
  Box bounds_;
  bool is_open_ = false;
  std::vector<double> slack_;  ///< How far outside, along each axis, a point may be and still count.
};

}  // namespace jetspan::detail
