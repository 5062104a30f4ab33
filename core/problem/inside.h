#pragma once

#include "core/problem/description.h"

namespace jetspan::detail {

/// Gives `inside(NAME)` as a test on the axes of space, so that its surface cuts patches as any material's
/// does.
Scope::RegionFinder region_finder(const Description& description, std::vector<SyntaxPtr> definitions);

}  // namespace jetspan::detail
