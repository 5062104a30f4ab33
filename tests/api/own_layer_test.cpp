// The equation's own layer and open domains, from the statement to the answer.

#include <cmath>
#include <complex>
#include <numbers>

#include "jetspan/jetspan.h"
#include "tests/support/front.h"

namespace jetspan {
namespace {

using testing::check_contains;
constexpr double half_turn = std::numbers::pi;

Solution attempt(const Problem& problem, double tolerance) {
  return solve(problem, {.tolerance = tolerance, .threads = 1});
}
Solution attempt(const std::string& text, double tolerance) {
  return attempt(Problem::from_text(text), tolerance);
}

/// With `[exact]`, the true error must be within the tolerance too.
template <class Statement>
Solution solved(const Statement& statement, double tolerance) {
  Solution solution = attempt(statement, tolerance);
  REQUIRE_MESSAGE(solution.succeeded(), solution.summary().message);
  CHECK(solution.summary().basis == "multipoles");
  if (const std::optional<TrueError>& error = solution.summary().error) CHECK(error->l2 < tolerance);
  return solution;
}
auto near(double value, double share) { return doctest::Approx(value).epsilon(share).scale(0); }
std::string fault(const std::string& text) {
  return testing::refusal([&] { attempt(text, 1e-4); });
}

const std::string square = "\ndomain = { x = [0, 1], y = [0, 1] }";
const std::string round_disk =
    "\ndomain.shape = 'everywhere - body'\nshapes.body = { type = 'disk', center = [0, 0], radius = 1 }";
const std::string round_ball =
    "\ndomain.shape = 'everywhere - body'\nshapes.body = { type = 'ball', center = [0, 0, 0], radius = 1 }";

TEST_CASE("the estimate holds what the junction of a value and a flux carries into the domain") {
  const std::string text = R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = 0"]
    conditions = ["u = 0 at y = 1.394 where x < 0.7894", "u_n = 0 at y = 1.394 where x >= 0.7894",
                  "u = v at x = 0", "u = v at x = 1", "u = v at y = 0"]
    define.v = "((x - 0.7894)^2 + (y - 1.394)^2)^0.25*sin(atan2(x - 0.7894, 1.394 - y)/2 + pi/4)"
    domain = { x = [0, 1], y = [0, 1.394] }
    exact.u = "v")toml";
  for (const double tolerance : {1e-4, 1e-9, 1e-10}) {
    const Summary summary = solved(text, tolerance).summary();
    CHECK(summary.error.value_or(TrueError{1}).l2 < 0.6 * summary.error_estimate.value_or(0));
  }
}

TEST_CASE("a large mean does not hide the error of a first fit") {
  const Solution solution = attempt(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 0"
    conditions = "u = 300 + g on boundary"
    define.g = "1/sqrt((x - 0.7)^2 + (y - 1.09)^2 + (z - 0.6)^2)"
    domain = { x = [0, 1], y = [0, 1], z = [0, 1] })toml",
                                    0.05);
  REQUIRE(solution.succeeded());
  CHECK(solution.value("u - 300", {0.7, 0.97, 0.6}) == near(1 / 0.12, 0.1));
}

TEST_CASE("multipoles close in on a re-entrant corner") {
  solved(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 4"
    conditions = ["u = x^2 + y^2 on notch", "u = g on body"]
    define.g = "x^2 + y^2 + (x^2 + y^2)^(1/3)*cos(2/3*atan2(x - y, -x - y))"
    domain.shape = "body - notch"
    shapes.body = { type = "box", min = [-1, -1], max = [1, 1] }
    shapes.notch = { type = "box", min = [0, 0], max = [2, 2] }
    exact.u = "g")toml",
         1e-7);
}

TEST_CASE("the torsion and the clamped bending of a square have their tabulated values") {
  const Solution bar = solved(
      "unknowns = 'u'\nequations = '-laplace(u) = 1'\nconditions = 'u = 0 on boundary'" + square, 1e-9);
  CHECK(bar.value("u", {0.5, 0.5}) == near(0.07367135328, 1e-9));
  CHECK(bar.value("integral(u)", {0.5, 0.5}) == near(0.03514425374, 1e-9));
  const Solution plate =
      solved("unknowns = 'w'\nequations = 'laplace(laplace(w)) = 1'\nconditions = 'w = w_n = 0 on boundary'" +
                 square,
             1e-7);
  CHECK(plate.value("w", {0.5, 0.5}) == near(0.00126531909, 1e-7));
}

