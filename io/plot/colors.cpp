#include "io/plot/colors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace jetspan::detail {
namespace {

std::uint8_t srgb_byte(double linear) {
  linear = std::clamp(linear, 0.0, 1.0);
  const double encoded = linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * encoded));
}

Color from_oklab(double lightness, double chroma, double degrees) {
  const double hue = degrees * std::numbers::pi / 180, a = chroma * std::cos(hue), b = chroma * std::sin(hue);
  const auto cube = [](double value) { return value * value * value; };
  const double l = cube(lightness + 0.3963378 * a + 0.2158038 * b);
  const double m = cube(lightness - 0.1055613 * a - 0.0638542 * b);
  const double s = cube(lightness - 0.0894842 * a - 1.2914855 * b);
  return {srgb_byte(4.0767417 * l - 3.3077116 * m + 0.2309699 * s),
          srgb_byte(-1.2684380 * l + 2.6097574 * m - 0.3413194 * s),
          srgb_byte(-0.0041961 * l - 0.7034186 * m + 1.7076147 * s)};
}

}  // namespace

// A helix in the Oklab colour space, where equal distances look equally different. The chroma dips in the
// middle because screens cannot show a strong teal.
Color map_color(double fraction) {
  const double f = std::isnan(fraction) ? 0 : std::clamp(fraction, 0.0, 1.0);
  return from_oklab(std::lerp(0.29, 0.92, f), 0.092 + 0.24 * (f - 0.42) * (f - 0.42), std::lerp(312, 104, f));
}

Color diverging_color(double fraction) {
  const double size = std::min(std::abs(2 * fraction - 1), 1.0);
  return from_oklab(std::lerp(0.96, 0.42, size), 0.16 * std::sin(1.9 * size),
                    fraction < 0.5 ? 245 + 20 * size : 45 - 23 * size);
}

std::string hex(const Color& color) {
  return fmt::format("#{:02x}{:02x}{:02x}", color[0], color[1], color[2]);
}

}  // namespace jetspan::detail
