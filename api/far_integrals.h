#pragma once

#include <functional>

#include "io/solution_file.h"

namespace jetspan::detail {

/// Evaluates something on an outcome, and returns the `far_error` of that.
using FarReading = std::function<double(const Outcome&)>;

/// A tolerance holds where the solution is, and an integral to infinity may weigh what lies far beyond. So
/// this calls `read` on ever finer solves of the problem, until its integrals are about as exact as the
/// solution. Throws InputError if they converge, and cannot be made so.
void read_with_far_integrals(const Solved& solved, int threads, const FarReading& read);

}  // namespace jetspan::detail
