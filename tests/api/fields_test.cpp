// Unknown fields, and conditions, from data.

#include <cmath>
#include <functional>

#include "core/random.h"
#include "tests/support/stated.h"

namespace jetspan {
namespace {

using testing::check_contains;
using testing::near;
using testing::solved;

/// Readings of u = log(1 + x), whose flux is constant for k = 1 + x. Without a `sigma` they have no such
/// column.
Problem rod(double noise, std::optional<double> sigma, bool is_bound = true) {
  Problem problem;
  const Expr x = problem.coordinate("x", 0, 1), u = problem.unknown("u"), k = problem.fit_field("k", {x}, 1);
  problem.equation(diff(k * diff(u, x), x) == 0);
  problem.condition(u == log(1 + x), on_boundary());
  if (is_bound) problem.condition(k == 2, at(x == 1));
  problem.output("doubt", value(standard_error(k), at(x == 1)) + 1);
  detail::Random random(5);
  std::vector<std::vector<double>> rows;
  for (int n = 1; n < 100; ++n) {
    rows.push_back({n / 100.0, std::log1p(n / 100.0) + noise * std::sqrt(3) * random.uniform(-1, 1)});
    if (sigma) rows.back().push_back(*sigma);
  }
  problem.data(sigma ? std::vector<std::string>{"x", "u", "sigma"} : std::vector<std::string>{"x", "u"},
               rows);
  return problem;
}

TEST_CASE("a field's standard error covers its error, with a sigma or without") {
  for (const std::optional<double> sigma : {std::optional(1e-4), std::optional<double>()}) {
    const Solution solution = testing::reopened(solved(rod(1e-4, sigma)));
    for (const double x : {0.1, 0.5, 0.8}) {
      const double error = solution.value(standard_error(Expr("k")), {x});
      CHECK(std::abs(solution.value("k", {x}) - (1 + x)) < 4 * error);
      CHECK(error < 5e-3);
    }
    CHECK(solution.summary().outputs.at(0).value == near(1, 1e-5));
    check_contains(solution.summary().notes.at(0), "the field k has");
    check_contains(solution.svg(), "standard_error(k)");
  }
}

TEST_CASE("a fit says when the readings cannot be explained, or cannot tell the field") {
  check_contains(testing::attempted(rod(1e-3, 1e-5), 1e-3).summary().message, "their sigma is too small");
  CHECK(testing::attempted(rod(1e-4, 1e-4, false), 1e-3).summary().status == Status::ill_posed);
}

TEST_CASE("a source that starts as zero is found, and an output of it has the fit's value") {
  Problem hidden = Problem::from_file(JETSPAN_SOURCE_DIR "/problems/gallery/hidden-heater.toml");
  const double peak = solved(hidden).value("q", {0.25});
  CHECK(peak == near(10, 0.05));
  hidden.output("peak", "value(q at x = 0.25)");
  CHECK(solved(hidden).summary().outputs.at(0).value == near(peak, 1e-12));
}

/// The heat source q in a rod that is cold at both ends, from readings of T, which `exact` gives, at `count`
/// places.
Problem heater(const std::function<double(double)>& exact, int count, double noise,
               const std::string& left = "-T_xx", const std::string& more = "") {
  Problem problem = Problem::from_text("unknowns = ['T']\nequations = ['" + left +
                                       " = q']\nconditions = ['T = 0 on boundary']\ndomain.x = [0, "
                                       "1]\n[fit]\nq = { field = ['x'], start = 0 }\n" +
                                       more);
  detail::Random random(2);
  std::vector<std::vector<double>> rows;
  for (int n = 1; n <= count; ++n) {
    const double x = n / (count + 1.0);
    rows.push_back({x, exact(x) + noise * std::sqrt(3) * random.uniform(-1, 1)});
  }
  problem.data({"x", "T"}, rows);
  return problem;
}

TEST_CASE("waves in the readings are not taken for noise") {
  const auto waves = [](int k) { return [k](double x) { return x * (1 - x) + 0.1 * std::sin(k * pi * x); }; };
  CHECK(solved(heater(waves(13), 100, 1e-3)).value("q", {0.5}) == near(2 + 16.9 * pi * pi, 0.03));
  check_contains(testing::attempted(heater(waves(61), 600, 1e-3), 1e-3).summary().message, "is no noise");
}

TEST_CASE("a few readings leave a large standard error, in any units") {
  for (const double unit : {1.0, 1e9}) {
    const Solution solution = solved(heater(
        [&](double x) { return unit * (std::sin(pi * x) + std::sin(3 * pi * x) / 18); }, 6, 0.005 * unit));
    for (const double x : {0.0, 0.25, 0.5})
      CHECK(std::abs(solution.value("q", {x}) -
                     unit * pi * pi * (std::sin(pi * x) + std::sin(3 * pi * x) / 2)) <
            3 * solution.value("standard_error(q)", {x}));
    const double doubt = solution.value("standard_error(integral(q))", {0});
    CHECK(std::abs(solution.value("integral(q)", {0}) - unit * pi * 7 / 3) < 3 * doubt);
    CHECK(doubt < unit * pi * 7 / 3);
  }
}

TEST_CASE("exact readings keep their sigma, though a smoother field with noise would be likelier") {
  Problem plate = Problem::from_text(R"toml(
    unknowns = ["u"]
    equations = ["-laplace(u) = q"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [0, 1], y = [0, 1] }
    fit.q = { field = ["x", "y"], start = 1 })toml");
  detail::Random random(4);
  std::vector<std::vector<double>> rows;
  for (int n = 0; n < 30; ++n) {
    const double x = random.uniform(0, 1), y = random.uniform(0, 1);
    const double bump = std::exp(-30 * (std::pow(x - 0.4, 2) + std::pow(y - 0.6, 2)));
    rows.push_back({x, y, x * (1 - x) * y * (1 - y) * (1 + bump / 5), 1e-6});
  }
  plate.data({"x", "y", "u", "sigma"}, rows);
  CHECK(std::abs(solved(plate, 1e-3).value("u", {rows[0][0], rows[0][1]}) - rows[0][2]) < 3e-6);
}

TEST_CASE("a source and a conductivity that share a factor are not determined") {
  check_contains(testing::attempted(
                     heater([](double x) { return std::sin(pi * x); }, 30, 1e-3, "-k*T_xx", "k = 2"), 1e-3)
                     .summary()
                     .message,
                 "up to a factor");
}

TEST_CASE("readings of a string give the shape that it started from") {
  Problem string = Problem::from_text(R"(
    unknowns = ["u"]
    equations = ["u_tt = u_xx"]
    conditions = ["u = 0 on boundary", "u_t = 0 at t = 0"]
    domain = { x = [0, 1], t = [0, 1] })");
  std::vector<std::vector<double>> rows;
  for (int n = 1; n <= 30; ++n)
    rows.push_back({0.3, n / 30.0, std::sin(0.3 * pi) * std::cos(pi * n / 30), 0.01});
  string.data({"x", "t", "u", "sigma"}, rows);
  CHECK(solved(string, 1e-3).value("u", {0.5, 0}) == near(1, 0.01));
}

TEST_CASE("readings stand in for missing initial values") {
  Problem swing;
  const Expr t = swing.coordinate("t", 0, 3), u = swing.unknown("u");
  swing.equation(diff(u, t, 2) == -u);
  swing.data({"t", "u"}, {{0.5, std::sin(1.5)}, {1, std::sin(2)}, {2.5, std::sin(3.5)}});
  CHECK(testing::reopened(solved(swing)).value(u, {0}) == near(std::sin(1)));

  Problem cooling = Problem::from_text(R"(
    unknowns = ["u"]
    equations = ["u_t = 0.05*u_xx"]
    conditions = ["u = 0 on boundary"]
    domain = { x = [0, 1], t = [0, 1] })");
  std::vector<std::vector<double>> rows;
  for (int n = 1; n < 20; ++n)
    rows.push_back({n / 20.0, 0.2, std::sin(pi * n / 20) * std::exp(-0.01 * pi * pi), 1e-4});
  cooling.data({"x", "t", "u", "sigma"}, rows);
  const Solution solution = solved(cooling, 1e-3);
  CHECK(solution.value(u, {0.5, 0}) == near(1, 2e-3));
  check_contains(solution.summary().notes.at(0), "u = u_given1 at t = 0");
}

}  // namespace
}  // namespace jetspan
