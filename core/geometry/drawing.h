#pragma once

#include <string>
#include <vector>

#include "core/geometry/vectors.h"

namespace jetspan::detail {

/// One smooth line of a drawing. An affine map acts on its points alone.
struct Stroke {
  enum class Kind {
    line,    ///< Between two points.
    arc,     ///< c + (a - c) cos s + (b - c) sin s,  for the points c, a and b, with s between two numbers.
    bezier,  ///< A rational Bezier curve: its control points, and their weights.
  };
  Kind kind = Kind::line;
  std::vector<Vector2> points;
  std::vector<double> numbers;
  int label = 0;
  int line = 0;  ///< Of its file, or 0.

  static Stroke segment(const Vector2& from, const Vector2& to) { return {Kind::line, {from, to}}; }
  /// `first` and `second` lead from the centre to the points at the angles 0 and pi/2.
  static Stroke ellipse(const Vector2& center, const Vector2& first, const Vector2& second, double from,
                        double to) {
    return {Kind::arc, {center, center + first, center + second}, {from, to}};
  }
  /// The arc of a circle that turns by `angle`, to the left, on its way between two points.
  static Stroke bend(const Vector2& from, const Vector2& to, double angle);
};

/// Strokes in any order and direction, which are to join into closed outlines.
struct Drawing {
  std::vector<Stroke> strokes;
  /// By label: the parts that a stroke belongs to, the widest first.
  std::vector<std::vector<std::string>> labels{{}};
};

}  // namespace jetspan::detail
