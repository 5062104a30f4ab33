#include "io/plot/raster.h"

#include <algorithm>
#include <cmath>

#include "io/plot/encoding.h"

namespace jetspan::detail {

void Raster::spread(const std::vector<bool>& vacant) {
  const std::vector<double> old = values;
  for (Index i = 0; i < width * height; ++i) {
    const Index column = i % width;
    for (const Index from : {column > 0 ? i - 1 : i, column + 1 < width ? i + 1 : i, i - width, i + width})
      if (vacant[i] && std::isnan(values[i]) && from >= 0 && from < width * height) values[i] = old[from];
  }
}

std::string Raster::uri(const Scale& scale) const {
  std::vector<Color> table(512);
  const auto last = static_cast<double>(table.size() - 1);
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = scale.color_at(static_cast<double>(i) / last);
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Color color = std::isfinite(values[i])
                            ? table[std::lround(last * std::clamp(scale.fraction(values[i]), 0.0, 1.0))]
                            : Color{200, 200, 200};
    // A shine on the brightest faces keeps the shape plain in the map's darkest colours.
    for (const std::uint8_t part : color)
      bytes.push_back(light.empty() ? part
                      : std::isnan(light[i])
                          ? 255
                          : static_cast<std::uint8_t>(light[i] * (0.86 * part + 35 * std::pow(light[i], 3))));
  }
  return png_uri(bytes, static_cast<int>(width), static_cast<int>(height));
}

}  // namespace jetspan::detail
