#include "nn/multipoles.h"

#include <doctest/doctest.h>

#include <numbers>

#include "core/geometry/gauss.h"
#include "linalg/bessel.h"
#include "nn/harmonics.h"

namespace jetspan::detail {
namespace {

using Complex = std::complex<double>;
using Point = std::array<double, 3>;
constexpr double half_turn = std::numbers::pi;

double value_at(const MultipoleFamily& family, const Multipoles& sum, Point point) {
  MultipoleTable::Extent extent;
  extent.include(family.dimension, sum);
  MultipoleTable table;
  table.fill(family, extent, column_of(std::span(point).first(family.dimension)));
  double value = 0;
  for (const auto& term : sum.terms) value += term.value * table[term.key][0];
  return value;
}

TEST_CASE("K_0 and K_1 agree with the standard library on both axes") {
  for (const double x : {1e-9, 0.03, 1.0, 1.99, 2.01, 3.3, 20.0, 90.0}) {
    const auto real = bessel_k(x), wave = bessel_k({0, -x});
    for (const int n : {0, 1}) {
      CHECK(std::abs(real[n] / std::cyl_bessel_k(n, x) - 1.0) < 1e-14);
      const Complex hankel(std::cyl_bessel_j(n, x), std::cyl_neumann(n, x));
      // The standard library's own error grows with the argument.
      CHECK(std::abs(wave[n] / (half_turn / 2 * std::pow(Complex(0, 1), n + 1) * hankel) - 1.0) <
            1e-14 * (1 + x));
    }
  }
}

TEST_CASE("harmonics on the sphere are orthonormal") {
  constexpr int degree = 6, count = first_harmonic(3, degree + 1), turns = 2 * degree + 1;
  Matrix gram(count, count), values(count, 1);
  for (const auto [z, weight] : gauss_nodes({-1, 1}, degree + 1))
    for (int k = 0; k < turns; ++k) {
      const double angle = 2 * half_turn * k / turns, radius = std::sqrt(1 - z * z);
      Point direction{radius * std::cos(angle), radius * std::sin(angle), z};
      evaluate_harmonics(column_of(direction), degree, values);
      for (int i = 0; i < count * count; ++i)
        gram.values()[i] += weight / (2 * turns) * values(i / count, 0) * values(i % count, 0);
    }
  double worst = 0;
  for (int i = 0; i < count * count; ++i)
    worst = std::max(worst, std::abs(gram.values()[i] - (i / count == i % count ? 1 : 0)));
  CHECK(worst < 1e-14);
}

TEST_CASE("the derivatives of every kind of multipole agree with differences") {
  const Point point{0.7, -0.5, 0.4};
  for (const int dimension : {2, 3})
    for (const bool is_regular : {false, true})
      for (const Complex lambda : {Complex(0), Complex(3), Complex(-400), Complex(-2, -9)})
        for (int index = 0; index < 3 * first_harmonic(dimension, 5); ++index) {
          const MultipoleFamily family{dimension, lambda, is_regular};
          const Multipoles function{
              {{{index / 3, lambda == 0.0 ? index % 3 : 0, lambda != 0.0 && index % 3 == 1}, 1}}};
          for (int axis = 0; axis < dimension; ++axis) {
            constexpr double step = 2e-4;
            const auto at = [&](double shift) {
              Point moved = point;
              moved[axis] += shift * step;
              return value_at(family, function, moved);
            };
            Powers orders{};
            orders[axis] = 1;
            const double slope = value_at(family, family.derivative(function, orders), point);
            // The rule's error is about (k step)^4 / 30, with k up to 20.
            CHECK(std::abs((8 * (at(1) - at(-1)) - at(2) + at(-2)) / (12 * step) - slope) <=
                  1e-9 * (std::abs(slope) + std::abs(at(0))));
          }
        }
}

TEST_CASE("the inverse Laplacian of a polynomial gives it back") {
  for (const int dimension : {2, 3}) {
    const Polynomial source =
        Polynomial{{{{0, 0, 0}, 2}, {{5, 2, dimension - 2}, -3}, {{0, 4, 0}, 1}}}.tidy();
    Polynomial rest = apply_symbol(squared_norm(dimension), inverse_laplacian(source, dimension));
    REQUIRE(!rest.empty());
    rest.add(source, -1);
    CHECK(rest.tidy().empty());
  }
}

}  // namespace
}  // namespace jetspan::detail