TEST_CASE("a clamped disk under a point load has Michell's deflection, and no largest moment") {
  const std::string plate = R"toml(
    unknowns = "w"
    equations = "laplace(laplace(w)) = 16*pi*delta(x - 0.3)*delta(y)"
    conditions = "w = w_n = 0 on boundary"
    domain.shape = "body"
    shapes.body = { type = "disk", center = [0, 0], radius = 1 })toml";
  CHECK(solved(plate, 1e-8).value("w", {0.3, 0}) == near(0.91 * 0.91, 1e-7));
  CHECK(attempt(plate + "\noutputs.moment = 'maximum(-laplace(w))'", 1e-3)
            .summary()
            .outputs.at(0)
            .is_unbounded);
}

TEST_CASE("a slim elliptic hole has Inglis's peak") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 0"
    conditions = ["u_n = 0 on body", "u = x at infinity"]
    domain.shape = "everywhere - body"
    shapes.body = { type = "curve", s = [0, "2*pi"], x = "cos(s)/20", y = "sin(s)" }
    outputs.peak = "maximum(u_x on body)")toml",
                                   1e-2);
  CHECK(solution.summary().outputs[0].value == near(21, 1e-2));
}

TEST_CASE("a quarter of a hole has the slope at its corner to full accuracy") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 0"
    conditions = ["u_n = 0 on hole", "u = x + x/(x^2 + y^2) elsewhere"]
    domain.shape = "plate - hole"
    shapes.plate = { type = "box", min = [0, 0], max = [4, 4] }
    shapes.hole = { type = "disk", center = [0, 0], radius = 1 })toml",
                                   1e-10);
  CHECK(solution.value("u_x", {0, 1}) == near(2, 1e-9));
}

TEST_CASE("an unbounded peak is no number, at a loose tolerance or in an evaluation") {
  const std::string inclusion = R"toml(
    unknowns = "u"
    equations = "div(if(inside(bar), 1.2, 1)*grad(u)) = 0"
    conditions = "u = x on boundary"
    shapes.bar = { type = "box", min = [0.3, 0.3], max = [0.7, 0.7] }
    outputs.peak = "maximum(norm(grad(u)))")toml";
  CHECK(!attempt(inclusion + square, 1e-2).succeeded());
  const Solution bar = solved(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 1"
    conditions = "u = 0 on boundary"
    domain.shape = "bar"
    shapes.bar = { type = "polygon", points = [[-1, -1], [0, -1], [0, 0], [1, 0], [1, 1], [-1, 1]] })toml",
                              1e-4);
  check_contains(testing::refusal([&] {
                   bar.value("maximum(norm(grad(u)))", {0.5, 0.5});
                 }),
                 "sharp inner corner");
}

TEST_CASE("a thick pipe under pressure has Lame's displacement, however the equations are written") {
  for (const std::string equations :
       {"'div(S) = 0'", "['8*u_xx + 2*u_yy + 6*v_xy = 0', '-v_xx = 4*v_yy + 3*u_xy']"})
    solved("equations = " + equations + R"toml(
      unknowns = ["u", "v"]
      conditions = ["dot(S, normal) = -normal on bore", "U = 0 on pipe"]
      define = { U = "[u, v]", S = "2*sym(grad(U)) + 2*div(U)*identity", f = "(4/(x^2 + y^2) - 1)/14" }
      domain.shape = "pipe - bore"
      shapes.pipe = { type = "disk", center = [0, 0], radius = 2 }
      shapes.bore = { type = "disk", center = [0, 0], radius = 1 }
      exact = { u = "f*x", v = "f*y" })toml",
           1e-10);
}

TEST_CASE("a closed flow's pressure gets its level from a mean or from a point") {
  const std::string flow = R"toml(
    unknowns = ["u", "v", "p"]
    equations = ["laplace([u, v]) = grad(p)", "u_x + v_y = 0"]
    define = { a = "exp(x)*sin(y)", b = "exp(x)*cos(y)" }
    conditions = ["u = x*a - a on boundary", "v = x*b on boundary")toml";
  // The pressure is 2a plus a constant.
  const double mean = 2 * (std::numbers::e - 1) * (1 - std::cos(1.0)),
               corner = 2 * std::numbers::e * std::sin(1.0);
  CHECK(solved(flow + "]" + square, 1e-8).value("p", {0.5, 0}) == near(-mean, 1e-7));
  CHECK(solved(flow + ", 'p = 1 at x = 1, y = 1']" + square, 1e-8).value("p", {0.5, 0}) ==
        near(1 - corner, 1e-7));
}

