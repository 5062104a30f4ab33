// Whole solves that `auto` gives to weak patches, against closed forms.

#include <complex>
#include <numbers>

#include "tests/auto/solved.h"
#include "tests/support/weak_patches.h"

using namespace jetspan;
using namespace jetspan::detail;
using std::numbers::pi;

namespace {

AutoRun solved(const std::string& text, double tolerance) {
  AutoRun run(text, tolerance);
  CHECK(run.summary.coupling == "weak");
  CHECK_MESSAGE(run.summary.status == Status::converged, run.summary.message);
  return run;
}

/// That the first unknown meets the tolerance.
template <class Exact>
AutoRun check_solves(const std::string& text, double tolerance, const Exact& exact) {
  AutoRun run = solved(text, tolerance);
  CHECK(weak::relative_error(model_from_text(text), run.modes[0].field, 0, exact) < 2 * tolerance);
  return run;
}

std::string scalar(const std::string& equation, const std::string& conditions, const std::string& rest) {
  return "unknowns = ['u']\nequations = ['" + equation + "']\nconditions = [" + conditions + "]\n" + rest;
}

const std::string wide_square = "domain = { x = [-1, 1], y = [-1, 1] }\n";
const std::string conduction = "diff(k*u_x, x) + diff(k*u_y, y) = 0";

}  // namespace

TEST_CASE("a round inclusion in a uniform field, at contrasts of 1e8 either way") {
  for (const std::string contrast : {"1e8", "1e-8"}) {
    const double share = (1 - std::stod(contrast)) / (1 + std::stod(contrast));
    check_solves(scalar(conduction, "'u = x*(1 + (1 - c)/(1 + c)*0.16/r2) on boundary'",
                        wide_square + "define = { c = " + contrast +
                            ", r2 = 'x^2 + y^2', k = 'if(r2 < 0.16, c, 1)' }"),
                 1e-8, [&](double x, double y, double) {
                   return x * (1 + share * 0.16 / std::max(0.16, x * x + y * y));
                 });
  }
}

TEST_CASE("a thin sleeve is a resistance in series") {
  check_solves(scalar(conduction, "'u = 0 on pipe', 'u = 1 on block'", R"toml(
    define.k = "if(0.2 < sqrt(x^2 + y^2) < 0.2002, 1e-3, 1)"
    domain.shape = "block - pipe"
    shapes.block = { type = "disk", center = [0, 0], radius = 0.5 }
    shapes.pipe = { type = "disk", center = [0, 0], radius = 0.1 })toml"),
               1e-7, [](double x, double y, double) {
                 const auto resistance = [](double r) {
                   return std::log(r / 0.1) + 999 * std::log(std::clamp(r, 0.2, 0.2002) / 0.2);
                 };
                 return resistance(std::hypot(x, y)) / resistance(0.5);
               });
}

TEST_CASE("a slit and a condition on a cut are boundaries") {
  const std::string root = "define.g = 'sqrt((sqrt(x^2 + y^2) - x)/2)'\n";
  const auto exact = [](double x, double y, double) { return std::sqrt((std::hypot(x, y) - x) / 2); };
  check_solves(
      scalar("laplace(u) = 0", "'u = g on boundary', 'u = 0 at y = 0 where x > 0'", root + wide_square), 1e-6,
      exact);
  check_solves(scalar("laplace(u) = 0", "'u = g on boundary'", root + R"toml(domain.shape = "a"
    shapes.a = { type = "polygon", points = [[0, 0], [1, 0], [1, 1], [-1, 1], [-1, -1], [1, -1], [1, 0]] })toml"),
               1e-6, exact);
}

TEST_CASE("a source may be infinite, and a branch that is not taken may be undefined") {
  check_solves(scalar("laplace(u) = if(s > 0, 0.75*1.25/sqrt(s), 0)", "'u = if(s > 0, s^1.5, 0) on boundary'",
                      wide_square + "define.s = 'x - 0.5*y'"),
               1e-5, [](double x, double y, double) { return std::pow(std::max(0.0, x - 0.5 * y), 1.5); });
}

