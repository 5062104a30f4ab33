#include <fmt/format.h>

#include <numbers>

#include "solve/forms/laws.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

TEST_CASE("a shock has the speed of the conservation law as it is written") {
  const std::string ends = "'u = 1 at x = 0', 'u = if(x < 0.2, 1, 0.2) at t = 0'",
                    strip = "x = [0, 1]\nt = [0, 0.5]";
  // At t = 0.5 the shock is at 0.5, and at 0.544 if it is the square that is conserved.
  const AutoRun plain = solved("u_t + diff(u^2/2, x) = 0", ends, strip, 0.07);
  check_value(plain, {0.48, 0.5}, 1, 0.02);
  check_value(plain, {0.52, 0.5}, 0.2, 0.05);
  check_value(solved("diff(u^2/2, t) + diff(u^3/3, x) = 0", ends, strip, 0.07), {0.52, 0.5}, 1, 0.02);
}

TEST_CASE("a source that turns quickly, but is no switch, turns at the right time") {
  for (const double time : {0.2317, 0.4109, 0.5523, 0.6903, 0.7741})
    for (const double width : {5e-4, 1e-5}) {
      const std::string ramp = fmt::format("sqrt((t - {})^2 + {}^2)", time, width);
      const AutoRun run = solved(fmt::format("u_t = 0.01*u_xx + diff({} + sin(3*t), t)", ramp),
                                 "'u_n = 0 on boundary', 'u = 0 at t = 0'", "x = [0, 1]\nt = [0, 1]", 1e-3);
      CHECK(run.summary.status == Status::converged);
      const double end = std::hypot(1 - time, width) - std::hypot(time, width) + std::sin(3.0);
      CHECK(std::abs(run.at({0.5, 1}) - end) < 3e-4);
    }
}

TEST_CASE("the steep but faint tail of a formula shortens no step") {
  const AutoRun run =
      solved("u_t = 0.08*u_xx",
             "'u = 0 at t = 0', 'u = 1 at x = 0', 'u = erfc(1/sqrt(0.32*max(t, 1e-300))) at x = 1'",
             "x = [0, 1]\nt = [0, 1]", 1e-5);
  check_value(run, {0.4, 0.5}, std::erfc(1.0), 1e-4);
  CHECK(run.summary.patches < 1500);
}

TEST_CASE("a jump that no entropy condition allows opens into a fan") {
  check_value(solved("u_t + u*u_x = 0", "'u = sign(x) at t = 0'", "x = [-1, 1]\nt = [0, 0.5]", 0.02),
              {0.2, 0.5}, 0.4, 0.02);
}

TEST_CASE("a wall without flux keeps what settles on it") {
  const AutoRun run =
      solved("u_t + diff(u*(1 - u), x) = 0", "'u*(1 - u) = 0 on boundary', 'u = 0.3 at t = 0'",
             "x = [0, 1]\nt = [0, 0.5]", 0.2);
  check_value(run, {0.9, 0.5}, 1, 0.02);  // The sediment's top is at 0.85.
  check_value(run, {0.8, 0.5}, 0.3, 0.02);
}

TEST_CASE("an inlet without a condition is not filled in by the viscosity") {
  CHECK(solved("u_t + diff(u^2/2, x) = 0", "'u = if(x < 0.2, 1, 0) at t = 0'", strip, 0.1).summary.status !=
        Status::converged);
}

TEST_CASE("a dry front follows Barenblatt's solution") {
  const AutoRun run =
      solved("u_t = diff(u^2, x, 2)", "'u = 0 on boundary', 'u = max(1 - x^2/12, 0) at t = 1'",
             "x = [-6, 6]\nt = [1, 2]", 1e-3);
  check_value(run, {3, 2}, 1 / std::cbrt(2.0) - 0.375, 1e-3);
  CHECK(std::abs(run.at({5, 2})) < 1e-4);
}

TEST_CASE("so does a round one, whose flux and capacity vanish on the axis") {
  const AutoRun run = solved("u_t = diff(r*u*u_r, r)/r",
                             "'u_r = 0 at r = 0', 'u = 0 at r = 5', 'u = max(1 - r^2/8, 0) at t = 1'",
                             "r = [0, 5]\nt = [1, 4]", 1e-3);
  check_value(run, {2, 4}, 0.375, 1e-3);
  CHECK(std::abs(run.at({4.5, 4})) < 1e-4);
}

