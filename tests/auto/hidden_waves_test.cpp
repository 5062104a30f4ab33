// Free solutions of the operator that the data excite weakly, or not at all.

#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

TEST_CASE("an eigenvalue whose mode is fine is not missed") {
  const std::string rest = "x = [0, 'pi']\n[eigen]\nvalue = 'E'\ncount = 2\nnear = 0";
  for (const AutoRun& run :
       {solved("u_xxxx/900.1 + u_xx = E*u", "'u = 0 on boundary', 'u_xx = 0 on boundary'", rest),
        solved_pair("'u_xx = v', 'v_xx/900.1 + v = E*u'", "'u = 0 on boundary', 'v = 0 on boundary'",
                    rest)}) {
    CHECK(run.summary.status == Status::converged);
    CHECK(run.summary.eigenvalues.at(0) == doctest::Approx(1 / 900.1 - 1));
    CHECK(run.summary.eigenvalues.at(1) == doctest::Approx(810000 / 900.1 - 900));
  }
}

TEST_CASE("a resonance that the data do not excite is ill-posed") {
  const auto is_free = [](const AutoRun& run) {
    return run.summary.status == Status::ill_posed && run.says("resonance");
  };
  CHECK(is_free(solved("u_xx + (40*pi)^2*u = sin(pi*x)", "'u = 0 on boundary'", line)));
  CHECK(is_free(
      solved("u_xxxx - (20*pi)^4*u = sin(pi*x)", "'u = 0 on boundary', 'u_xx = 0 on boundary'", line)));
  CHECK(is_free(solved("laplace(u) + 65*pi^2*u = sin(pi*x)*sin(pi*y)", "'u = 0 on boundary'", square, 1e-4)));
  CHECK(is_free(solved_pair("'u_x = 30*pi*v + sin(pi*x)', 'v_x = -30*pi*u'", "'v = 0 on boundary'", line)));
}

TEST_CASE("a faint force near a resonance has its whole effect") {
  const double first = std::sin(M_PI / 80);
  check_value(solved("u_xx/((40*pi)^2*(1 + 1e-9)) + u = sin(pi*x) + 1e-10*sin(40*pi*x)",
                     "'u = 0 on boundary'", line, 1e-4),
              {1.0 / 80}, first / (1 - 1.0 / 1600) + 0.1, 1e-3);
  check_value(solved("u_xxxx/((40*pi)^4*(1 + 1e-7)) - u = -sin(pi*x) - 1e-8*sin(40*pi*x)",
                     "'u = 0 on boundary', 'u_xx = 0 on boundary'", line, 1e-4),
              {1.0 / 80}, first + 0.1, 1e-3);
  check_value(solved("u_tt + 1e6*u = 1e6*t + 100*sin(1000*t)", "'u = 0 at t = 0', 'u_t = 1 at t = 0'",
                     "t = [0, 1]", 1e-3),
              {1}, 1 + 5e-5 * std::sin(1000) - 0.05 * std::cos(1000), 1e-3);
}

TEST_CASE("the estimate covers the rounding near a resonance") {
  const AutoRun run =
      solved("u_xx + pi^2*(1 + 2^-20)*u = pi^2*2^-20*sin(pi*x)", "'u = 0 on boundary'", line, 1e-8);
  CHECK(std::abs(run.at({0.5}) - 1) < 3 * run.summary.error_estimate.value_or(0));
}

TEST_CASE("a fine mode grows from a tiny start") {
  const AutoRun run =
      solved("u_t = -2*u_xx/12^2 - u_xxxx/12^4", "'periodic x', 'u = cos(x) + 1e-6*cos(12*x) at t = 0'",
             "x = [0, '2*pi']\nt = [0, 14]", 1e-3);
  check_value(run, {0, 14}, std::exp(14 * (2 / 144.0 - 1 / 20736.0)) + 1e-6 * std::exp(14), 3e-3);
}

TEST_CASE("an orbit is not left at the start") {
  check_value(solved_pair("'u_tt = -8281*u/(u^2 + v^2)^1.5', 'v_tt = -8281*v/(u^2 + v^2)^1.5'",
                          "'u = 1 at t = 0', 'v = 0 at t = 0', 'u_t = 0 at t = 0', 'v_t = 91 at t = 0'",
                          "t = [0, 1]", 0.1),
              {1}, std::cos(91), 0.1);
}

TEST_CASE("a layer that shows only in the slope is resolved") {
  CHECK(solved("1e-12*u_xx - u = -x", "'u_x = 0 at x = 0', 'u = 1 at x = 1'", line).slope_at({1e-6}) ==
        doctest::Approx(1 - std::exp(-1)).epsilon(1e-3));
  CHECK(
      solved("u_x - 1e-6*laplace(u) = 1", "'u = 0 at x = 0', 'u_n = 0 on boundary where x > 0'", square, 1e-4)
          .slope_at({1 - 1e-6, 0.4}) == doctest::Approx(1 - std::exp(-1)).epsilon(1e-3));
}

TEST_CASE("a beam under a sudden load converges") {
  double middle = 0;
  for (int n = 1; n < 100; n += 2) {
    const double frequency = std::pow(n * M_PI, 2), load = 20 * M_PI;
    middle -= 4 / (n * M_PI) * (n % 4 == 1 ? 1 : -1) * load / frequency * std::sin(frequency) /
              (frequency * frequency - load * load);
  }
  check_value(solved("u_xxxx + u_tt = sin(20*pi*t)",
                     "'u = 0 on boundary', 'u_xx = 0 on boundary', 'u = 0 at t = 0', 'u_t = 0 at t = 0'",
                     "x = [0, 1]\nt = [0, 1]", 1e-3),
              {0.5, 1}, middle, 3e-3);
}
