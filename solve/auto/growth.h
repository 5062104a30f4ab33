#pragma once

#include "solve/auto/attempt.h"

namespace jetspan::detail::automatic {

/// How quickly the equations' terms without derivatives make a small disturbance grow: the largest mean over
/// the slab of -b / a, among the pairs of terms a u_t + b u. It is at least zero. The attempt must still have
/// its linearisation.
double growth_rate(const Attempt& attempt, int time_axis);

}  // namespace jetspan::detail::automatic