TEST_CASE("a plate on a foundation, and a vibrating solid, have several wavenumbers") {
  solved(R"toml(
    unknowns = "w"
    equations = "laplace(laplace(w)) + 4*w = 8"
    conditions = ["w = g on boundary", "w_n = g_n on boundary"]
    define.g = "2 + exp(x)*cos(x) + exp(y)*sin(y)"
    exact.w = "g")toml" +
             square,
         1e-9);
  solved(R"toml(
    unknowns = ["u", "v"]
    equations = "laplace([u, v]) + 3*grad(u_x + v_y) + 4*[u, v] = 0"
    conditions = ["u = g on boundary", "v = 0 on boundary"]
    define.g = "sin(x) + cos(2*y)"
    exact = { u = "g", v = "0" })toml" +
             square,
         1e-9);
}

TEST_CASE("the net flux is not aliased where only a weak exchange fixes the level") {
  solved(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 0"
    conditions = "u_n + 1e-5*u = g_n + 1e-5*g on boundary"
    define.g = "log((x - 1.02)^2 + (y - 0.3)^2)"
    exact.u = "g")toml" +
             square,
         1e-2);
}

TEST_CASE("a spot on the boundary that no first point sees is found") {
  // By the mean value theorem.
  const Solution solution = attempt(R"toml(
    unknowns = "u"
    equations = "laplace(u) = 0"
    conditions = "u = x + 100*exp(-((x - 0.6)^2 + (y - 0.8)^2)/1e-8) on boundary"
    domain.shape = "body"
    shapes.body = { type = "disk", center = [0, 0], radius = 1 })toml",
                                    1e-4);
  REQUIRE(solution.succeeded());
  CHECK(solution.value("u", {0, 0}) == near(0.005 / std::sqrt(half_turn), 0.03));
}

TEST_CASE("a resonance that the data do not excite is not reported as converged") {
  CHECK(!attempt("unknowns = 'u'\nequations = 'laplace(u) + 5*pi^2*u = 0'\nconditions = 'u = "
                 "cos(sqrt(5)*pi*x) on boundary'" +
                     square,
                 1e-3)
             .succeeded());
}

TEST_CASE("a body that is free, and a surface wave that resonates, are left to the patches") {
  const std::string disks = R"toml(
    unknowns = "u"
    equations = "laplace(u) = 0"
    shapes.a = { type = "disk", center = [0, 0], radius = 1 }
    shapes.b = { type = "disk", center = [3, 0], radius = 0.05 }
    )toml";
  for (const double tolerance : {1e-1, 1e-2})
    CHECK(!attempt(disks + "domain.shape = 'a + b'\nconditions = ['u = x on a', 'u_n = nx on b']", tolerance)
               .succeeded());
  CHECK(attempt(disks + "domain.shape = 'a'\nconditions = 'u_n - 7*u = x on a'", 1e-2).summary().basis !=
        "multipoles");
}

TEST_CASE("a small cap of a curved boundary keeps its condition") {
  const auto flux = [](const std::string& center, const std::string& equation, const std::string& cap) {
    const Solution solution =
        attempt("unknowns = 'u'\nequations = '" + equation + "'\nconditions = ['u_n = 1 on rim where " + cap +
                    "', 'u = 0 on core', 'u_n = 0 elsewhere']\ndomain.shape = 'rim - core'\nshapes.rim = { "
                    "type = 'ball', radius = 1, center = " +
                    center + " }\nshapes.core = { type = 'ball', radius = 0.5, center = " + center +
                    " }\noutputs.flux = '-integral(u_n on core)'",
                0.1);
    return solution.summary().outputs.at(0).value;
  };
  CHECK(flux("[0, 0]", "div((1 + x/1e9)*grad(u)) = 0", "x > 0.999999") == near(2 * std::acos(0.999999), 0.1));
  CHECK(flux("[0, 0, 0]", "laplace(u) = 0", "z > 0.9999") == near(2e-4 * half_turn, 0.1));
}

TEST_CASE("a point of the boundary on which an interface runs on has the material beside it") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "div(if(y > 0, 4, 1)*grad(u)) = 0"
    conditions = "u = if(y > 0, y, 4*y) on boundary"
    domain.shape = "body - notch"
    shapes.body = { type = "box", min = [-1, -1], max = [1, 1] }
    shapes.notch = { type = "box", min = [0, 0], max = [2, 2] })toml",
                                   1e-6);
  CHECK(solution.value("u_y", {0.5, 0}) == near(4, 1e-6));
  CHECK(solution.value("u_y", {-0.5, 0}) == near(1, 1e-6));
}