TEST_CASE("a source far narrower than the points' spacing is found") {
  check_solves(scalar("laplace(u) = laplace(g)", "'u = x on boundary'",
                      wide_square + "define.g = 'exp(-((x - 0.313)^2 + (y - 0.171)^2)/1e-6)'"),
               1e-6, [](double x, double, double) { return x; });
  const AutoRun run = solved(
      scalar("u_xx = -exp(-((x - 0.37)/1e-6)^2)/(1e-6*sqrt(pi))", "'u = 0 on boundary'", "domain.x = [0, 1]"),
      1e-8);
  CHECK(run.at({0.2}) == doctest::Approx(0.2 * 0.63).epsilon(1e-7));
}

TEST_CASE("a strip a thousand times as long as thick bends as a beam does") {
  const AutoRun run = solved(R"toml(
    unknowns = ["u", "v"]
    equations = ["sxx_x + sxy_y = 0", "sxy_x + syy_y = 1"]
    conditions = ["u = v = 0 at x = 0", "sxx*nx + sxy*ny = sxy*nx + syy*ny = 0 on boundary where x > 0"]
    define = { sxx = "2e11*u_x", syy = "2e11*v_y", sxy = "1e11*(u_y + v_x)" }
    domain = { x = [0, 1], y = [0, 1e-3] })toml",
                             1e-6);
  CHECK(run.at({1, 0}, 1) * 2e11 * 1e-6 == doctest::Approx(-1.5).epsilon(1e-5));
}

TEST_CASE("symmetry planes hold however their shear is written") {
  for (const std::string shear :
       {"'sxy = 0 at x = 0', 'sxy = 0 at y = 0'", "'v_x = 0 at x = 0', 'u_y = 0 at y = 0'"})
    check_solves("conditions = ['u = 0 at x = 0', 'v = 0 at y = 0', " + shear + R"toml(,
      "sxx*nx + sxy*ny = -nx on hole", "sxy*nx + syy*ny = -ny on hole", "sxx*nx + sxy*ny = sxy*nx + syy*ny = 0 on tube"]
    unknowns = ["u", "v"]
    equations = ["sxx_x + sxy_y = 0", "sxy_x + syy_y = 0"]
    define = { sxx = "3*u_x + v_y", syy = "u_x + 3*v_y", sxy = "u_y + v_x" }
    domain.shape = "tube * quarter - hole"
    shapes.tube = { type = "disk", center = [0, 0], radius = 2 }
    shapes.hole = { type = "disk", center = [0, 0], radius = 1 }
    shapes.quarter = { type = "box", min = [0, 0], max = [3, 3] })toml",
                 1e-7, [](double x, double y, double) { return x * (1.0 / 12 + 2 / (3 * (x * x + y * y))); });
}

TEST_CASE("a channel flows as Poiseuille's, with each usual outlet") {
  for (const std::string outlet : {"'p = 0 at x = 3'", "'p = v = 0 at x = 3'", "'p = u_x = v_x = 0 at x = 3'",
                                   "'0.1*u_x - p = v_x = 0 at x = 3'"}) {
    CAPTURE(outlet);
    const AutoRun run =
        check_solves("conditions = [" + outlet + R"toml(, "u = 1 - y^2 at x = 0", "v = 0 at x = 0",
      "u = v = 0 at y = 1", "v = u_y = 0 at y = 0"]
    unknowns = ["u", "v", "p"]
    equations = ["u*u_x + v*u_y + p_x = 0.1*laplace(u)", "u*v_x + v*v_y + p_y = 0.1*laplace(v)", "u_x + v_y = 0"]
    domain = { x = [0, 3], y = [0, 1] })toml",
                     1e-7, [](double, double y, double) { return 1 - y * y; });
    CHECK(run.at({1, 0.5}, 2) == doctest::Approx(0.4).epsilon(1e-6));
  }
}

TEST_CASE("a pressure without a finite norm does not keep the velocity from its digits") {
  Model model = gallery_model("cavity");
  model.is_waived.clear();
  const AutoRun run(model, {.tolerance = 1e-5});
  CHECK(run.summary.coupling == "weak");
  CHECK(run.says("tolerance_for = [\"u\", \"v\"]"));
  CHECK(run.at({0.5, 0.5}) == doctest::Approx(-0.20915).epsilon(5e-5));  // At Re = 100.
}

