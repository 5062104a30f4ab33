// Integrals and means of a solution, against closed forms.

#include <doctest/doctest.h>

#include <cmath>

#include "jetspan/jetspan.h"

using namespace jetspan;

namespace {

/// u = 1 + x on a domain.
Solution ramp(const std::string& domain, const std::string& equation = "laplace(u) = 0") {
  return solve(Problem::from_text("unknowns = ['u']\nequations = ['" + equation +
                                  "']\nconditions = ['u = 1 + x on boundary']\n" + domain),
               {.tolerance = 1e-9, .threads = 1});
}

/// The solves here are exact to rounding, so `share` is what the cubature aims at, with a margin.
void check(const Solution& solution, const std::vector<double>& inside, double share,
           std::initializer_list<std::pair<std::string, double>> cases) {
  for (const auto& one : cases) {
    CAPTURE(one.first);
    CHECK(solution.values(one.first.c_str(), inside)[0] ==
          doctest::Approx(one.second).scale(0).epsilon(share));
  }
}

const std::string line = "domain.x = [0, 1]", square = "domain = { x = [0, 1], y = [0, 1] }";
const double root_pi = std::sqrt(pi);

}  // namespace

TEST_CASE("an integral on a line follows switches, peaks and singular ends") {
  check(ramp(line), {0.5}, 1e-9,
        {{"integral(if(x < 0.3, u, 0))", 0.345},
         {"mean(u > 1.37)", 0.63},
         {"mean(sin(40*pi*u) > 0.5)", 1.0 / 3},
         {"mean(abs(u - 1.37) < 1e-5)", 2e-5},
         {"integral(u*exp(-((x - 0.37)/1e-6)^2))", 1.37e-6 * root_pi},
         {"integral(u + 1e3*exp(-((u - 1.37)/1e-4)^2))", 1.5 + 0.1 * root_pi},
         {"integral(tanh((x - 0.501)/1e-5))", -0.002},
         {"integral(u/sqrt(x))", 8.0 / 3},
         {"integral(sin(x - 0.5)/(x - 0.5))", 0.9862148360861334}});
}

TEST_CASE("an integral in the plane follows switches on the coordinates and on the solution") {
  check(ramp(square), {0.5, 0.5}, 1e-9,
        {{"integral(if(x < 0.3, u, 0))", 0.345},
         {"mean(u > 1.37)", 0.63},
         {"mean(u + y > 1.5 and y < 0.75)", 0.625},
         {"integral(if((x - 0.4)^2 + (y - 0.3)^2 < 0.04, u, 0))", 1.4 * pi * 0.04},
         {"mean((u - 1.4)^2 + (y - 0.3)^2 < 1e-6)", pi * 1e-6},
         {"mean(sin(2*pi*u)*sin(3*pi*y) > 0)", 0.5},
         {"integral(max(0, 1e-4 - (u - 1.4)^2 - (y - 0.3)^2))", pi * 1e-8 / 2},
         {"integral(abs(u - 1.25))", 0.3125},
         {"integral(u*exp(-((x - 0.37)/1e-4)^2)*exp(-((y - 0.81)/1e-4)^2))", 1.37e-8 * pi},
         {"integral(u + exp(-((x + y - 0.7)/1e-2)^2))", 1.5 + 0.7 * 1e-2 * root_pi},
         {"mean(atan2(y - 0.25, x - 0.5) > pi/2)", 0.375},
         {"integral(1/sqrt((x - 0.5)^2 + (y - 0.5)^2))", 4 * std::asinh(1.0)}});
}

