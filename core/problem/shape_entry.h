#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "core/language/text.h"

namespace jetspan::detail {

struct Drawing;
class TriangleMesh;

/// A shape as it was stated.
struct ShapeEntry {
  enum class Type { box, ball, polygon, curve, cylinder, drawing, surface, extrude, revolve };
  Text name;
  Type type = Type::box;
  /// A box's min and max; a ball's centre; a polygon's x and y; a curve's range of s and its x and y; a
  /// cylinder's two ends; an extrusion's range of z.
  std::vector<Text> first, second;
  Text radius;
  Text section;              ///< The plane shape that is extruded or revolved, as an expression of names.
  std::vector<Text> fillet;  ///< One radius, or one for each corner.
  /// Applied in this order. The angles are in degrees.
  std::vector<Text> scale, rotate, move;

  /// A polygon's corners if they are plain numbers, in place of `first` and `second`.
  std::shared_ptr<const std::vector<std::array<double, 2>>> corners;
  std::shared_ptr<const Drawing> drawing;
  std::shared_ptr<const TriangleMesh> mesh;
  std::string origin;  ///< What its file held, for a person to read.
};

}  // namespace jetspan::detail
