#pragma once

#include "core/points.h"
#include "io/plot/scale.h"

namespace jetspan::detail {

/// Values at the centres of an image's pixels, row by row from the top. NaN where there is none.
struct Raster {
  Index width = 0, height = 0;
  std::vector<double> values;
  /// From 0 to 1 for each pixel, NaN for the background; or empty.
  std::vector<double> light;

  /// Copies values one pixel outwards into the `vacant` pixels, so that the image reaches the outline that
  /// clips it.
  void spread(const std::vector<bool>& vacant);
  std::string uri(const Scale& scale) const;
};

}  // namespace jetspan::detail
