#pragma once

#include <complex>
#include <vector>

namespace jetspan::detail {

/// The roots other than zero, with their multiplicity, of the polynomial with these coefficients, lowest
/// first. None if it is zero everywhere.
std::vector<std::complex<double>> nonzero_roots(std::vector<std::complex<double>> coefficients);

}  // namespace jetspan::detail
