#pragma once

#include "solve/solution/mean.h"

namespace jetspan::detail {

/// `mean_of` for many coordinates, by rank-1 lattice rules under random shifts. The error is five standard
/// errors of the mean over the shifts. The rules grow until that is `aim` times the size, or to a few seconds
/// of work.
Mean mean_on_lattices(const Domain& domain, const Field& field, const Tape& integrand, double aim,
                      int threads);

}  // namespace jetspan::detail
