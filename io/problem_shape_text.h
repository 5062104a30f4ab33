#pragma once

#include "core/problem/shape_entry.h"

namespace jetspan::detail {

/// The keys of an inline table that states the shape by itself, with what its file held.
std::string shape_keys(const ShapeEntry& shape);

}  // namespace jetspan::detail
