// Fewer coordinates, integrals in equations, moving ends, delays and infinite ranges, each against a closed
// form.

#include <cmath>

#include "tests/support/stated.h"

namespace jetspan {
namespace {

using testing::attempted;
using testing::check_contains;
using testing::fault;
using testing::near;
using testing::reopened;
using testing::solved;

std::string problem(const std::string& unknowns, const std::string& equations, const std::string& conditions,
                    const std::string& domain) {
  return "unknowns = [" + unknowns + "]\nequations = [" + equations + "]\nconditions = [" + conditions +
         "]\n[domain]\n" + domain;
}

const std::string strip = "x = [0, 1]\nt = [0, 2]\n", front = "x = [0, 's']\nt = [0, 2]\n";

TEST_CASE("a bath and a slab keep their sum after a sudden start, by an equation or by a condition") {
  const std::string rest = "'u_n = 0 elsewhere', 'u = C at x = 0', 'u = 0 at t = 0', 'C = 1 at t = 0'";
  for (const std::string& text :
       {problem("'u', 'C(t)'", "'u_t = u_xx', 'C_t = value(u_x at x = 0)'", rest, strip),
        problem("'u', 'C( t )'", "'u_t = u_xx'", rest + ", 'C_t = -u_n at x = 0'", strip)}) {
    const Solution solution = reopened(solved(text));
    CHECK(solution.value("C + integral(u, x)", {0.3, 0.5}) == near(1));
    // Until the far side is felt, C = exp(t) erfc(sqrt(t)).
    CHECK(solution.value("C", {0.7, 0.04}) == near(std::exp(0.04) * std::erfc(0.2)));
    CHECK(solution.unknowns() == std::vector<std::string>{"u", "C"});
  }
}

TEST_CASE("integrals and values stand in equations") {
  const std::string insulated = "'u_n = 0 on boundary', 'u = 1 + cos(pi*x) at t = 0'";
  for (const std::string term : {"integral(u, x)", "value(u at x = 0.5)"})
    CHECK(solved(problem("'u'", "'u_t = u_xx - " + term + "'", insulated, strip)).value("u", {0.5, 1}) ==
          near(std::exp(-1)));
  CHECK(solved(problem("'u'", "'u_t = u_xx - mean(u, x)'", "'periodic x', 'u = 1 + cos(2*pi*x) at t = 0'",
                       strip),
               1e-4)
            .value("u", {0.25, 1}) == near(std::exp(-1), 1e-4));
  CHECK(solved(problem("'u'", "'u_t = laplace(u)/10 - integral(u, x, y)'", insulated, "y = [0, 1]\n" + strip),
               1e-3)
            .value("u", {0.2, 0.5, 1}) == near(std::exp(-1), 1e-3));
  CHECK(solved(problem("'u'", "'-(1 + integral(u_x^2))*u_xx = 8/3'", "'u = 0 on boundary'", "x = [0, 1]"))
            .value("u", {0.5}) == near(0.25));
  for (const std::string term : {"8*value(u at x = 0.5, y = 0.5)", "6*integral(u)"})
    CHECK(solved(problem("'u'", "'laplace(u) = " + term + "'", "'u = x^2 + y^2 on boundary'",
                         "x = [0, 1]\ny = [0, 1]"))
              .value("u", {0.5, 0.2}) == near(0.29));
  const Solution modes = solved(problem("'u'", "'-u_xx + integral(u) = E*u'", "'u_x = 0 on boundary'",
                                        "x = [0, 1]\n[eigen]\nvalue = 'E'"));
  CHECK(modes.summary().eigenvalues.at(0) == near(1));
}

TEST_CASE("a constraint determines an unknown of fewer coordinates") {
  const Solution solution =
      solved(problem("'u', 'q(t)'", "'u_t = u_xx + q'",
                     "'u_x = 0 on boundary', 'u = cos(pi*x) at t = 0', 'integral(u, x) = sin(t)'", strip),
             1e-5);
  CHECK(solution.value("q", {0, 1}) == near(std::cos(1), 1e-4));
}

TEST_CASE("a population with ages renews itself") {
  const Solution solution = solved(problem(
      "'n'", "'n_t + n_a = -n'", "'n = integral(n, a)/(1 - exp(-2)) at a = 0', 'n = exp(-a) at t = 0'",
      "a = [0, 2]\nt = [0, 3]"));
  CHECK(solution.value("n", {1, 2}) == near(std::exp(-1)));
}

TEST_CASE("a front that starts with no width follows Neumann's solution") {
  Problem melt;
  const Expr u = melt.unknown("u"), s = melt.unknown("s(t)");
  const Expr x = melt.coordinate("x", 0, s), t = melt.coordinate("t", 0, 4);
  melt.equation(diff(u, t) == diff(u, x, 2));
  melt.condition(u == 1, at(x == 0));
  melt.condition(u == 0, at(x == s));
  melt.condition(diff(s, t) == -diff(u, x), at(x == s));
  melt.condition(s == 0, at(t == 0));
  melt.output("inside", value(u, at(x == 1, t == 4)));
  melt.output("coldest", minimum(u, at(t == 4)));
  melt.output("flux", value(diff(u, x), at(x == s, t == 1)));
  check_contains(melt.describe(), "x from 0 to s");
  const Solution solution = reopened(solved(melt));
  constexpr double root = 0.6200626333135955;
  CHECK(solution.value(s, {0, 1}) == near(2 * root));
  CHECK(solution.summary().outputs[0].value == near(1 - std::erf(0.25) / std::erf(root)));
  CHECK(solution.summary().outputs[1].place[0] == near(4 * root));
  CHECK(solution.value(diff(u, t), {1, 4}) ==
        near(std::exp(-1.0 / 16) / 8 / std::sqrt(pi) / 2 / std::erf(root), 1e-4));
  CHECK(solution.summary().outputs[2].value == near(-root));
  CHECK(std::isnan(solution.value(u, {2, 1})));
  CHECK(solution.bounds()[0][1] == near(4 * root));
  check_contains(solution.svg(), "<svg");
}

TEST_CASE("ends may be given, fitted or unknown") {
  CHECK(solved(problem("'u'", "'u_t = u_xx'", "'u = exp(t + x) on boundary', 'u = exp(x) at t = 0'",
                       "x = ['sin(t)', '1 + t']\nt = [0, 1]"))
            .value("u", {1.5, 1}) == near(std::exp(2.5)));
  const std::string free = "'u = 1 at x = 0', 'u = 0 at x = L', 'u_x = 0 at x = L'";
  CHECK(solved(problem("'u'", "'u_xx = 1'", free, "x = [0, 'L']\n[fit]\nL = 1")).value("L", {0}) ==
        near(std::sqrt(2)));
  CHECK(solved(problem("'u', 'L()'", "'u_xx = 1'", free, "x = [0, 'L']")).value("L", {0}) ==
        near(std::sqrt(2)));

  const Solution slanted =
      solved(problem("'u'", "'laplace(u) = 0'", "'u_n = nx*y + ny*x at y = 1 + x', 'u = x*y elsewhere'",
                     "x = [0, 1]\ny = [0, '1 + x']"));
  CHECK(slanted.value("u", {0.9, 1.3}) == near(0.9 * 1.3));
  CHECK(slanted.value("integral(1 on boundary)", {0, 0}) == near(4 + std::sqrt(2)));
  CHECK(slanted.value("integral(u_n at y = 1 + x)", {0, 0}) == near(-1, 1e-4));
}

TEST_CASE("a delay passes on the kink of its start") {
  Problem steps;
  const Expr t = steps.coordinate("t", 0, 4), u = steps.unknown("u");
  steps.equation(diff(u, t) == -delay(u, 1));
  steps.history(u == 1, 0);
  check_contains(steps.describe(), "t = 3");
  const Solution solution = reopened(solved(steps, 1e-10));
  CHECK(solution.value(u, {3}) == near(-1.0 / 6, 1e-9));
  CHECK(solution.value(delay(u, 1), {3}) == near(-0.5, 1e-9));
  CHECK(solution.value(delay(u, 1), {0.5}) == 1);

  CHECK(solved(problem("'u'", "'u_t = u + delay(u_t, 1)'", "'u = 1 before t = 0'", "t = [0, 3]"))
            .value("u", {2}) == near(std::exp(1) + std::exp(2)));
  CHECK(solved(problem("'u'", "'u_t = delay(u, 1)'", "'u = 0 before t = 0', 'u = 1 at t = 0'", "t = [0, 3]"))
            .value("u", {3}) == near(3.5));
  const Solution fitted =
      solved(problem("'u'", "'u_t = -k*delay(u, 1)'", "'u = 1 before t = 0'",
                     "t = [0, 3]\n[fit]\nk = 0.7\n[[data]]\ncolumns = ['t', 'u']\nrows = [[2, -0.5]]"));
  CHECK(fitted.summary().fitted.at(0).value == near(1));
}

TEST_CASE("an infinite range finds its own length, and its integrals") {
  const Solution atom =
      reopened(solved(problem("'u'", "'-1e-38*u_rr - 2e-28/r*u = E*u'", "'u = 0 on boundary'",
                              "r = [0, inf]\n[eigen]\nvalue = 'E'\ncount = 2\nnear = -1.1e-18")));
  CHECK(atom.summary().eigenvalues.at(1) == near(-0.25e-18));
  CHECK(atom.value("u", {1e-10}) == near(2e5 / std::exp(1)));
  CHECK(solved(problem("'u'", "'-u_xx + x^4*u = E*u'", "'u = 0 at infinity'",
                       "x = [-inf, inf]\n[eigen]\nvalue = 'E'"))
            .summary()
            .eigenvalues.at(0) == near(1.0603620904841829));

  Problem ball;
  const Expr r = ball.coordinate("r", 2, inf), u = ball.unknown("u");
  ball.equation(diff(r * r * diff(u, r), r) == 0);
  ball.condition(u == 1, at(r == 2));
  ball.condition(u == 0, at(r == inf));
  const Solution potential = solved(ball, 1e-9);
  CHECK(potential.value(u, {1000}) == near(0.002));
  CHECK(potential.value(integral(u * u), {3}) == near(2, 1e-5));
  CHECK(std::isnan(potential.value(integral(u), {3})));

  const Solution heat =
      solved(problem("'u'", "'u_t = u_xx'", "'u = 1 at x = 0', 'u_x = 0 at x = inf', 'u = 0 at t = 0'",
                     "x = [0, inf]\nt = [0, 1]"),
             1e-4);
  CHECK(heat.value("integral(u, x)", {0, 1}) == near(2 / std::sqrt(pi), 3e-4));
  CHECK(solved(problem("'u'", "'u_xx = u^3 - u'", "'u = 0 at x = 0', 'u = 1 at x = inf'", "x = [0, inf]"))
            .value("u", {1}) == near(std::tanh(std::sqrt(0.5))));
}

TEST_CASE("an integral to infinity finds what lies far out, and bears a factor that grows") {
  CHECK(solved(problem("'u'", "'u - u_xx = exp(-(x - 500)^2)'", "'u = 0 at infinity'", "x = [-inf, inf]"))
            .value("integral(u)", {0}) == near(std::sqrt(pi), 1e-4));
  CHECK(
      solved(problem("'p'", "'p_t = diff(x*p, x) + p_xx'",
                     "'p = 0 at infinity', 'p = exp(-(x - 2)^2/2) at t = 0'", "x = [-inf, inf]\nt = [0, 1]"))
          .value("integral(x*p, x)", {0, 1}) == near(2 * std::sqrt(2 * pi) / std::exp(1), 1e-4));
}

TEST_CASE("a moment on an infinite range has the digits of the solution") {
  const Solution decay =
      reopened(solved(problem("'u'", "'u_xx = u'", "'u = 1 at x = 0', 'u = 0 at x = inf'", "x = [0, inf]")));
  CHECK(decay.value("integral(x^2*u)", {0}) == near(2, 1e-6));
  CHECK(decay.value("integral(x^4*u)", {0}) == near(24));
  check_contains(testing::refusal([&] { return decay.value("integral(x^7*u)", {0}); }), "magnifies");
}

TEST_CASE("a jump that is carried along a range stays sharp") {
  const std::string ages = "a = [0, 2]\nt = [0, 3]";
  const Solution births =
      reopened(solved(problem("'n', 'N(t)'", "'n_t + n_a = -n', 'N_t = value(n at a = 2)'",
                              "'n = 2*integral(n, a) at a = 0', 'n = 1 at t = 0', 'N = 0 at t = 0'", ages),
                      1e-4));
  // Until t = 2 the births are b = 2 B, where B' = B - exp(-t) and B(0) = 2.
  CHECK(births.value("n", {1.0001, 1}) == near(std::exp(-1), 1e-4));
  CHECK(births.value("n", {0.5, 1}) == near((3 * std::exp(0.5) + std::exp(-0.5)) * std::exp(-0.5), 1e-4));
  CHECK(births.value("integral(n, a)", {0, 1}) == near(1.5 * std::exp(1) + 0.5 * std::exp(-1), 1e-4));
  CHECK(births.value("N", {0, 2}) == near(1 - std::exp(-2), 1e-4));

  const Solution cohort =
      solved(problem("'n', 'N(t)'", "'n_t - n_a = -a*n', 'N_t = integral(a*n, a)'",
                     "'n = 0 at a = 2', 'n = if(a > 1.5, 1, 0) at t = 0', 'N = 0 at t = 0'",
                     "a = [0, 2]\nt = [0, 1]"),
             1e-4);
  CHECK(cohort.value("n", {0.75, 1}) == near(std::exp(-1.25), 3e-4));
  CHECK(cohort.value("N", {0, 1}) == near(0.5 - std::exp(-1) + std::exp(-1.5), 3e-4));
}

TEST_CASE("a front that starts with a finite flux is found at a tight tolerance") {
  CHECK(solved(problem("'u', 's(t)'", "'u_t = u_xx'",
                       "'u = exp(t) - 1 at x = 0', 'u = 0 at x = s', 's_t = -u_x at x = s', 's = 0 at t = 0'",
                       front),
               1e-10)
            .value("s", {0, 1.5}) == near(1.5, 1e-9));
}

TEST_CASE("an output of time that has no value at any time does not converge") {
  const std::string pulse =
      problem("'u'", "'u_t = u_xx'", "'u = exp(-(x - 30)^2) at t = 0', 'u = 0 at infinity'",
              "x = [-inf, inf]\nt = [0, 2]\n[outputs]\n");
  CHECK(solved(pulse + "mass = 'integral(u, x)'", 1e-4).summary().outputs.at(0).value ==
        near(std::sqrt(pi), 1e-4));
  check_contains(attempted(Problem::from_text(pulse + "mass = 'integral(1 + u, x)'"), 1e-2).summary().message,
                 "has no value");
}

TEST_CASE("data with a long tail do not set the length of an infinite range") {
  // Beside a constant, such a tail sinks into rounding at 1e12.
  const Solution drop = solved(R"toml(
    unknowns = ["c", "R(t)"]
    equations = ["c_t = c_rr + 2*c_r/r"]
    conditions = ["c = 0.1*(1 - 1/R) at r = R", "c = 0.1 at r = inf", "c = 0.1*(1 - 1/r) at t = 0",
                  "R = 1 at t = 0", "R_t = 10*c_r at r = R"]
    domain = { r = ["R", inf], t = [0, 1] })toml");
  CHECK(drop.value("R", {3, 1}) == near(std::cbrt(4)));
  CHECK(drop.value("c", {1.3, 0.1}) == near(0.1 * (1 - 1 / 1.3)));
}

TEST_CASE("an unknown grows at infinity if another one is its slope") {
  CHECK(solved(problem("'f', 'g'", "'f_x = g', 'g_xx = -f*g_x/2'", "'f = g = 0 at x = 0', 'g = 1 at x = inf'",
                       "x = [0, inf]"))
            .value("g_x", {0}) == near(0.3320573362, 1e-5));
}

TEST_CASE("a front that starts very thin is stepped") {
  const Solution solution = solved(problem("'u', 's(t)'", "'u_t = u_xx'",
                                           "'u = 1 at x = 0', 'u = 0 at x = s', 's_t = -u_x at x = s', 's = "
                                           "1e-4 at t = 0', 'u = 1 - 1e4*x at t = 0'",
                                           front),
                                   1e-4);
  CHECK(solution.value("s", {0, 1}) == near(2 * 0.62006263, 1e-4));
}

TEST_CASE("a constant is fitted to a bath that starts suddenly") {
  const Solution solution = solved(
      problem(
          "'u', 'C(t)'", "'u_t = D*u_xx', 'C_t = D*value(u_x at x = 0)'",
          "'u_x = 0 at x = 1', 'u = C at x = 0', 'u = 0 at t = 0', 'C = 1 at t = 0'",
          strip + "[fit]\nD = 0.5\n[[data]]\ncolumns = ['t', 'C']\nrows = [[0.04, 'exp(0.04)*erfc(0.2)']]"),
      1e-4);
  CHECK(solution.summary().fitted.at(0).value == near(1, 1e-3));
}

TEST_CASE("an output of a front whose first solve is near rounding gets its estimate") {
  CHECK(solved(problem("'u', 's(t)'", "'u_t = u_xx'",
                       "'u = exp(t) - 1 at x = 0', 'u = 0 at x = s', 's_t = -u_x at x = s', 's = 0 at t = 0'",
                       front + "[outputs]\nq = 'value(u_x at x = s, t = 2)'"))
            .summary()
            .outputs.at(0)
            .value == near(-1));
}

TEST_CASE("an equation reads the flux at an end that moves") {
  CHECK(solved(problem("'u', 's(t)'", "'u_t = u_xx', 's_t = -value(u_x at x = s)'",
                       "'u = exp(t + 1) - 1 at x = 0', 'u = 0 at x = s', 's = 1 at t = 0', 'u = exp(1 - x) - "
                       "1 at t = 0'",
                       front))
            .value("s", {0, 2}) == near(3));
}

TEST_CASE("what has no limit at infinity does not converge") {
  for (const std::string equation : {"'u_xx = 0'", "'u_xx + u = 0'"}) {
    const Problem endless =
        Problem::from_text(problem("'u'", equation, "'u = 1 at x = 0', 'u = 0 at x = inf'",
                                   "x = [0, inf]\n[solver]\nmax_seconds = 0.3"));
    CHECK_FALSE(attempted(endless, 1e-3).succeeded());
  }
}

TEST_CASE("messages have the stated coordinates") {
  const auto message = [](const std::string& text) {
    return attempted(Problem::from_text(text), 1e-3).summary().message;
  };
  check_contains(message(problem("'u'", "'u_xx + u_x = 0'", "'u = 1 at x = 0'", "x = [0, inf]")),
                 "add one at x = inf");
  const std::string given = "'u = exp(t + x) on boundary', 'u = exp(x) at t = 0'";
  check_contains(fault(problem("'u'", "'u_t = u_xx'", given, "x = [0, '1 - t']\nt = [0, 2]")),
                 "have crossed");
  check_contains(
      message(problem("'u', 's(t)'", "'u_t = u_xx', 's_t = -1'", given + ", 's = 1 at t = 0'", front)),
      "meet or cross");
}

TEST_CASE("what is not supported is refused by name") {
  const std::string heat = "'u = 0 on boundary', 'u = 1 at t = 0'";
  const auto refused = [&](const std::string& source) {
    return fault(problem("'u'", "'u_t = u_xx + " + source + "'", heat, strip));
  };
  check_contains(fault(problem("'u', 's(t)'", "'u_t = u_xx'", heat, strip)),
                 "'s' appears in no equation or condition");
  check_contains(refused("integral(u)"), "an integral over the time");
  check_contains(refused("maximum(u, x)"), "a maximum");
  check_contains(refused("delay(u, 1)"), "needs its history");
  check_contains(refused("delay(u, t/2)"), "a delay must be a given constant");
  check_contains(fault(problem("'u', 'k(x)'", "'u_t = k*u_xx'", heat, strip)), "cannot lack the time");
  check_contains(fault(problem("'u', 's'", "'u_t = u_xx', 's_t = 1'", heat, front)), "as in \"s(t)\"");
  check_contains(fault(problem("'u', 's(t)'", "'u_t = u_xx', 's_t = 1'",
                               heat + ", 's = 1 at t = 0', 'u = 0 at x = 0.5'", front)),
                 "only at one of its ends");
  check_contains(fault(problem("'u', 's(t)'", "'u_t = u_xx', 's_t = -u_x'", heat, strip)),
                 "may read only its coordinates");
  check_contains(
      fault(problem("'u'", "'u_xx = u'", "'u = 1 on boundary'", "x = [0, inf]\n[solver]\nmethod = 'elm'")),
      "cannot solve an infinite range");
}

}  // namespace
}  // namespace jetspan