TEST_CASE("a conductivity and a radiation law that depend on the temperature") {
  // With k = T the square of T is linear, and the flux 1e-8 (T^4 - 300^4) = 175 leaves at T = 400.
  check_solves(scalar("diff(u*u_x, x) = 0",
                      "'u = sqrt(400^2 + 350*100) at x = 0', '-u*u_n = 1e-8*(u^4 - 300^4) at x = 100'",
                      "domain.x = [0, 100]"),
               1e-9, [](double x, double, double) { return std::sqrt(400 * 400 + 350 * (100 - x)); });
}

TEST_CASE("a complex wave leaves through an absorbing end") {
  check_solves(
      "complex = true\n" + scalar("laplace(u) + 400*u = 0",
                                  "'u = 1 at x = -1', 'u_n = 20*i*u at x = 1', 'periodic y'", wide_square),
      1e-8, [](double x, double, double) { return std::cos(20 * (x + 1)); });
}

TEST_CASE("a level is fixed at a point or by an integral, and a constant by an integral") {
  const auto wave = [](double x, double y, double) { return std::cos(pi * x) * std::cos(pi * y) + 2; };
  for (const std::string level : {"'u = 3 at x = 0, y = 0'", "'integral(u) = 8'"})
    check_solves(
        scalar("laplace(u) = -2*pi^2*cos(pi*x)*cos(pi*y)", "'u_n = 0 on boundary', " + level, wide_square),
        1e-8, wave);
  const AutoRun run = solved(
      scalar("-laplace(u) = q", "'u = 0 on boundary', 'integral(u) = pi'",
             "fit.q = 1\ndomain.shape = 'a'\nshapes.a = { type = 'disk', center = [0, 0], radius = 1 }"),
      1e-8);
  CHECK(run.summary.fitted.at(0).value == doctest::Approx(8).epsilon(1e-8));
}

TEST_CASE("the conductivity of an inclusion is fitted to readings") {
  // With c = 3, u = x/2 inside, and x (1 - 0.08/r^2) outside.
  const AutoRun run = solved(scalar(conduction, "'u = x*(1 - 0.08/r2) on boundary'", wide_square + R"toml(
    define = { r2 = "x^2 + y^2", k = "if(r2 < 0.16, c, 1)" }
    fit.c = 1.5
    data = [{ columns = ["x", "y", "u"], rows = [[0.2, 0.1, 0.1], [0.5, 0, 0.34], [-0.3, 0, -0.15]] }])toml"),
                             1e-6);
  CHECK(run.summary.fitted.at(0).value == doctest::Approx(3).epsilon(1e-5));
}

TEST_CASE("the eigenvalues of an L and of a ball") {
  const AutoRun ell =
      solved(scalar("-laplace(u) = E*u", "'u = 0 on boundary'", R"toml(eigen = { value = "E", count = 3 }
    domain.shape = "a"
    shapes.a = { type = "polygon", points = [[-1, -1], [0, -1], [0, 0], [1, 0], [1, 1], [-1, 1]] })toml"),
             1e-6);
  CHECK(ell.summary.eigenvalues.at(0) == doctest::Approx(9.6397238440219).epsilon(1e-6));
  CHECK(ell.summary.eigenvalues.at(2) == doctest::Approx(2 * pi * pi).epsilon(1e-6));
  const AutoRun ball =
      solved(scalar("-laplace(u) = E*u", "'u = 0 on boundary'", R"toml(eigen = { value = "E", count = 4 }
    domain.shape = "a"
    shapes.a = { type = "ball", center = [0, 0, 0], radius = 1 })toml"),
             1e-3);
  for (int k = 0; k < 4; ++k)  // The first zeros of the spherical Bessel functions.
    CHECK(ball.summary.eigenvalues.at(k) ==
          doctest::Approx(std::pow(k == 0 ? pi : 4.493409457909, 2)).epsilon(1e-3));
}

