#pragma once

// A solution on the equation's own layer as a list of numbers, which docs/solution-file.md describes.

#include "solve/basis/trefftz/multipole_sum.h"

namespace jetspan::detail {

std::vector<double> numbers_of(const trefftz::MultipoleSum& sum);
/// Throws InputError.
std::shared_ptr<const Basis> multipoles_from(const Model& model, const std::vector<double>& numbers);

}  // namespace jetspan::detail
