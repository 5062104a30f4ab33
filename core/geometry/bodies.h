#pragma once

#include "core/domain.h"

namespace jetspan::detail {

/// Whether the domain falls into pieces. In the plane that is exact. In space it is true if the bounds of the
/// shapes that are joined do not hang together.
bool may_be_several_bodies(const Domain& domain);

}  // namespace jetspan::detail
