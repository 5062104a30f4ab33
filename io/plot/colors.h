#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace jetspan::detail {

using Color = std::array<std::uint8_t, 3>;

/// The colour map, from dark violet at 0 to yellow at 1. Its perceived lightness rises evenly.
Color map_color(double fraction);

/// For signed values: from blue at 0 through a pale grey to red at 1.
Color diverging_color(double fraction);

/// As `#rrggbb`.
std::string hex(const Color& color);

}  // namespace jetspan::detail
