#pragma once

#include "core/cut/partition.h"

namespace jetspan::detail {

/// Amends the rules on the curved skins so that each part keeps the divergence theorem up to a degree.
///
/// A rule that takes many facets for a curve samples their heights and their normals. The heights stray from
/// the curve by the square of the facets' size, but the normals by its first power. So the volumes and the
/// faces are right to more digits, and the weights times the normals take the least change that agrees with
/// them.
void balance(Partition::Rules& rules, int degree);

}  // namespace jetspan::detail