TEST_CASE("the latent heat in the derivative of a ramp is seen between two values") {
  const Laws laws(model_from_text(R"toml(
    unknowns = ["T"]
    equations = ["diff(T + 2*min(max((T + 0.001)/0.002, 0), 1), t) = T_xx"]
    conditions = ["T = 1 at x = 0", "T = -0.5 at x = 6", "T = -0.5 at t = 0"]
    domain = { x = [0, 6], t = [0, 1] })toml"));
  const auto hides_between = [&](double low, double high) {
    Matrix values(1, 8);
    for (Index i = 0; i < 8; ++i) values(0, i) = std::lerp(low, high, static_cast<double>(i) / 7);
    return laws.hide(values);
  };
  CHECK(hides_between(-0.5, 1));
  CHECK_FALSE(hides_between(0.1, 1));
}

TEST_CASE("a fluid in a closed box rests under its weight") {
  const AutoRun run(R"toml(
    unknowns = ["p", "u", "v"]
    equations = ["u_x + v_y = 0", "u_t + u*u_x + v*u_y + p_x = 0.01*laplace(u)",
                 "v_t + u*v_x + v*v_y + p_y = 0.01*laplace(v) - 9.81"]
    conditions = ["u = v = 0 on boundary", "u = v = 0 at t = 0", "mean(p) = 0"]
    domain = { x = [0, 1], y = [0, 1], t = [0, 1] })toml");
  check_value(run, {0.3, 0.1, 0.7}, 9.81 * 0.4);
  CHECK(std::abs(run.at({0.3, 0.1, 0.7}, 2)) < 1e-9);
}

TEST_CASE("a sudden start of Couette flow leaves the other unknowns at zero") {
  const AutoRun run(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["u_t + u*u_x + v*u_y + p_x = laplace(u)", "v_t + u*v_x + v*v_y + p_y = laplace(v)", "u_x + v_y = 0"]
    conditions = ["periodic x", "u = y on boundary", "v = 0 on boundary", "u = v = 0 at t = 0"]
    domain = { x = [0, 1], y = [0, 1], t = [0, 0.2] })toml",
                    1e-3);
  check_value(run, {0.3, 0.5, 0.2},
              0.5 - 2 / std::numbers::pi * std::exp(-0.2 * std::numbers::pi * std::numbers::pi), 1e-3);
}

TEST_CASE("tangents through steps find a diffusivity and a start") {
  // The readings are of 1.5 exp(-0.6 pi^2 t) sin(pi x) sin(pi y).
  const AutoRun run(R"toml(
    unknowns = ["u"]
    equations = ["u_t = D*laplace(u)"]
    conditions = ["u = 0 on boundary", "u = A*sin(pi*x)*sin(pi*y) at t = 0"]
    domain = { x = [0, 1], y = [0, 1], t = [0, 0.2] }
    fit = { A = 1, D = 0.5 }
    [[data]]
    columns = ["x", "y", "t", "u"]
    rows = [[0.5, 0.5, 0.1, "1.5*exp(-0.06*pi^2)"], [0.5, 0.5, 0.2, "1.5*exp(-0.12*pi^2)"]])toml",
                    1e-4);
  CHECK(run.summary.coupling == "weak");
  CHECK(run.summary.status == Status::converged);
  CHECK(run.summary.fitted[0].value == doctest::Approx(1.5).epsilon(1e-4));
  CHECK(run.summary.fitted[1].value == doctest::Approx(0.3).epsilon(1e-4));
}

TEST_CASE("a start that jumps on a periodic square is resolved from the first instant") {
  const AutoRun run = solved("u_t = 0.05*laplace(u)",
                             "'periodic x, y', 'u = if(0.3 < x < 0.6 and 0.2 < y < 0.7, 1, 0) at t = 0'",
                             "x = [0, 1]\ny = [0, 1]\nt = [0, 1]", 1e-3);
  // The width of the front is 0.02, and the other sides are far away.
  check_value(run, {0.31, 0.45, 0.002}, (1 + std::erf(0.5)) / 2, 5e-3);
}