TEST_CASE("a bead in a solid") {
  check_solves(scalar("diff(k*u_x, x) + diff(k*u_y, y) + diff(k*u_z, z) = 0",
                      "'u = x*(1 - 0.5*0.125/r2^1.5) on boundary'",
                      "define = { r2 = 'x^2 + y^2 + z^2', k = 'if(r2 < 0.25, 4, 1)' }\n"
                      "domain = { x = [-1, 1], y = [-1, 1], z = [-1, 1] }"),
               1e-3, [](double x, double y, double z) {
                 return x * (1 - 0.0625 / std::pow(std::max(0.5, std::hypot(x, y, z)), 3));
               });
}

TEST_CASE("what does not suit weak patches goes to least squares") {
  for (const std::string& text :
       {scalar("u_xxxx = 1", "'u = u_x = 0 on boundary'", "domain.x = [0, 1]"),
        scalar("u_xx = u", "'u = u_x = 1 at x = 0'", "domain.x = [0, 1]"),
        scalar("u_xx = y", "'u = 0 on boundary'", wide_square),
        scalar("u_xx - u_yy = 0",
               "'u = x + y at x = -1', 'u = x + y at x = 1', 'u = x + y at y = -1', 'u_y = 1 at y = -1'",
               wide_square)}) {
    CAPTURE(text);
    const AutoRun run(text);
    CHECK(run.summary.coupling == "least squares");
    CHECK(run.summary.status == Status::converged);
  }
}

TEST_CASE("a result does not depend on the number of threads") {
  const Model model = gallery_model("plate-with-holes");
  CHECK(AutoRun(model, {.threads = 1}).summary.error_estimate ==
        AutoRun(model, {.threads = 3}).summary.error_estimate);
}

TEST_CASE("a hole without a condition is ill-posed, though some solution is smooth there") {
  const AutoRun run(scalar("laplace(u) = -1", "'u = 0 on b'", R"(domain.shape = 'b - a'
    shapes.a = { type = 'disk', center = [0, 0], radius = 0.3 }
    shapes.b = { type = 'disk', center = [0, 0], radius = 1 })"));
  CHECK(run.summary.status == Status::ill_posed);
  CHECK(run.says("lacks a condition"));
}

TEST_CASE("a pressure that contradicts the velocity on its side is not dropped") {
  const AutoRun run(model_from_text(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["laplace(u) = p_x", "laplace(v) = p_y", "u_x + v_y = 0"]
    conditions = ["u = y*(1 - y) at x = 0", "v = 0 on boundary", "u = 0 at y = 0", "u = 0 at y = 1",
                  "p = 0 at x = 1", "p = 50 at x = 0"]
    domain = { x = [0, 1], y = [0, 1] })toml"),
                    {.tolerance = 1e-3, .max_seconds = 1});
  CHECK(run.summary.status != Status::converged);
}

TEST_CASE("the indicators of a first mesh alone are no estimate") {
  const AutoRun run(model_from_text("unknowns = 'u'\nequations = 'laplace(u) = exp(x)'\n"
                                    "conditions = 'u_n + 1e-6*u = sin(y) on boundary'\n[domain]\n" +
                                    square),
                    {.tolerance = 1e-6, .max_seconds = 1e-9}, Couplings::patches);
  CHECK(run.summary.status == Status::not_converged);
  CHECK(std::isinf(run.summary.error_estimate.value_or(0)));
}

TEST_CASE("the stress in a tube of rubber has the digits of its displacement") {
  const AutoRun run = solved(R"toml(
    unknowns = ["u", "v"]
    equations = ["diff(sxx, x) + diff(sxy, y) = 0", "diff(sxy, x) + diff(syy, y) = 0"]
    conditions = ["sxx*nx + sxy*ny = -nx on a", "sxy*nx + syy*ny = -ny on a",
                  "u = x*(1/(6e6 + 6) + 2/3/4) on b", "v = y*(1/(6e6 + 6) + 2/3/4) on b"]
    define = { sxx = "1e6*(u_x + v_y) + 2*u_x", syy = "1e6*(u_x + v_y) + 2*v_y", sxy = "u_y + v_x" }
    domain.shape = "b - a"
    shapes.a = { type = "disk", center = [0, 0], radius = 1 }
    shapes.b = { type = "disk", center = [0, 0], radius = 2 })toml",
                             1e-6);
  const std::array slopes{Slot{0, MultiIndex().plus(0)}, Slot{1, MultiIndex().plus(1)}};
  const Matrix found = run.modes[0].field.evaluate({2, {1.1, 0.4}}, slopes);
  CHECK((1e6 + 1) * (found(0, 0) + found(1, 0)) == doctest::Approx(1.0 / 3).epsilon(1e-4));  // After Lame.
}