TEST_CASE("a rod in a uniform field is saved and loaded, and has values far away") {
  Problem problem;
  const Shape rod = Shape::ball("rod", {0, 0}, 1);
  problem.domain(Shape::everywhere());
  problem.add_shape(rod);
  const Expr u = problem.unknown("u");
  problem.equation("div(if(inside(rod), 5, 1)*grad(u)) = 0");
  problem.condition(u == -Expr("x"), at_infinity());
  const testing::Scratch scratch;
  solved(problem, 1e-10).save(scratch / "rod");
  const Solution solution = load(scratch / "rod");
  CHECK(solution.value("u_x", {0.2, 0.3}) == near(-1.0 / 3, 1e-10));
  CHECK(solution.value("u + x", {100, 0}) == near(2.0 / 300, 1e-9));
  CHECK(solution.value("integral(u_x in rod)", {0, 0}) == near(-half_turn / 3, 1e-9));
  check_contains(testing::refusal([&] {
                   solution.value("integral(u where x > 0)", {0, 0});
                 }),
                 "needs a bounded place");
}

TEST_CASE("free slip may be written with a cross product, whose three parts are two conditions") {
  const Solution flow = solved(R"toml(
    unknowns = ["u", "v", "w", "p"]
    equations = ["div(s) = 0", "div(U) = 0"]
    conditions = ["dot(U, normal) = 0 on boundary", "cross(dot(s, normal), normal) = 0 on boundary",
                  "U = [1, 0, 0] at infinity"]
    define = { U = "[u, v, w]", s = "2*sym(grad(U)) - p*identity" }
    outputs.drag = "-integral(dot(s, normal)[1] on boundary)")toml" +
                                   round_ball,
                               1e-3);
  CHECK(flow.summary().outputs[0].value == near(4 * half_turn, 1e-3));  // A bubble's.
}

TEST_CASE("a sphere has Stokes's drag, and a point charge its image") {
  const Solution flow = solved(R"toml(
    unknowns = ["u", "v", "w", "p"]
    equations = ["laplace(U) = grad(p)", "div(U) = 0"]
    conditions = ["U = 0 on boundary", "U = [1, 0, 0] at infinity"]
    define.U = "[u, v, w]"
    outputs.drag = "-integral(dot(2*sym(grad(U)) - p*identity, normal)[1] on boundary)")toml" +
                                   round_ball,
                               1e-3);
  CHECK(flow.summary().outputs[0].value == near(6 * half_turn, 1e-3));
  const Solution charge = solved(
      "unknowns = 'u'\nequations = '-laplace(u) = 4*pi*delta(x - 4)*delta(y)*delta(z)'\nconditions = ['u = 0 "
      "on body', 'u = 0 at infinity']" +
          round_ball,
      1e-5);
  CHECK(charge.value("u", {-2, 0, 0}) == near(1.0 / 6 - 1.0 / 9, 1e-5));
}

TEST_CASE("a point charge may lie in line with a dielectric ball") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "-div(if(inside(bead), 4, 1)*grad(u)) = 4*pi*delta(x)*delta(y)*delta(z - 4)"
    conditions = "u = 0 at infinity"
    domain.shape = "everywhere"
    shapes.bead = { type = "ball", center = [0, 0, 0], radius = 1 })toml",
                                   1e-5);
  CHECK(solution.value("u", {0, 0, 0}) == near(1.0 / 4, 1e-5));
  CHECK(solution.value("u_z", {0, 0, 0}) == near(3.0 / 6 / 16, 1e-4));
}

TEST_CASE("two stiff rods that nearly touch keep their own levels") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "div(if(inside(a + b), 1000, 1)*grad(u)) = 0"
    conditions = "u = -x at infinity"
    domain.shape = "everywhere"
    shapes.a = { type = "disk", center = [1.005, 0], radius = 1 }
    shapes.b = { type = "disk", center = [-1.005, 0], radius = 1 })toml",
                                   1e-3);
  CHECK(solution.value("u", {1.005, 0}) == near(-0.1045796, 2e-2));  // By the series of images.
}

