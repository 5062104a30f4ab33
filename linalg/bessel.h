#pragma once

#include <array>
#include <complex>

namespace jetspan::detail {

/// The modified Bessel functions K_0(z) and K_1(z), for z other than zero with a real part that is not
/// negative. On the imaginary axis they are Hankel functions.
std::array<std::complex<double>, 2> bessel_k(std::complex<double> z);

}  // namespace jetspan::detail
