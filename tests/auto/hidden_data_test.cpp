// Features of the given formulas that the first points miss.

#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

const double root_pi = std::sqrt(M_PI);

}  // namespace

TEST_CASE("a narrow pulse in time is found however it is written") {
  const std::pair<std::string, double> pulses[] = {
      {"100*2^(-((t - 37)/0.01)^2)", root_pi / std::sqrt(M_LN2)},
      {"100*((t - 37)/0.01)^2*exp(-((t - 37)/0.01)^2)", root_pi / 2},
      {"100*exp(-(t^2 - 74*t + 1369)/1e-4)", root_pi},
      {"1e-15/((t - 37)^2 + 1e-10)^2", M_PI / 2},
      {"1000*(tanh((t - 37)/1e-4) - tanh((t - 37.002)/1e-4))", 4}};
  for (const auto& [pulse, area] : pulses)
    check_value(solved("u_t = 1 + " + pulse, "'u = 0 at t = 0'", "t = [0, 100]"), {50}, 50 + area);
}

TEST_CASE("narrow heat is found in a source, on a wall and at the start") {
  const std::string rod = "x = [0, 1]\nt = [0, 3]";
  check_value(solved("u_t = u_xx + 1 + 1e4*exp(-((x - 0.37)/0.01)^2 - ((t - 0.41)/0.01)^2)",
                     "'u = 0 at t = 0', 'u_x = 0 on boundary'", rod, 1e-4),
              {0.5, 3}, 3 + M_PI, 1e-3);
  check_value(
      solved("u_t = u_xx",
             "'u = x^2/2 at t = 0', 'u_x = 0 at x = 0', 'u_x = 1 + 1000*sech((t - 0.3)/1e-4) at x = 1'", rod,
             1e-4),
      {0, 3}, 3 + 0.1 * M_PI, 1e-3);
  check_value(solved("u_t = u_xx + 1", "'u = 1e3*exp(-((x - 0.37)/1e-3)^2) at t = 0', 'u_x = 0 on boundary'",
                     rod, 1e-4),
              {0.5, 3}, 3 + root_pi, 1e-3);
}

TEST_CASE("the tail of a pulse counts, though the pulse's own lobes cancel") {
  check_value(solved("u_xx = diff(exp(-((x - 0.5072)/0.00206)^2), x, 2)",
                     "'u = 0 at x = 0', 'u_x = 1 at x = 1'", line, 1e-3),
              {0.9}, 0.9, 1e-3);
}

TEST_CASE("a narrow weight in an integral condition is found") {
  check_value(
      solved("u_xx = 0",
             "'u = 0 at x = 0', 'integral(u*(1 + 100*exp(-((x - 0.37)/0.001)^2))) = 0.5 + 0.037*sqrt(pi)'",
             line),
      {1}, 1);
}

TEST_CASE("a formula that is only rounding on a curved boundary hides nothing") {
  const AutoRun run = solved("laplace(u) = 0", "'u = x + (x^2 + y^2 - 1)*(2 + sin(3*x + y)) on boundary'",
                             "shape = 'd'" + unit_disk);
  check_value(run, {0.3, 0.1}, 0.3);
  CHECK(run.summary.patches < 20);
}

TEST_CASE("jumps written with sqrt or atan keep the flux continuous") {
  const std::string ends = "'u = 0 at x = 0', 'u = 1 at x = 1'";
  check_value(solved("u_t = diff((2 + (x - 0.37)/sqrt((x - 0.37)^2))*u_x, x)", ends + ", 'u = x at t = 0'",
                     "x = [0, 1]\nt = [0, 5]", 1e-4),
              {0.2, 5}, 0.2 / (0.37 + 0.63 / 3), 1e-3);
  const AutoRun saw = solved("diff((2 + atan(tan(pi*(x + 0.13))))*u_x, x) = 0", ends, line);
  check_value(saw, {0.37},
              std::log((2 + M_PI / 2) / (2 + 0.13 * M_PI)) / std::log((2 + M_PI / 2) / (2 - M_PI / 2)));
  CHECK(saw.summary.patches < 10);
}

