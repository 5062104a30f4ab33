#include "linalg/bessel.h"

#include <cmath>
#include <numbers>

namespace jetspan::detail {
namespace {

using Complex = std::complex<double>;

// DLMF 10.31.1 and 10.31.2.
std::array<Complex, 2> by_series(Complex z) {
  const Complex quarter = 0.25 * z * z,
                logarithm(0.5 * std::log(0.25 * std::norm(z)) + std::numbers::egamma, std::arg(z));
  Complex term = 1, first = 0, second = 0;
  double harmonic = 0;
  for (int k = 1; std::norm(term) > 1e-35; ++k) {
    const double step = 1.0 / k;
    first += term * (harmonic - logarithm);
    second += term * step * (logarithm - (harmonic + 0.5 * step));
    harmonic += step;
    term *= quarter * (step * step);
  }
  return {first, std::conj(z) / std::norm(z) + 0.5 * z * second};
}

// DLMF 10.32.8, as an integral over the real line:  K_n = c exp(-z) int exp(-s^2) s^(2n) (2z + s^2)^(n - 1/2)
// ds,  with c = 1 and 1/z. The integrand is analytic in a strip of half-width sqrt(|z|), so the trapezoidal
// rule converges geometrically.
std::array<Complex, 2> by_quadrature(Complex z) {
  constexpr int count = 32;
  constexpr double step = 0.21;
  static const std::array<double, count> weights = [] {
    std::array<double, count> all{};
    for (int k = 0; k < count; ++k) all[k] = 2 * step * std::exp(-std::pow((k + 0.5) * step, 2));
    return all;
  }();
  const double x = 2 * z.real(), y = 2 * z.imag();
  double first_re = 0, first_im = 0, second_re = 0, second_im = 0;
#pragma omp simd reduction(+ : first_re, first_im, second_re, second_im)
  for (int k = 0; k < count; ++k) {
    const double square = (k + 0.5) * step * (k + 0.5) * step, shifted = x + square,
                 modulus = std::sqrt(shifted * shifted + y * y);
    const double re = std::sqrt(0.5 * (modulus + shifted)), both = 1 / (re * modulus),
                 im = 0.5 * y * both * modulus;
    first_re += weights[k] * re * re * both;
    first_im -= weights[k] * im * re * both;
    second_re += weights[k] * square * re;
    second_im += weights[k] * square * im;
  }
  const Complex decay = std::exp(-z);
  return {decay * Complex(first_re, first_im),
          decay * Complex(second_re, second_im) * (std::conj(z) / std::norm(z))};
}

}  // namespace

std::array<Complex, 2> bessel_k(Complex z) { return std::norm(z) < 4 ? by_series(z) : by_quadrature(z); }

}  // namespace jetspan::detail
