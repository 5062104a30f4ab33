#pragma once

#include <span>
#include <string>
#include <vector>
#include "io/plot/colors.h"

namespace jetspan::detail {

/// The range of an axis or a colour bar.
struct Scale {
  struct Tick {
    double value = 0;
    std::string text;
  };

  double lo = 0, hi = 1;
  bool logarithmic = false;
  bool clipped = false;    ///< Some values lie beyond it.
  bool diverging = false;  ///< Zero is in the middle, and the colours show the sign.

  /// Around the finite values, with `margin` of the range added at each end. Rounding noise on a constant is
  /// not blown up to fill it.
  static Scale around(std::span<const double> values, double margin = 0);
  /// For colours. It diverges if both signs matter, and leaves out a spike, as at a singular corner.
  static Scale of_field(std::span<const double> values);
  /// Whole decades around the positive values.
  static Scale decades_around(std::span<const double> values);

  /// 0 at `lo` and 1 at `hi`.
  double fraction(double value) const;
  Color color_at(double fraction) const {
    return diverging ? diverging_color(fraction) : map_color(fraction);
  }
  /// At most about `count` round values.
  std::vector<Tick> ticks(int count) const;
};

}  // namespace jetspan::detail