TEST_CASE("matching a stiff slope does not spoil the values on a thin ring") {
  const AutoRun run = solved(R"toml(
    unknowns = ["u"]
    equations = ["diff(u_x + 16*(u_x + u_y), x) + diff(u_y + 16*(u_x + u_y), y) = 17*laplace(g) + 32*diff(diff(g, x), y)"]
    conditions = ["u = g on boundary"]
    define.g = "x/(x^2 + y^2) + sin(x - 2*y)"
    domain.shape = "b - a"
    shapes.a = { type = "disk", center = [0.03, 0], radius = 0.87 }
    shapes.b = { type = "disk", center = [0, 0], radius = 1 })toml",
                             1e-2);
  for (double angle = 0.01; angle < 6.28; angle += 0.1) {
    const double x = 0.92 * std::cos(angle), y = 0.92 * std::sin(angle);
    CHECK(std::abs(run.at({x, y}) - x / (x * x + y * y) - std::sin(x - 2 * y)) < 0.01);
  }
}

TEST_CASE("a slanted film in a cube needs no refinement if the solution is linear on each side") {
  const AutoRun run =
      check_solves(scalar("diff(k*u_x, x) + diff(k*u_y, y) + diff(k*u_z, z) = 0",
                          "'u = s + 99*(min(max(s, 0.79), 0.81) - 0.79) on boundary'",
                          "domain = { x = [0, 1], y = [0, 1], z = [0, 1] }\n"
                          "define = { s = '(x + 2*y + 2*z)/3', k = 'if(abs(s - 0.8) < 0.01, 0.01, 1)' }"),
                   1e-6, [](double x, double y, double z) {
                     const double s = (x + 2 * y + 2 * z) / 3;
                     return s + 99 * (std::clamp(s, 0.79, 0.81) - 0.79);
                   });
  CHECK(run.summary.patches < 20);
}

TEST_CASE("the pressure drop over a cylinder in a channel, at a Reynolds number of 20") {
  const AutoRun run = solved(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["u*u_x + v*u_y + p_x = 1e-3*laplace(u)", "u*v_x + v*v_y + p_y = 1e-3*laplace(v)", "u_x + v_y = 0"]
    conditions = ["u = 1.2*y*(0.41 - y)/0.41^2 at x = 0", "v = 0 at x = 0", "u = v = 0 at y = 0",
                  "u = v = 0 at y = 0.41", "u = v = 0 on c", "p = 0 at x = 2.2"]
    domain.shape = "b - c"
    shapes.b = { type = "box", min = [0, 0], max = [2.2, 0.41] }
    shapes.c = { type = "disk", center = [0.2, 0.2], radius = 0.05 })toml",
                             1e-4);
  CHECK(std::abs(run.at({0.15, 0.2}, 2) - run.at({0.25, 0.2}, 2) - 0.11752017) < 5e-5);
}

TEST_CASE("the trial of the sine layer on a plain shape does not hide a missing condition") {
  const AutoRun run(scalar("laplace(u) = -1", "'u = 0 on boundary where x < 0.9'",
                           "domain.shape = 'a'\nshapes.a = { type = 'disk', center = [0, 0], radius = 1 }"),
                    1e-10);
  CHECK(run.summary.status == Status::ill_posed);
}

TEST_CASE("an axis needs no condition, wherever the equation has its constant factors") {
  for (const std::string equation :
       {"0.5*(diff(x*u_x, x)/x + u_yy) = -3", "(diff(x*u_x, x)/x + u_yy)/2 = -3"})
    check_solves(scalar(equation, "'u = 1 - x^2 - y^2 on boundary where x > 0'",
                        "domain = { x = [0, 1], y = [0, 1] }"),
                 1e-8, [](double x, double y, double) { return 1 - x * x - y * y; });
}

