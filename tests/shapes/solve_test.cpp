// Whole solves on shapes from files and on swept ones, through the public interface.

#include <numbers>

#include "jetspan/jetspan.h"
#include "tests/support/front.h"
#include "tests/support/meshes.h"

using namespace jetspan;
using namespace jetspan::testing;

namespace {

Solution solved(const Problem& problem, double tolerance) {
  Options options = problem.options();
  options.tolerance = tolerance;
  options.threads = 1;
  Solution solution = solve(problem, options);
  INFO(solution.summary().message);
  CHECK(solution.summary().status == Status::converged);
  return solution;
}

void check_exact(const std::string& text, double tolerance) {
  const Summary summary =
      solved(Problem::from_text("unknowns = 'u'\nexact.u = 'g'\n" + text), tolerance).summary();
  CHECK(summary.error.value().l2 < tolerance);
}

double value_at(const Solution& solution, const std::vector<double>& point) {
  return solution.evaluate({Expr("u")}, point).columns[0].re[0];
}

const std::string smooth =
    "define.g = 'exp(0.5*x)*sin(0.3*y + 0.2) + x*y'\nequations = 'laplace(u) = laplace(g)'\n";

}  // namespace

TEST_CASE(
    "a drawing's ids name its boundary, also along one straight side, and the solution file needs no "
    "drawing") {
  const Scratch scratch;
  const Shape plate =
      Shape::drawing("plate", scratch.write("a.svg", R"(<svg><g id="rim"><path d="M0 0V-2H3V0H1"/>
      <path id="heater" d="M1 0H0"/></g><circle cx="2" cy="-1" r="0.5"/></svg>)"));
  Problem problem;
  problem.domain(Shape::extrude("bar", plate.moved({1, 0}), 0, 1).rotated({90, 0, 0}));
  problem.unknown("u");
  problem.equation("laplace(u) = 0");
  problem.condition("u = x + 2*z on plate.heater, bar.to");
  problem.condition("u_n = nx + 2*nz elsewhere");
  problem.output("heated", Expr("integral(1 on plate.heater)"));
  problem.output("rim", Expr("integral(1 on plate.rim)"));
  check_contains(problem.describe(), "size 3 by 1 by 2, volume 5.2146");
  check_contains(problem.describe(), "plate is from a.svg: 6 lines and curves; it states no units");
  problem.save_svg(scratch / "conditions.svg");
  check_contains(contents_of(scratch / "conditions.svg"), "u_n = nx + 2*nz elsewhere");
  check_contains(refusal([&] { problem.save_svg(scratch / "a.svg"); }), "a.svg");

  solved(problem, 1e-3).save(scratch / "a.jet");
  std::filesystem::remove(scratch / "a.svg");
  const Solution solution = load(scratch / "a.jet");
  CHECK(value_at(solution, {3.9, -0.5, 1.9}) == doctest::Approx(7.7).epsilon(1e-4));
  CHECK(solution.summary().outputs[0].value == doctest::Approx(1).epsilon(1e-9));
  CHECK(solution.summary().outputs[1].value == doctest::Approx(10).epsilon(1e-9));
}

TEST_CASE("a surface's groups name its boundary, on flat faces and on sloping ones") {
  FacetList list = cube_mesh(2, [](const Vector3& p) {
    return Vector3{p[0] * (1 + 0.2 * p[2]), p[1], p[2]};
  });
  list.groups = {"", "patch"};
  for (const int first : {0, 32}) list.triangles[first].group = 1;
  const Solution solution = solved(
      Problem::from_text(
          "unknowns = 'u'\n" + smooth +
          "conditions = ['u = g on a.patch', 'u_n = dot(grad(g), normal) elsewhere']\ndomain.shape = 'a'\n"
          "outputs.area = 'integral(1 on a.patch)'\nexact.u = 'g'\nshapes.a = " +
          surface_entry(list)),
      1e-3);
  CHECK(solution.summary().outputs[0].value == doctest::Approx(0.4 + std::hypot(1, 0.2) / 2).epsilon(1e-9));
  CHECK(solution.summary().error.value().l2 < 1e-3);
}

TEST_CASE("many facets or segments, with conditions that read their normals") {
  const std::string robin = smooth + "conditions = 'u_n + u = dot(grad(g), normal) + g on boundary'\n";
  check_exact(robin +
                  "domain.shape = 'b - a'\nshapes.b = { type = 'box', min = [-2, -2, -1], max = [2, 2, 1.5] "
                  "}\nshapes.a = " +
                  surface_entry(ball_mesh(20), ", move = [0.3, 0, 1]"),
              1e-3);
  std::string circle = "shapes.s = { type = 'polygon', move = [1.5, 0], points = [";
  for (int k = 0; k < 1000; ++k)
    circle += "[" + std::to_string(1e3 * std::cos(std::numbers::pi * k / 500)) + "e-3, " +
              std::to_string(1e3 * std::sin(std::numbers::pi * k / 500)) + "e-3], ";
  check_exact(robin + circle + "] }\ndomain.shape = 's'", 1e-7);
  check_exact(robin + circle + "] }\ndomain.shape = 'a'\nshapes.a = { type = 'revolve', shape = 's' }", 1e-3);
}

TEST_CASE("a drawing and a rotated box serve as materials") {
  const Scratch scratch;
  const std::string file = scratch.write("a.svg", "<svg><circle r='1'/></svg>").string();
  const std::string rest =
      "equations = 'div(if(inside(a), 10, 1)*grad(u)) = 0'\ndomain = { x = [-2, 2], y = [-2, 2] }\n";
  check_exact(rest +
                  "define.far = 'x*(1 - 9/11/(x^2 + y^2))'\ndefine.g = 'if(inside(a), x*2/11, far)'\n"
                  "conditions = 'u = far on boundary'\nshapes.a = { type = 'drawing', file = '" +
                  file + "' }",
              1e-7);
  check_exact(rest +
                  "define.s = 'x*cos(pi/6) + (y - 0.2)*sin(pi/6)'\ndefine.g = 'if(s > 0, s/10, "
                  "s)'\nconditions = 'u = g on boundary'\n"
                  "shapes.a = { type = 'box', min = [0, -9], max = [9, 9], rotate = 30, move = [0, 0.2] }",
              1e-7);
}

TEST_CASE("shapes that cannot be built are refused by name") {
  const auto message = [](const std::string& shapes) {
    return refusal([&] {
      Problem::from_text(
          "unknowns = 'u'\nequations = 'laplace(u) = 1'\nconditions = 'u = 0 on boundary'\ndomain.shape = "
          "'a'\n"
          "[shapes]\nd = { type = 'disk', center = [0.5, 0], radius = 1 }\n" +
          shapes)
          .describe();
    });
  };
  check_contains(message("a = { type = 'revolve', shape = 'd' }"), "reaches to the radius -0.5");
  check_contains(message("a = { type = 'extrude', shape = 'd - a', z = [0, 1] }"),
                 "only a plane shape can be extruded, and 'a' is none");
  check_contains(message("a = { type = 'extrude', shape = 'd', z = [1, 0] }"),
                 "the first must be below the second");
  check_contains(message("a = { type = 'extrude', shape = 'd', z = [0, 1], move = [1, 2] }"),
                 "each of the shape's 3 coordinates");
  check_contains(message("a = { type = 'surface', file = 'part.step' }"), "a surface an .stl or .obj file");
  const Shape disk = Shape::ball("d", {0, 0}, 1);
  check_contains(refusal([&] { disk - disk.moved({1, 0}); }), "two shapes are named 'd'");
}

TEST_CASE("a hinged polygon of many sides is not taken for its curve") {
  std::string text =
      "unknowns = 'u'\nequations = 'laplace(laplace(u)) = 1'\n"
      "conditions = ['u = 0 on boundary', 'u_xx*nx^2 + 2*u_xy*nx*ny + u_yy*ny^2 = 0 on boundary']\n"
      "domain.shape = 's'\nsolver.threads = 1\nshapes.s = { type = 'polygon', points = [";
  for (int k = 0; k < 400; ++k)
    text += "['cos(pi*" + std::to_string(k) + "/200)', 'sin(pi*" + std::to_string(k) + "/200)'], ";
  check_contains(refusal([&] { solve(Problem::from_text(text + "] }")); }), "Draw the curve with arcs");
}
