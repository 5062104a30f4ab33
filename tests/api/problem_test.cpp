#include <cmath>

#include "jetspan/jetspan.h"
#include "tests/support/front.h"

namespace jetspan {
namespace {

using testing::check_contains;
using testing::refusal;

// Each solve is asked for this, and its values are held to a hundred times as much.
const Options tight{.tolerance = 1e-10, .threads = 1};

bool near(double actual, double expected) {
  return std::abs(actual - expected) <= 1e-8 * (1 + std::abs(expected));
}

TEST_CASE("operators write the text that a file would hold") {
  const Expr x("x"), u("u");
  CHECK((x - (u - 1) * -2.5).text() == "x - (u - 1)*(-2.5)");
  CHECK((x / (u * x) - (x + u)).text() == "x/(u*x) - (x + u)");
  CHECK(pow(pow(-x, 2), -u).text() == "((-x)^2)^(-u)");
  CHECK((2 * Expr("a + b")).text() == "2*(a + b)");
  CHECK((diff(sin(u), x, 2) + normal(x) * normal_derivative(u)).text() == "diff(sin(u), x, 2) + nx*u_n");
  CHECK(if_else(!(x < 1 || u >= 2) && x > 0, 1, 0).text() == "if((not (x < 1 or u >= 2)) and x > 0, 1, 0)");
}

TEST_CASE("a problem in C++ is the problem of the same file") {
  Problem problem("Plate");
  const Expr x("x"), y("y"), t = problem.coordinate("t", 0, 1), u = problem.unknown("u");
  const Shape hole = Shape::ball("hole", {0, 0}, 0.5);
  problem.domain(Shape::box("plate", {-1, -1}, {1, 1}) - hole);
  problem.equation(diff(u, t) == problem.define("k", 2) * laplace(u));
  problem.condition(normal_derivative(u) == 0, on(hole));
  problem.condition(u == 1, on("plate").where(y < 1));
  problem.condition(u == x, at(t == 0, y == 1));
  CHECK(problem.describe() == Problem::from_text(R"toml(
    title = "Plate"
    unknowns = ["u"]
    equations = ["diff(u, t) = k*laplace(u)"]
    conditions = ["u_n = 0 on hole", "u = 1 on plate where y < 1", "u = x at t = 0, y = 1"]
    define = { k = 2 }
    domain = { shape = "plate - hole", t = [0, 1] }
    shapes.plate = { type = "box", min = [-1, -1], max = [1, 1] }
    shapes.hole = { type = "disk", center = [0, 0], radius = 0.5 }
  )toml")
                                  .describe());

  Problem copy = problem;
  copy.condition(u == Expr("q"), on_boundary());
  check_contains(refusal([&] { copy.describe(); }), "condition 4: 'q' is not defined");
  CHECK(refusal([&] { problem.describe(); }) == "accepted");
}

TEST_CASE("expressions built in loops neither explode nor nest too deep") {
  Problem problem;
  const Expr t = problem.coordinate("t", 0, 1), u = problem.unknown("u");
  Expr doubled = t, nested = t;
  for (int k = 0; k < 200; ++k) doubled = (doubled + doubled) / 2;
  for (int k = 0; k < 1000; ++k) nested = -(1 - (1 + -nested));
  problem.equation(diff(u, t) == doubled + nested);
  problem.condition(u == 0, at(t == 0));
  const Solution solution = solve(problem, tight);
  CHECK(near(solution.value(u, {0.5}), 0.25));
  CHECK(near(solution.value(doubled * doubled * u, {0.5}), 0.0625));
}

TEST_CASE("a callback serves as a coefficient, and its solution saves without it") {
  const auto state = [](std::vector<Function> gradient) {
    Problem problem;
    const Expr x = problem.coordinate("x", 0, 1), u = problem.unknown("u");
    const Expr k = problem.callback(
        "k", [](std::span<const double> p) { return 1 + p[0]; }, std::move(gradient));
    problem.equation(diff(k * diff(u, x), x) == 0);
    problem.condition(u == log(1 + x), on_boundary());
    return problem;
  };
  check_contains(refusal([&] { state({}).describe(); }), "gradient");
  const Solution solution = solve(state({[](std::span<const double>) { return 1.0; }}), tight);
  CHECK(near(solution.value("k*u_x", {0.3}), 1));

  const testing::Scratch scratch;
  solution.save(scratch / "solution");
  const Solution loaded = load(scratch / "solution");
  CHECK(loaded.value("u", {0.3}) == solution.value("u", {0.3}));
  check_contains(refusal([&] { loaded.value("k*u_x", {0.3}); }), "callback");
}

TEST_CASE("fits, eigenvalues and complex unknowns can be stated in C++") {
  const Expr x("x"), u("u");
  Problem line;
  line.coordinate("x", 0, 1);
  line.unknown("u");

  Problem decay = line;
  decay.equation(diff(u, x) == -decay.fit("rate", 1) * u);
  decay.condition(u == 1, at(x == 0));
  decay.data({"x", "u"}, {{0.5, std::exp(-1.0)}, {0.7, NAN}, {1, std::exp(-2.0)}});
  CHECK(near(solve(decay, tight).value("rate", {0}), 2));

  Problem well = line;
  well.equation(-diff(u, x, 2) == well.eigenvalue("E", 2) * u);
  well.condition(u == 0, on_boundary());
  const Solution modes = solve(well, tight);
  CHECK(near(modes.value("E", {0}, {.mode = 2}), 4 * pi * pi));
  CHECK(near(modes.value(integral(u * u), {0}, {.mode = 2}), 1));
  check_contains(refusal([&] { modes.value(u, {0}, {.mode = 3}); }), "no mode 3");

  Problem wave = line;
  wave.equation(diff(u, x) == wave.make_complex() * u);
  wave.condition(u == std::complex(0.0, 1.0), at(x == 0));
  wave.exact(u, "i*exp(i*x)");
  const Solution turning = solve(wave, tight);
  const Evaluation values = turning.evaluate({u, abs(u)}, std::vector{1.0});
  CHECK(near(values.columns[0].im.at(0), std::cos(1.0)));
  CHECK_FALSE(values.columns[1].is_complex);
  CHECK(turning.summary().error.value().l2 < 1e-8);
}

TEST_CASE("a setting that the method does not read is reported") {
  Problem problem = Problem::from_text(
      "unknowns = 'u'\nequations = 'u_t = 1'\nconditions = 'u = 0 at t = 0'\ndomain.t = [0, 1]");
  check_contains(solve(problem, {.threads = 1, .network = {.points = 5}}).summary().notes.at(0), "points");
  check_contains(
      solve(problem, {.method = Method::elm, .tolerance = 1e-3, .threads = 1, .network = {.basis_size = 9}})
          .summary()
          .notes.at(0),
      "tolerance");

  check_contains(refusal([&] { solve(problem, {.tolerance = NAN}); }), "tolerance");
}

}  // namespace
}  // namespace jetspan