TEST_CASE("a plane wave enters a rod, however its source is written") {
  for (const std::string equation :
       {"laplace(p) + 4*n2*p = -4*(n2 - 1)*incident", "laplace(p + incident) + 4*n2*(p + incident) = 0"}) {
    const Solution solution = solved("equations = '" + equation + R"toml('
      unknowns = "p"
      complex = true
      conditions = "outgoing p"
      define = { incident = "exp(2*i*x)", n2 = "if(inside(rod), 2.25, 1)" }
      domain.shape = "everywhere"
      shapes.rod = { type = "disk", center = [0, 0], radius = 1 })toml",
                                     1e-8);
    // By the series of Bessel functions.
    CHECK(solution.value("re(p)", {0.5, 0}) == near(-1.708936818, 1e-7));
    CHECK(solution.value("im(p)", {0, 2}) == near(0.001745986, 1e-6));
  }
}

TEST_CASE("a round rod may have a thin skin") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "laplace(u) = if(inside(rod), 2500, 0)*u"
    conditions = "u = y at infinity"
    domain.shape = "everywhere"
    shapes.rod = { type = "disk", center = [0, 0], radius = 1 })toml",
                                   1e-8);
  const double ratio = std::cyl_bessel_i(2, 50.0) / std::cyl_bessel_i(0, 50.0);
  CHECK(solution.value("u", {0, 2}) == near(2 - ratio / 2, 1e-7));
}

TEST_CASE("a faint wave fills a whispering gallery") {
  const Solution solution = solved(R"toml(
    unknowns = "p"
    complex = true
    equations = "laplace(p) + 9.885^2*if(inside(rod), 4, 1)*p = -delta(x - 4)*delta(y)"
    conditions = "outgoing p"
    domain.shape = "everywhere"
    shapes.rod = { type = "disk", center = [0, 0], radius = 1 })toml",
                                   1e-3);
  // By the series of Bessel functions.
  CHECK(solution.value("re(p)", {0.9, 0}) == near(0.4383455, 1e-3));
  CHECK(solution.value("im(p)", {0.9, 0}) == near(-0.0451495, 1e-2));
}

TEST_CASE("waves leave a body, with and without loss") {
  for (const std::string k : {"3", "3 + 0.5*i"})
    solved("define.k = '" + k + R"toml('
      unknowns = "p"
      complex = true
      equations = "laplace(p) + k^2*p = -4*pi*delta(x - 3)*delta(y)*delta(z)"
      conditions = ["p = g on body", "outgoing p"]
      define.a = "sqrt((x - 3)^2 + y^2 + z^2)"
      define.b = "sqrt(x^2 + (y - 0.2)^2 + z^2)"
      define.g = "exp(i*k*a)/a + exp(i*k*b)/b"
      exact.p = "g")toml" +
               round_ball,
           1e-4);
  const Solution plane = solved(
      "unknowns = 'p'\ncomplex = true\nequations = 'laplace(p) + p = 0'\nconditions = ['p = 1 on body', "
      "'outgoing p']" +
          round_disk,
      1e-10);
  const auto hankel = [](double r) { return std::complex(std::cyl_bessel_j(0, r), std::cyl_neumann(0, r)); };
  CHECK(plane.value("im(p)", {30, 40}) == near((hankel(50) / hankel(1)).imag(), 1e-10));
}

TEST_CASE("what an open domain cannot hold is refused by name, or does not converge") {
  const std::string laplace = "unknowns = 'u'\nequations = 'laplace(u) = 0'\n";
  check_contains(fault(laplace + "conditions = 'u = 1 on body'" + round_ball),
                 "'u = 0 at infinity', or 'outgoing u'");
  check_contains(fault(laplace + "conditions = ['u = 1 on boundary', 'u = 0 at infinity']" + square),
                 "this domain is bounded");
  check_contains(fault(laplace + "conditions = ['u = 1 on body', 'u = x^2 at infinity']" + round_disk),
                 "do not solve the equations");
  check_contains(fault(laplace + "conditions = ['u = 1 on body', 'outgoing u']" + round_disk),
                 "set complex = true");
  const std::string decays = "\nconditions = ['u = 1 on body', 'u = 0 at infinity']" + round_disk;
  check_contains(fault("unknowns = 'u'\nequations = 'laplace(u) + u = 0'" + decays), "Write 'outgoing'");
  check_contains(fault("unknowns = 'u'\nequations = 'laplace(u) = u^3'" + decays), "it is not linear");
  // The only bounded solution is 1.
  const Solution solution = attempt(laplace + decays, 1e-2);
  CHECK(!solution.succeeded());
  check_contains(solution.summary().message, "follows from the bodies");
}

}  // namespace
}  // namespace jetspan
