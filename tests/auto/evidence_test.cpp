// `ill_posed` and `converged` both need evidence, and a message says only what was seen.

#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

/// In a table `[define]`, r and th are polar coordinates about the re-entrant corner.
const std::string ell = R"(shape = 'L'
[shapes]
L = { type = 'polygon', points = [[0, 0], [1, 0], [1, 1], [-1, 1], [-1, -1], [0, -1]] }
[define]
r = 'sqrt(x^2 + y^2)'
th = 'atan2(-x - y, y - x) + 3*pi/4'
)";

}  // namespace

TEST_CASE("a large mean does not hide the error of coarse patches") {
  for (const double mean : {300.0, 1e7}) {
    const AutoRun run(R"toml(
      unknowns = "u"
      equations = "laplace(u) = 0"
      conditions = "u = level + 1/sqrt((x - 0.7)^2 + (y - 1.09)^2 + (z - 0.6)^2) on boundary"
      domain = { x = [0, 1], y = [0, 1], z = [0, 1] }
      define.level = )toml" +
                          std::to_string(mean),
                      0.05);
    CHECK(run.summary.status == Status::converged);
    CHECK(run.at({0.7, 0.97, 0.6}) - mean == doctest::Approx(1 / 0.12).epsilon(0.1));
  }
}

TEST_CASE("growth is not ill-posed") {
  check_value(solved("u_tt = 100*u", "'u = 1 at t = 0', 'u_t = 0 at t = 0'", "t = [0, 1.5]"), {1.5},
              std::cosh(15));
  check_value(solved("u_xx = 900*u", "'u = 1 at x = 0', 'u_x = 0 at x = 0'", line), {1}, std::cosh(30));
  check_value(
      solved_pair("'u_t = 30*v', 'v_t = 30*u'", "'u = 1e-10 at t = 0', 'v = 0 at t = 0'", "t = [0, 1]"), {1},
      1e-10 * std::cosh(30));
}

TEST_CASE("nor is a contrast or a soft support") {
  check_value(solved("diff(if(x < 0.5, 1, 1e8)*u_xx, x, 2) = 0",
                     "'u = 0 at x = 0', 'u_x = 0 at x = 0', '1e8*u_xx = 1 at x = 1', 'u_xxx = 0 at x = 1'",
                     line, 1e-4),
              {1}, 0.375, 1e-3);
  check_value(solved("u_xxxx = 1",
                     "'u_xx = 0 on boundary', 'u_xxx + 1e-5*u = 0 at x = 0', 'u_xxx - 1e-5*u = 0 at x = 1'",
                     line, 1e-2),
              {0}, 5e4);
}

TEST_CASE("a part of the boundary without a condition is named") {
  const AutoRun hole = solved("u_t = laplace(u)", "'u = 0 on d', 'u = 1 - x^2 - y^2 at t = 0'",
                              "shape = 'd - pin'\nt = [0, 0.1]" + unit_disk +
                                  "pin = { type = 'disk', center = [0.3, 0], radius = 0.05 }");
  CHECK(hole.summary.status == Status::ill_posed);
  CHECK(hole.says("'pin'"));
  const AutoRun plate =
      solved("laplace(laplace(u)) = 1", "'u = 0 on boundary', 'u_n = 0 on boundary where x < 0.9'",
             "shape = 'd'" + unit_disk);
  CHECK(plate.summary.status == Status::ill_posed);
  CHECK(plate.says("near x = 0.9"));
}

TEST_CASE("an axis and an outflow need no condition") {
  check_value(
      solved("u_t = u_rr + u_r/r", "'u = 1 + 4*t at r = 1', 'u = r^2 at t = 0'", "r = [0, 1]\nt = [0, 1]"),
      {0.5, 1}, 4.25);
  check_value(solved("u_t + u_x = 0", "'u = cos(t) at x = 0', 'u = cos(x) at t = 0'", strip), {1, 0.7},
              std::cos(0.3));
}