TEST_CASE("a heated wall that radiates into empty space needs no guess") {
  const double outside = std::pow(5000 / 4e-8, 0.25);
  check_solves(scalar("2*u_xx = 0", "'-2*u_x = 5000 at x = 0', '-2*u_x = 4e-8*u^4 at x = 0.02'",
                      "domain.x = [0, 0.02]"),
               1e-8, [&](double x, double, double) { return outside + 2500 * (0.02 - x); });
}

// The rules miss a little of the flux through the boundary, which must not come out at the point.
TEST_CASE("a pressure that is pinned at a point has no spike there") {
  const AutoRun run = solved(R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["laplace([u, v]) = grad(p)", "u_x + v_y = 0"]
    conditions = ["u = a/s on boundary", "v = b/s on boundary", "p = 0 at x = 0.37, y = 0.61"]
    define = { a = "x - 0.43", b = "y + 0.02", s = "a^2 + b^2" }
    domain = { x = [0, 1], y = [0, 1] }
    solver.tolerance_for = ["u", "v"])toml",
                             1e-3);
  CHECK(std::abs(run.at({0.37, 0.61}, 2) - run.at({0.45, 0.7}, 2)) < 1e-2);
}

TEST_CASE("a resonance that no data excite is found, though its mode is singular or narrow") {
  const std::string l_shape =
      "domain.shape = 'a'\nshapes.a = { type = 'polygon', points = [[-1, -1], [0, -1], [0, 0], [1, 0], [1, "
      "1], [-1, 1]] }";
  const auto status = [](const std::string& text) { return AutoRun(text, 1e-4).summary.status; };
  CHECK(status(scalar("laplace(u) + 9.6397238440219*u = 0", "'u = 0 on boundary'", l_shape)) ==
        Status::ill_posed);
  CHECK(status(scalar("laplace(u) = 0", "'u_n = 0.38721549421044*u on boundary'", l_shape)) ==
        Status::ill_posed);
  CHECK(status(scalar("laplace(u) = 0", "'u_n = 0.39*u on boundary'", l_shape)) == Status::converged);
  // This constant is an eigenvalue to twelve digits only.
  CHECK(status(scalar("laplace(u) + 218.46796991205*exp(-200*((x - 0.3)^2 + (y - 0.4)^2))*u = 0",
                      "'u = 0 on boundary'", "domain = { x = [0, 1], y = [0, 1] }")) == Status::ill_posed);
}

TEST_CASE(
    "a small unknown that the tolerance is not for does not steer the mesh, and otherwise gets its digits") {
  const std::string text = R"toml(
    unknowns = ["u", "v"]
    equations = ["laplace(u) + v = 1e-9*g - 2*sin(x + y)", "laplace(v) + u = 1e-9*laplace(g) + sin(x + y)"]
    conditions = ["u = sin(x + y) on boundary", "v = 1e-9*g on boundary"]
    define.g = "atan(8*(x - y))"
    domain = { x = [0, 1], y = [0, 1] }
    )toml";
  const AutoRun for_one = check_solves(text + "solver.tolerance_for = ['u']", 1e-4,
                                       [](double x, double y, double) { return std::sin(x + y); });
  for (const double tolerance : {1e-3, 1e-4}) {
    const AutoRun for_both = solved(text, tolerance);
    CHECK(2 * for_one.summary.patches < for_both.summary.patches);
    CHECK(weak::relative_error(model_from_text(text), for_both.modes[0].field, 1,
                               [](double x, double y, double) { return 1e-9 * std::atan(8 * (x - y)); }) <
          tolerance);
  }
}

TEST_CASE("weak laws with fluxes of both signs do not start Newton's method at a huge level") {
  check_solves(scalar("div(exp(u/2)*grad(u)) = div(exp(g/2)*grad(g))",
                      "'exp(u/2)*u_n + 3e-3*u = exp(g/2)*g_n + 3e-3*g on boundary'",
                      "define.g = 'sin(2*x + 3*y)'\ndomain = { x = [0, 1], y = [0, 1] }"),
               1e-3, [](double x, double y, double) { return std::sin(2 * x + 3 * y); });
}
