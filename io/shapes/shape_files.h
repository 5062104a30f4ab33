#pragma once

#include <filesystem>
#include <span>

#include "core/problem/shape_entry.h"

namespace jetspan::detail {

/// Gives a polygon its corners, a drawing its strokes, or a surface its facets. Of a drawing, it keeps the
/// parts that `only` names, if it names any. Throws InputError, perhaps without a place.
void read_shape_file(ShapeEntry& shape, const std::filesystem::path& path,
                     std::span<const std::string> only = {});

}  // namespace jetspan::detail