TEST_CASE("an integral follows a curved boundary and an interface") {
  const std::string disk = "domain.shape = 'a'\nshapes.a = { type = 'disk', center = [0, 0], radius = 1 }";
  check(ramp(disk), {0, 0}, 1e-9,
        {{"integral(u > 1.5)", pi / 3 - std::sqrt(0.75) / 2},
         {"integral(u^2)", 1.25 * pi},
         {"integral(exp(-((x - 0.3)^2 + y^2)/1e-8))", 1e-8 * pi}});
  // The conductivity does not change along the flux, so u is still 1 + x.
  check(ramp(square + "\ndefine.k = 'if(x + y < 0.7, 3, 1)'", "u_xx + diff(k*u_y, y) = 0"), {0.5, 0.5}, 1e-9,
        {{"integral(k*(u > 1.5))", 0.54}, {"mean(k*u > 4.5)", 0.02}});
}

TEST_CASE("an integral over a solid follows its boundary and its switches") {
  check(ramp("domain.shape = 'a'\nshapes.a = { type = 'ball', center = [0, 0, 0], radius = 1 }"), {0, 0, 0},
        1e-7,
        {{"integral(u > 1.5)", pi * 0.25 * 2.5 / 3},
         {"integral(if(x + 2*y + 2*z > 1.5, 1, 0))", pi * 0.25 * 2.5 / 3},
         {"integral((u - 1.2)^2 + (y - 0.1)^2 + z^2 < 0.01)", 4e-3 * pi / 3},
         {"integral(u*exp(-((x - 0.3)^2 + (y - 0.2)^2 + (z - 0.1)^2)/1e-6))", 1.3e-9 * pi * root_pi}});
}

TEST_CASE("a test may switch where a condition holds") {
  const Solution solution = solve(Problem::from_text(R"(unknowns = ['u']
    equations = ['laplace(u) = -6']
    conditions = ['u = 0 on boundary']
    domain.shape = 'a'
    shapes.a = { type = 'ball', center = [0, 0, 0], radius = 1 })"),
                                  {.tolerance = 1e-6, .threads = 1});
  check(solution, {0, 0, 0}, 1e-6, {{"mean(u > 0)", 1}, {"mean(abs(u))", 0.4}});
  CHECK(ramp(square).value("mean(u > 2)", {0.5, 0.5}) == 0);
}

TEST_CASE("an integral covers time, as a third coordinate or a fourth") {
  const auto still = [](const std::string& domain) {
    return solve(Problem::from_text("unknowns = ['u']\nequations = ['u_t = laplace(u)']\n"
                                    "conditions = ['u = 1 + x on boundary', 'u = 1 + x at t = 0']\n" +
                                    domain),
                 {.tolerance = 1e-5, .threads = 1});
  };
  check(still("domain = { x = [0, 1], y = [0, 1], t = [0, 2] }"), {0.5, 0.5, 1}, 1e-4,
        {{"integral(u > 1 + t/4)", 1.5}});
  check(still("domain = { x = [0, 1], y = [0, 1], z = [0, 1], t = [0, 2] }"), {0.5, 0.5, 0.5, 1}, 1e-4,
        {{"integral(if(t < 0.3 and y + z < 1, u, 0))", 0.225},
         {"integral(u > 1 + t/4)", 1.5},
         {"integral(y < t/4)", 0.5}});
}

TEST_CASE("an integral of rounding is small, and one that does not exist is refused") {
  const Solution solution = ramp(square);
  for (const char* text : {"integral((u - 1 - x)^2)", "integral(abs(u - 1 - x))", "integral(abs(u_y))"})
    CHECK(solution.value(text, {0.5, 0.5}) < 1e-9);
  CHECK_THROWS_WITH_AS(solution.value("integral(log(u - 1.5))", {0.5, 0.5}),
                       doctest::Contains("no finite value"), InputError);
  for (const char* text : {"mean(u > 1 + x)", "mean(u_y > 0)"})
    CHECK_THROWS_WITH_AS(solution.value(text, {0.5, 0.5}), doctest::Contains("solution's error"), InputError);
  CHECK_THROWS_WITH_AS(ramp(line).value("integral(u/x)", {0.5}), doctest::Contains("may diverge"),
                       InputError);
}
