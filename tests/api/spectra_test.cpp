// Complex eigenvalues, and eigenproblems that are rewritten.

#include <cmath>

#include "tests/support/stated.h"

namespace jetspan {
namespace {

using testing::check_contains;
using testing::near;
using testing::solved;

void check_spectrum(const Solution& solution, const std::vector<std::complex<double>>& expected) {
  const Summary& summary = solution.summary();
  REQUIRE(summary.eigenvalues.size() == expected.size());
  REQUIRE(summary.eigenvalues_im.size() == expected.size());
  for (std::size_t k = 0; k < expected.size(); ++k)
    CHECK(std::abs(std::complex(summary.eigenvalues[k], summary.eigenvalues_im[k]) / expected[k] - 1.0) <
          1e-6);
}

TEST_CASE("a real problem with conjugate pairs is solved as a complex one") {
  const Solution solution = testing::reopened(solved(R"(
    unknowns = ["u", "v"]
    equations = ["u_xx + 3*v = E*u", "v_xx - 3*u = E*v"]
    conditions = ["u = v = 0 on boundary"]
    domain.x = [0, "pi"]
    eigen = { value = "E", count = 4 })"));
  check_spectrum(solution, {{-4, -3}, {-4, 3}, {-1, -3}, {-1, 3}});
  check_contains(solution.summary().notes.at(0), "complex = true");
  CHECK(solution.value("im(v/u)", {1}, {.mode = 4}) == near(1));
  CHECK(solution.value("im(E)", {1}, {.mode = 4}) == near(3));
}

TEST_CASE("an eigenvalue that multiplies a slope in a condition has only as many values as there are") {
  const double half = 0.8, growth = std::sqrt((1 / std::tanh(half) - half) * (half - std::tanh(half))) / 1.6;
  check_spectrum(solved(R"(
    unknowns = ["p"]
    complex = true
    equations = ["p_zz = 1.6^2*p"]
    conditions = ["c*p_z + p = 0 at z = 0", "(c - 1)*p_z + p = 0 at z = 1"]
    domain.z = [0, 1]
    eigen = { value = "c", count = 2, near = 0.5 })"),
                 {{0.5, -growth}, {0.5, growth}});
}

TEST_CASE("a string with a damped end has the eigenvalue and its square") {
  check_spectrum(solved(R"(
    unknowns = ["u"]
    complex = true
    equations = ["u_xx + k^2*u = 0"]
    conditions = ["u = 0 at x = 0", "u_x = 0.5*i*k*u at x = 1"]
    domain.x = [0, 1]
    eigen = { value = "k", count = 2, near = "3 - 0.5*i" })"),
                 {{pi / 2, -std::atanh(0.5)}, {3 * pi / 2, -std::atanh(0.5)}});
}

TEST_CASE("a lossy drum keeps its double eigenvalue") {
  const std::complex<double> unit = pi * pi / std::complex(1.0, 0.1);
  check_spectrum(solved(R"(
    unknowns = ["u"]
    complex = true
    equations = ["-laplace(u) = E*(1 + 0.1*i)*u"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [0, 1], y = [0, 1] }
    eigen = { value = "E", count = 3 })"),
                 {2.0 * unit, 5.0 * unit, 5.0 * unit});
}

TEST_CASE("a well far out on the whole line is found, and a continuous spectrum is named") {
  const std::string wells = R"toml(
    unknowns = ["u"]
    equations = ["-u_xx - (2*sech(x)^2 + 6*sech(x - 100)^2)*u = E*u"]
    conditions = ["u = 0 at infinity"]
    domain.x = [-inf, inf]
    eigen.value = "E"
  )toml";
  CHECK(solved(wells + "eigen.near = -5").summary().eigenvalues.at(0) == near(-4));
  check_contains(testing::attempted(Problem::from_text(wells + "eigen.near = 1")).summary().message,
                 "continuous spectrum");
}

TEST_CASE("the gradients of a cavity are skipped, also with an inner corner or two materials") {
  const std::string cavity = R"(
    unknowns = ["a", "b"]
    equations = ["diff(b_x - a_y, y) = E*a", "-diff(b_x - a_y, x) = E*b"]
    conditions = ["a*ny - b*nx = 0 on boundary"]
    eigen = { value = "E", count = 2 }
    shapes.room = { type = "box", min = [0, 0], max = [3, 2] }
    shapes.notch = { type = "box", min = [2, 1], max = [4, 3] }
  )";
  const Summary summary = solved(cavity + "domain.shape = 'room'", 1e-4).summary();
  CHECK(summary.eigenvalues.at(0) == near(pi * pi / 9, 1e-4));
  CHECK(summary.eigenvalues.at(1) == near(pi * pi / 4, 1e-4));
  check_contains(summary.notes.at(0), "null space is skipped");

  // Dauge's benchmark, whose first mode is infinite at the corner.
  const Solution bent = testing::reopened(solved(cavity + R"(
    shapes.square = { type = "box", min = [1, 0], max = [3, 2] }
    domain.shape = "square - notch")",
                                                 1e-4));
  CHECK(bent.summary().eigenvalues.at(0) == near(1.47562182408, 1e-5));
  CHECK(bent.summary().eigenvalues.at(1) == near(3.53403136678, 1e-5));
  CHECK(bent.value("integral(a^2 + b^2)", {1.5, 0.5}) == near(1, 1e-4));

  // Along a layered strip, b = sin(k n x) and sin(k (2 - x)) meet at x = 1. For n = 2 that has tan(k)^2 = 2.
  const Summary layers = solved(R"toml(
    complex = true
    unknowns = ["a", "b"]
    equations = ["curl(curl([a, b])) = E*if(x < 1, 4, 1)*(1 + i)*[a, b]"]
    conditions = ["b = 0 at x = 0", "b = 0 at x = 2", "a = 0 at y = 0", "a = 0 at y = 0.1"]
    domain = { x = [0, 2], y = [0, 0.1] }
    eigen.value = "E")toml")
                             .summary();
  CHECK(layers.eigenvalues.at(0) == near(std::pow(std::atan(std::sqrt(2)), 2) / 2));
  CHECK(layers.eigenvalues_im.at(0) == near(-layers.eigenvalues.at(0)));
}

TEST_CASE("the modes of a drift are not made orthogonal at a loose tolerance") {
  const Solution solution = solved(R"(
    unknowns = ["u"]
    equations = ["-u_xx + 12*u_x = E*u"]
    conditions = ["u = 0 on boundary"]
    domain.x = [0, 1]
    eigen = { value = "E", count = 2 })",
                                   0.1);
  CHECK(solution.value("u", {0.9}, {.mode = 2}) / solution.value("u", {0.6}, {.mode = 2}) ==
        near(std::exp(1.8), 0.1));
}

TEST_CASE("a strong drift does not move the eigenvalues") {
  const Solution solution = testing::reopened(solved(R"(
    unknowns = ["u"]
    equations = ["-u_xx + 200*u_x = E*u"]
    conditions = ["u = 0 on boundary"]
    domain.x = [0, 1]
    eigen = { value = "E", count = 2 })"));
  CHECK(solution.summary().eigenvalues.at(1) - 1e4 == near(4 * pi * pi));
  const double size = std::sqrt((1 / 200.0 - 200 / (4e4 + 4 * pi * pi)) / 2);
  CHECK(solution.value("u", {0.99}) == near(std::exp(-1) * std::sin(0.99 * pi) / size));
}

}  // namespace
}  // namespace jetspan
