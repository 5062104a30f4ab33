#pragma once

// Norms are sums of squares, which leave the range of doubles long before the values do.

#include "solve/solution/result.h"

namespace jetspan::detail {

/// For each unknown, a power of two near its size in the field if that size is extreme, and otherwise 1.
std::vector<double> extreme_units(const Model& model, const Field& field);

/// The same problem, for the unknowns over their units.
Model in_units(Model model, const std::vector<double>& units);

/// Makes a solution of that problem one of the original.
void restore_units(const std::vector<double>& units, Mode& mode);

}  // namespace jetspan::detail
