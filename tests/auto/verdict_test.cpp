#include "jetspan/errors.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

TEST_CASE("a missing condition is ill-posed, and the message says where") {
  const AutoRun wave = solved("u_tt = u_xx", "'u = 0 on boundary', 'u = sin(pi*x) at t = 0'", strip);
  CHECK(wave.summary.status == Status::ill_posed);
  CHECK(wave.says("u_t"));
  const AutoRun heat = solved("u_t = u_xx", "'u = 0 at x = 0', 'u = sin(pi*x) at t = 0'", strip);
  CHECK(heat.summary.status == Status::ill_posed);
  CHECK(heat.says("x = 1"));
}

TEST_CASE("a resonance is ill-posed, and a near one is not") {
  CHECK(solved("laplace(u) + 2*pi^2*u = 1", "'u = 0 on boundary'", square).says("resonance"));
  const AutoRun near = solved("u_xx + 1.0001*pi^2*u = sin(pi*x)", "'u = 0 on boundary'", line);
  CHECK(near.summary.status == Status::converged);
  CHECK(near.at({0.5}) == doctest::Approx(1e4 / (M_PI * M_PI)).epsilon(1e-6));
}

TEST_CASE("sources that the fluxes do not balance have no solution, however small the excess") {
  for (const std::string source : {"1", "cos(pi*x) + 1e-4"}) {
    const AutoRun run = solved("-laplace(u) = " + source, "'u_n = 0 on boundary'", square);
    CHECK(run.summary.status == Status::ill_posed);
    CHECK(run.says("no solution"));
  }
}

TEST_CASE("a surplus condition is accepted only if it agrees") {
  const std::string ends = "'u = 0 at x = 0', 'u = 1 at x = 1', ";
  CHECK(solved("u_xx = 0", ends + "'u_x = 1 at x = 0'", line).summary.status == Status::converged);
  CHECK(solved("u_xx = 0", ends + "'u_x = 3 at x = 0'", line).summary.status != Status::converged);
  CHECK(solved("u_t = -u", "'u = 1 at t = 0', 'u_t = 5 at t = 0'", "t = [0, 1]").summary.status !=
        Status::converged);
}

TEST_CASE("a blow-up is named with its time, and the solution before it is kept") {
  const AutoRun run = solved("u_t = u^2", "'u = 2 at t = 0'", "t = [0, 2]");
  CHECK(run.summary.status == Status::ill_posed);
  CHECK(run.says("blows up"));
  CHECK(run.says("nears 0.5,"));
  CHECK(run.at({0.25}) == doctest::Approx(4).epsilon(1e-6));
  CHECK(std::isnan(run.at({1})));
}

TEST_CASE("Bratu's problem converges below its turning point, and not beyond it") {
  const AutoRun below = solved("u_xx + 2*exp(u) = 0", "'u = 0 on boundary'", line, 1e-10);
  CHECK(below.summary.status == Status::converged);
  double theta = 1;  // The solution is -2 log(cosh((x - 1/2) theta/2) / cosh(theta/4)).
  for (int i = 0; i < 100; ++i) theta = 2 * std::cosh(theta / 4);
  CHECK(below.at({0.5}) == doctest::Approx(2 * std::log(std::cosh(theta / 4))).epsilon(1e-10));
  const AutoRun beyond = solved("u_xx + 5*exp(u) = 0", "'u = 0 on boundary'", line);
  CHECK(beyond.summary.status == Status::not_converged);
  CHECK(beyond.says("may have no solution"));
}

TEST_CASE("a tolerance below rounding is not claimed") {
  const AutoRun run = solved("u_xx = -sin(3*x)", "'u = sin(3*x)/9 on boundary'", line, 1e-17);
  CHECK(run.summary.status == Status::not_converged);
  CHECK(run.says("rounding"));
  CHECK(std::abs(run.at({0.4}) - std::sin(1.2) / 9) < 1e-14);
}

TEST_CASE("a solution that is zero or constant converges") {
  for (const double level : {0, 300}) {
    const AutoRun run = solved("laplace(u) = 0", "'u = " + std::to_string(level) + " on boundary'", square);
    CHECK(run.summary.status == Status::converged);
    CHECK(std::abs(run.at({0.3, 0.6}) - level) <= 1e-6 * level);
  }
}

TEST_CASE("a start at which the equation is not finite asks for a guess") {
  CHECK_THROWS_WITH_AS(solved("u_xx = log(u - 5)", "'u = 1 on boundary'", line), doctest::Contains("[guess]"),
                       InputError);
}

TEST_CASE("cancellation and the memory budget keep the best solution so far") {
  const Model model = gallery_model("plate-with-holes");
  int polls = 0;
  const AutoRun cancelled(model, {.tolerance = 1e-11, .cancelled = [&] { return ++polls > 20; }});
  const AutoRun cramped(model, {.tolerance = 1e-11, .max_memory = 0.03});
  CHECK(cancelled.says("interrupted"));
  CHECK(cramped.says("memory"));
  for (const AutoRun* run : {&cancelled, &cramped}) {
    CHECK(run->summary.status == Status::not_converged);
    CHECK(std::abs(run->at({0.09, 0.14}) - 350) < 10);
  }
  CHECK_THROWS_AS(AutoRun(model, {.max_memory = 1e-6}), ResourceError);
}

TEST_CASE("a smooth solid whose tolerance is out of the memory's reach is not called singular") {
  const AutoRun run(model_from_text(R"toml(
    unknowns = ["u"]
    equations = ["div((1 + x)*grad(u - v)) = 0"]
    conditions = ["u = v on boundary"]
    define.v = "0.1/sqrt((x - 0.3)^2 + (y - 0.6)^2 + (z - 0.45)^2 + 0.01)"
    domain = { x = [0, 1], y = [0, 1], z = [0, 1] })toml"),
                    {.tolerance = 1e-8, .max_memory = 0.17});
  CHECK(run.says("memory budget"));
  CHECK(run.at({0.3, 0.6, 0.45}) == doctest::Approx(1).epsilon(1e-2));
}

TEST_CASE("the result does not depend on the number of threads") {
  const Model model = gallery_model("plate-with-holes");
  const AutoRun one(model, {.tolerance = 1e-4}), two(model, {.tolerance = 1e-4, .threads = 2});
  CHECK(one.summary.error_estimate == two.summary.error_estimate);
  CHECK(one.at({0.15, 0.1}) == two.at({0.15, 0.1}));
}

TEST_CASE("short waves cross the domain, and reach an unknown that only a condition drives") {
  const AutoRun run(R"(
    unknowns = ["a", "b"]
    equations = ["a_xx + k^2*a = 0", "b_xx + k^2*b = 0"]
    conditions = ["a_x = 0 at x = 0", "b_x = -k at x = 0", "a_x = k*b at x = 1", "b_x = -k*a at x = 1"]
    define.k = 300
    domain.x = [0, 1]
  )",
                    1e-9);
  CHECK(run.summary.status == Status::converged);
  CHECK(run.at({0.3}, 0) == doctest::Approx(std::cos(90)).epsilon(1e-8));
}