TEST_CASE("a fitted constant that moves a switch is found") {
  const auto check = [](const AutoRun& run, double value) {
    CHECK(run.summary.status == Status::converged);
    CHECK(run.summary.fitted.at(0).value == doctest::Approx(value).epsilon(1e-6));
  };
  const std::string data = "\n[fit]\na = 0.6\n[[data]]\ncolumns = ";
  check(solved("u_t = if(t > a, 1, 0)", "'u = 0 at t = 0'",
               "t = [0, 3]" + data + "['t', 'u']\nrows = [[1, 0.6], [2, 1.6]]"),
        0.4);
  check(solved("diff(if(x < a, 1, 4)*u_x, x) = 0", "'u = 0 at x = 0', 'u = 1.1 at x = 1'",
               line + data + "['x', 'u']\nrows = [[0.2, 0.4], [0.8, 1]]"),
        0.4);
  check(solved("u_xx = if(x < a, 1, 0)", "'u = 0 at x = 0', 'u_x = 0 at x = 0', 'u_x = 0.3 at x = 1'",
               line + "\n[fit]\na = 0.6"),
        0.3);
}

TEST_CASE("a corner that admits a wrong limit is not converged") {
  std::string points;
  for (int k = 0; k < 16; ++k)
    points += "['cos(" + std::to_string(k) + "*pi/8)', 'sin(" + std::to_string(k) + "*pi/8)'],";
  const Model hinged = model_from_text(
      "unknowns = ['u']\nequations = ['laplace(laplace(u)) = 1']\nconditions = ['u = 0 on boundary', "
      "'laplace(u) = 0 on boundary']\n"
      "[domain]\nshape = 'p'\n[shapes]\np = { type = 'polygon', points = [" +
      points + "] }");
  const AutoRun plate(hinged, {.tolerance = 3e-2, .max_memory = 0.1});
  CHECK(plate.summary.status == Status::not_converged);

  const AutoRun field = solved_pair("'laplace(u) = 0', 'laplace(v) = 0'",
                                    "'u*ny - v*nx = if(max(abs(x), abs(y)) < 1, 0, -r^(-1/3)*(sin(th/3)*ny + "
                                    "cos(th/3)*nx)) on boundary', 'u_x + v_y = 0 on boundary'",
                                    ell, 1e-2);
  CHECK(field.summary.status == Status::not_converged);
  CHECK(field.says("corner at x = 0, y = 0"));
}

TEST_CASE("a smooth field with a given divergence converges on an L") {
  check_value(
      solved_pair("'laplace(u) = 0', 'laplace(v) = 0'",
                  "'u*ny - v*nx = exp(x)*(cos(y)*ny + sin(y)*nx) on boundary', 'u_x + v_y = 0 on boundary'",
                  ell),
      {-0.3, 0.4}, std::exp(-0.3) * std::cos(0.4));
}

TEST_CASE("a shock is no blow-up, and only diffusion backwards is called so") {
  const AutoRun shock = solved("u_t + u*u_x = 0", "'u = 0 on boundary', 'u = -sin(pi*x) at t = 0'",
                               "x = [-1, 1]\nt = [0, 1]", 0.02);
  CHECK(shock.summary.status == Status::converged);
  check_value(shock, {-0.5, 1}, 0.37697, 0.01);
  CHECK_FALSE(shock.says("backwards"));
  CHECK(solved("u_t = -u_xx", "'u = 0 on boundary', 'u = x*(1 - x) at t = 0'", strip).says("backwards"));
}

TEST_CASE("a narrow load or a tiny hole is no lack of a condition") {
  check_value(
      solved("u_xxxx = if(abs(x - 0.5) < 5e-6, 1e5, 0)", "'u = 0 on boundary', 'u_xx = 0 on boundary'", line),
      {0.5}, 1.0 / 48);
  check_value(
      solved("laplace(u) = 0", "'u = 0 on d', 'u = 1 on pin'",
             "shape = 'd - pin'" + unit_disk + "pin = { type = 'disk', center = [0, 0], radius = 1e-6 }",
             1e-3),
      {0.1, 0}, 1.0 / 6, 1e-3);
}

TEST_CASE("an imbalance above the tolerance has no solution") {
  for (const auto& [flux, tolerance] : {std::pair{"0.505", 1e-3}, {"0.50001", 1e-6}}) {
    const AutoRun run = solved("laplace(u) = 1", std::string("'u_n = ") + flux + " on boundary'",
                               "shape = 'd'" + unit_disk, tolerance);
    CHECK(run.summary.status == Status::ill_posed);
    CHECK(run.says("do not balance"));
  }
}

