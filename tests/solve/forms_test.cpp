#include <doctest/doctest.h>

#include <cmath>

#include "core/enclosure.h"
#include "core/random.h"
#include "solve/forms/condition_count.h"
#include "solve/forms/symbol.h"
#include "tests/solve/fixed_mesh.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::least_squares;

namespace {

/// The symbol of one linear equation on the unit square, at the point (0.5, 0.25).
struct Frozen {
  explicit Frozen(const std::string& equation, const std::string& second_axis = "y")
      : model(scalar_model("'" + equation + "'", "'u = 0 on boundary', 'u = 0 at " + second_axis + " = 0'",
                           "x = [0, 1], " + second_axis + " = [0, 1]")) {}

  Model model;
  Operators operators{model};
  const Tape& tape = operators.equations.tape;
  Matrix partials = tape.run({2, {0.5, 0.25}}, Matrix(std::ssize(tape.slots()), 1), {}).partials;
  Symbol symbol{tape, partials};
};

}  // namespace

TEST_CASE("the symbol gives each term's coefficient, and the size of their sum") {
  const Frozen frozen("4*x*u_xx - 3*u_y + 18*u = 1");
  const Symbol& symbol = frozen.symbol;
  CHECK(*symbol.find(0, 0, 0, 2) == 2);
  CHECK(*symbol.find(0, 0, 1, 1) == -3);
  CHECK(symbol.find(0, 0, 1, 2) == nullptr);
  const LocalScales scales{{0.5}, {10, 100}};
  CHECK(symbol.sizes(scales)(0, 0) == 0.5 * (200 + 300 + 18));
  CHECK(symbol.derivatives().sizes(scales)(0, 0) == 0.5 * (200 + 300));
  CHECK(symbol.axis_shares(scales)(0, 1) == doctest::Approx(300.0 / 518));
  CHECK(free_solutions(symbol.frozen(0), 0, 1).wavenumber == doctest::Approx(3));
  CHECK(free_solutions(symbol.frozen(0), 1, 1).wavenumber == 0);
  CHECK(free_solutions(symbol.frozen(0), 1, 1).steepness == std::array{0.0, 6.0});
}

TEST_CASE("the symbol tells an elliptic operator from a hyperbolic or a degenerate one") {
  const auto elliptic = [](const std::string& equation) {
    return Frozen(equation).symbol.is_elliptic(0, 2, 1, 0, std::vector{1.0, 1.0}, 0.1);
  };
  CHECK(elliptic("u_xx + u_yy = 1"));
  CHECK_FALSE(elliptic("u_xx - u_yy = 1"));
  CHECK_FALSE(elliptic("u_xx + 0.01*u_yy = 1"));
}

TEST_CASE("the symbol tells an outflow from an inflow") {
  const Frozen drift("u_x - 0.01*laplace(u) = 1");
  CHECK(drift.symbol.diffusion_share(0, 0, std::vector{1.0, 0.0}, 25) == doctest::Approx(0.2));
  CHECK(drift.symbol.diffusion_share(0, 0, std::vector{-1.0, 0.0}, 25) == 1);
}

TEST_CASE("the dispersion relation gives the growth, and the wave that grows most") {
  const auto of = [](const std::string& equation) {
    const Frozen frozen(equation, "t");
    return disturbances(frozen.symbol.frozen(0), frozen.model.domain.bounds(), 1, 1);
  };
  CHECK(of("2*u_t = u_xx + 6*u").growth == doctest::Approx(3));
  CHECK(of("2*u_t = u_xx - 6*u").growth == doctest::Approx(-3));
  CHECK(of("u_tt = u_xx + 100*u").growth == doctest::Approx(10));
  CHECK(of("u_t = u_xx + 20*u").wavenumbers[0] == 0);
  CHECK(std::abs(of("u_tt = 4*u_xx").longest[0].imag()) == doctest::Approx(2 * M_PI));

  // The rate is 20 - 2000 (1 - k^2 / 500^2)^2, which is positive only within 5 percent of k = 500.
  const Disturbances band = of("u_t = 20*u - 2000*(u + 2*u_xx/500^2 + u_xxxx/500^4)");
  CHECK(band.growth == doctest::Approx(20).epsilon(0.01));
  CHECK(band.wavenumbers[0] == doctest::Approx(500).epsilon(0.01));
  CHECK_FALSE(band.is_unbounded);
  CHECK(of("u_t = -u_xx").is_unbounded);
}

TEST_CASE("a boundary needs a condition for each wave that dies away from it") {
  const auto needed = [](const std::string& equation, const std::string& axis, std::vector<double> normal) {
    const Frozen frozen(equation, axis);
    return conditions_needed(frozen.symbol.frozen(0), frozen.model.domain.bounds(), normal,
                             frozen.model.time_axis, 1, {});
  };
  CHECK(needed("laplace(u) + 900*u = 1", "y", {0.6, -0.8}) == 1);
  CHECK(needed("laplace(laplace(u)) = 1", "y", {0.6, 0.8}) == 2);
  CHECK(needed("u_tt = u_xx", "t", {1, 0}) == 1);
  CHECK(needed("u_t + u_x = 0", "t", {-1, 0}) == 1);
  CHECK(needed("u_t + u_x = 0", "t", {1, 0}) == 0);
  CHECK(needed("u_t + u_xxx = 0", "t", {-1, 0}) == 1);
  CHECK(needed("u_t + u_xxx = 0", "t", {1, 0}) == 2);
}

TEST_CASE("close enclosures hold every value, and are close for an expanded square") {
  const Model model =
      scalar_model("'laplace(u) = (x^2 - 0.6*x + 0.09)*(y - x*y/3)^3 - exp(-x*(1 - x))/(2 + y^2 - y)'",
                   "'u = 0 on boundary'", "x = [0, 1], y = [0, 1]");
  const Formula formula(model.graph, model.equations[0].residual);
  Random random(5);
  std::vector<Interval> ranges;
  std::vector<double> values;
  for (int trial = 0; trial < 200; ++trial) {
    const double x = random.uniform(-1, 1), y = random.uniform(-1, 1),
                 width = std::pow(10.0, random.uniform(-4, 0));
    enclose_closely(formula, {{x, y}, {x + width, y + width}}, {}, ranges);
    const std::vector point{x + width * random.uniform(0, 1), y + width * random.uniform(0, 1)};
    formula.run({.coordinates = point, .field = [](Slot) { return 0.0; }}, values);
    for (std::size_t k = 0; k < values.size(); ++k)
      CHECK((ranges[k].lo - 1e-14 <= values[k] && values[k] <= ranges[k].hi + 1e-14));
  }
  const Model square = scalar_model("'u_xx = 0'", "'u = x^2 - 0.6*x + 0.09 on boundary'", "x = [0, 1]");
  const Formula data(square.graph, square.graph[square.conditions[0].residual].operands[1]);
  enclose_closely(data, {{0.299}, {0.301}}, {}, ranges);
  CHECK(data.output(ranges, 0).width() < 3e-6);
}