TEST_CASE("unknowns of extreme size keep their digits") {
  for (const double size : {1e-170, 1e170}) {
    const std::string factor = size < 1 ? "1e-170" : "1e170";
    check_value(solved("u_xx = -2500*sin(50*x)*" + factor,
                       "'u = 0 at x = 0', 'u = sin(50)*" + factor + " at x = 1'", line),
                {0.1}, size * std::sin(5));
    check_value(solved("u_t = 30*cos(30*t)*" + factor, "'u = 0 at t = 0'", "t = [0, 5]"), {5},
                size * std::sin(150));
  }
}

TEST_CASE("an ODE may start far more steeply than its span resolves") {
  check_value(solved("u_t = 1e50/u", "'u = 1e6 at t = 0'", "t = [0, 1]"), {0.5}, 1e25);
}

TEST_CASE("a beam may have a narrow load or a narrow notch") {
  check_value(solved("u_xxxx = exp(-((x - 0.5)/1e-5)^2)/(sqrt(pi)*1e-5)",
                     "'u = 0 on boundary', 'u_xx = 0 on boundary'", line),
              {0.5}, 1.0 / 48);
  check_value(
      solved("diff(u_xx/(1 + 100*exp(-((x - 0.37)/1e-3)^2)), x, 2) = 0",
             "'u = 0 at x = 0', 'u_x = 0 at x = 0', 'u_xx = 1 at x = 1', 'u_xxx = 0 at x = 1'", line, 1e-4),
      {1}, 0.5 + 0.063 * root_pi, 1e-3);
}

TEST_CASE("a plate does not lose a concentrated load unnoticed") {
  const AutoRun run(model_from_text(R"toml(
    unknowns = ["u"]
    equations = ["laplace(laplace(u)) = 1 + if((x - 0.3713)^2 + (y - 0.6)^2 < 1e-4, 1e4/pi, 0)"]
    conditions = ["u = 0 on boundary", "laplace(u) = 0 on boundary"]
    domain = { x = [0, 1], y = [0, 1] })toml"),
                    {.tolerance = 1e-2, .max_memory = 0.05});
  CHECK(std::abs(run.at({0.5, 0.5}) / 0.01335 - 1) <
        3 * run.summary.error_estimate.value_or(0));  // Navier's series.
}

TEST_CASE("a narrow feature of a law is met, in space and in time") {
  const double root_pi = std::sqrt(std::numbers::pi);
  // By Kirchhoff's transform, and by the balance of enthalpy.
  check_value(
      solved("diff((1 + 20*exp(-((u - 0.37)/0.003)^2))*u_x, x) = 0", "'u = x on boundary'", line, 1e-4),
      {0.5}, 0.5 - 0.03 * root_pi, 1e-3);
  const std::string melting = "(1 + 100*exp(-((u - 0.5)/0.003)^2))*u_t = 1";
  check_value(solved(melting, "'u = 0 at t = 0'", "t = [0, 4]"), {4}, 4 - 0.3 * root_pi);
  check_value(
      solved(melting + " + u_xx", "'u_x = 0 on boundary', 'u = 0 at t = 0'", "x = [0, 1]\nt = [0, 4]"),
      {0.5, 4}, 4 - 0.3 * root_pi);
}

TEST_CASE("a curved film of a millionth has its resistance") {
  for (const double tolerance : {1e-4, 1e-5})
    check_value(
        solved("diff(k*u_x, x) + diff(k*u_y, y) = -1", "'u = 0 on boundary'",
               "shape = 'd'" + unit_disk + "[define]\nk = 'if(0.5 < sqrt(x^2 + y^2) < 0.500001, 1e-6, 1)'",
               tolerance),
        {0, 0}, 0.25 + (1e6 - 1) * (0.500001 * 0.500001 - 0.25) / 4, tolerance);
}