TEST_CASE("waves with a condition at each end of time are ill-posed") {
  const AutoRun run =
      solved("u_tt = u_xx", "'u = 0 on boundary', 'u = 0 at t = 0', 'u = sin(pi*x) at t = 0.9'",
             "x = [0, 1]\nt = [0, 0.9]");
  CHECK(run.summary.status == Status::ill_posed);
  CHECK(run.says("each end of t"));
}

TEST_CASE("a margin stays harmless however finely its corner is graded") {
  // Half of the top is held, so the mesh is graded towards both ends of the gap.
  const auto value = [](const std::string& held, const std::string& free) {
    const AutoRun run = solved("laplace(u) = -1",
                               "'u = 0 at y = 1 where " + held + "', 'u_y = 0 at y = 1 where " + free +
                                   "', 'u_x*nx + u_y*ny = 0 on boundary where y < 1 - 1e-9'",
                               square, 1e-9);
    INFO(run.summary.message);
    CHECK(run.summary.status == Status::converged);
    return run.at({0.2, 0.3});
  };
  CHECK(value("x < 0.5", "x > 0.5 + 1e-9") == doctest::Approx(value("x < 0.5", "x >= 0.5")).epsilon(1e-8));
}

TEST_CASE("an error that grows ahead of a front is no blow-up") {
  const AutoRun run =
      solved("u_t = u_xx + u*(1 - u)", "'u_x = 0 on boundary', 'u = if(x < 5, 1, 0) at t = 0'",
             "x = [0, 100]\nt = [0, 40]", 1e-2);
  CHECK(run.summary.status != Status::ill_posed);
}

TEST_CASE("diffusion backwards is ill-posed at any tolerance") {
  CHECK(solved("u_t = u_xx", "'u = 0 on boundary', 'u = x*(1 - x) at t = 1'", "x = [0, 1]\nt = [0, 1]", 1e-2)
            .summary.status == Status::ill_posed);
}

TEST_CASE("a slender plate is not ill-posed") {
  const AutoRun run = solved("laplace(laplace(u)) = 1",
                             "'u = u_x = 0 at x = 0', 'u_xx = u_xxx = 0 at x = 1', 'u_y = u_yyy = 0 at y = "
                             "0', 'u_y = u_yyy = 0 at y = 0.01'",
                             "x = [0, 1]\ny = [0, 0.01]", 1e-4);
  CHECK(run.summary.status == Status::not_converged);
  CHECK(run.says("slender"));
}

TEST_CASE("a weak Robin condition fixes the level of a nonlinear problem too") {
  const AutoRun run = solved(
      "diff((1 + u^2)*u_x, x) = diff((1 + g^2)*g_x, x)",
      "'(1 + u^2)*u_n + 1.2e-6*u = (1 + g^2)*nx*g_x + 1.2e-6*g on boundary'",
      line + "\n[define]\ng = 'sin(1.669 - 3.666*x)*cos(0.2626 - 1.851*x) + 0.5*sin(3.013*x + 4.669)'", 1e-4);
  check_value(run, {0}, std::sin(1.669) * std::cos(0.2626) + 0.5 * std::sin(4.669), 1e-3);
}

TEST_CASE("Stokes flow round a sphere is not singular on its axis") {
  const AutoRun run(R"toml(
    unknowns = ["u", "w", "p"]
    equations = ["u_xx + u_x/x - u/x^2 + u_yy = p_x", "w_xx + w_x/x + w_yy = p_y", "u_x + u/x + w_y = 0"]
    conditions = ["u = x*y*a on boundary", "w = y^2*a + b on boundary where x > 1e-9", "w_x = 0 at x = 0"]
    define = { r = "sqrt(x^2 + y^2)", a = "0.75*(r^(-5) - r^(-3))", b = "1 - 0.75/r - 0.25/r^3" }
    domain.shape = "tank - sphere"
    shapes.tank = { type = "box", min = [0, -4], max = [4, 4] }
    shapes.sphere = { type = "disk", center = [0, 0], radius = 1 })toml",
                    1e-4);
  INFO(run.summary.message);
  CHECK(run.summary.status == Status::converged);
  CHECK(run.summary.coupling == "weak");
  CHECK(run.at({2, 0}, 1) == doctest::Approx(1 - 0.75 / 2 - 0.25 / 8).epsilon(1e-4));
}
