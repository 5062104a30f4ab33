// Vectors, regions, tables and outputs, from the statement to the answer.

#include <cmath>
#include <numbers>

#include "tests/support/stated.h"

namespace jetspan {
namespace {

using std::numbers::ln2;
using testing::check_contains;
using testing::fault;
using testing::near;
using testing::refusal;
using testing::solved;
constexpr double half_turn = std::numbers::pi;

const std::string cable = R"toml(
  unknowns = ["V"]
  equations = ["div(eps*grad(V)) = 0"]
  conditions = ["V = 1 on core", "V = 0 elsewhere"]
  define = { k = 4, eps = "if(inside(sleeve), k, 1)" }
  domain.shape = "screen - core"
  shapes.screen = { type = "disk", center = [0, 0], radius = 4 }
  shapes.sleeve = { type = "disk", center = [0, 0], radius = 2 }
  shapes.core = { type = "disk", center = [0, 0], radius = 1 }
  outputs.C = "integral(eps*V_n on core)"
)toml";

TEST_CASE("a flux and a peak on an interface that touches the patches' sides are within their errors") {
  const Solution solution = solved(cable + "outputs.peak = 'maximum(norm(grad(V)))'", 1e-7);
  const std::vector<OutputValue>& outputs = solution.summary().outputs;
  CHECK(outputs[0].value == near(2 * half_turn / (1.25 * ln2), 1e-7));
  CHECK(std::abs(outputs[1].value - 0.4 / ln2) <= outputs[1].error);
  CHECK(solution.value("V_n", {1, 0}) == near(0.2 / ln2));

  const testing::Scratch scratch;
  solution.save(scratch / "cable");
  CHECK(load(scratch / "cable").summary().outputs[1].place == outputs[1].place);
  solution.save_vtk(scratch / "cable.vtu", {.expressions = {"grad(V)"}});
  check_contains(testing::contents_of(scratch / "cable.vtu"), "Name=\"grad(V)\" NumberOfComponents=\"3\"");
  check_contains(testing::contents_of(scratch / "cable.vtu"), "Name=\"in sleeve\"");
  check_contains(solution.svg({.expressions = {"V_x"}}), "url(#signed)");
  check_contains(solution.svg({.deform = "grad(V)"}), "moved by");
  check_contains(refusal([&] { solution.svg({.deform = "V"}); }), "must be a real vector");
  check_contains(refusal([&] { solution.svg({.at = {{"y", 5}}}); }), "from -4 to 4");
}

TEST_CASE("a sweep gives each row's outputs, and goes on past one that fails") {
  const Problem problem = Problem::from_text(cable);
  const std::vector<SweepRow> rows =
      sweep(problem, {{"k", {1, 2, NAN, 8}}}, {.tolerance = 1e-4, .threads = 2});
  for (const std::size_t k : {0U, 1U, 3U})
    CHECK(rows[k].summary.outputs.at(0).value == near(2 * half_turn / (ln2 + ln2 / rows[k].values[0]), 1e-4));
  CHECK(rows[2].is_refused);
}

TEST_CASE("a contact resistance on a round surface makes a step") {
  // A unit flux passes r = 1, so that a half passes r = 2.
  Problem problem;
  const Shape outer = Shape::ball("outer", {0, 0}, 4), core = Shape::ball("core", {0, 0}, 1),
              sleeve = Shape::ball("sleeve", {0, 0}, 2);
  problem.domain(outer - core);
  problem.add_shape(sleeve);
  const Expr u = problem.unknown("u");
  problem.equation(div(grad(u)) == 0);
  problem.condition(normal_derivative(u) == 1, on(core));
  problem.condition(normal_derivative(u) == 5 * jump(u), on(sleeve));
  problem.condition(u == 0, elsewhere());
  problem.output("hot", mean(u, on(core)));
  problem.output("step", mean(jump(u), on(sleeve)));
  problem.output("least", minimum(jump(u), on(sleeve)));
  const Summary summary = solved(problem).summary();
  CHECK(summary.outputs[0].value == near(2 * ln2 + 0.1));
  CHECK(summary.outputs[1].value == near(-0.1));
  CHECK(summary.outputs[2].value == near(-0.1));
}

TEST_CASE("the jump at a plane is an output, as an integral and as a value") {
  const std::string wall = R"toml(
    unknowns = "u"
    equations = "div(grad(u)) = 0"
    conditions = ["u = 0 at x = 0", "u = 1 at x = 1", "u_n = 2*jump(u) at x = 0.3", "u_n = 0 elsewhere"]
    domain = { x = [0, 1], y = [0, 2] }
    outputs.all = "integral(jump(u) at x = 0.3)"
    outputs.one = )toml";
  const Summary summary = solved(wall + "'value(jump(u) at x = 0.3, y = 1)'").summary();
  CHECK(summary.outputs[0].value == near(2.0 / 3));
  CHECK(summary.outputs[1].value == near(1.0 / 3));
  check_contains(fault(wall + "'mean(jump(u))'"), "jump needs a surface inside the domain");
}

TEST_CASE("a jump is taken only where a shape has the domain beyond it, and with no offset") {
  const Summary summary = solved(R"toml(
    unknowns = "u"
    equations = "div(if(inside(chip), 100, 1)*grad(u)) = 0"
    conditions = ["u = 0 at y = 0", "u_n = 0.01 at y = 2", "100*u_n = 1e4*jump(u) on chip", "u_n = 0 elsewhere"]
    domain = { x = [0, 1], y = [0, 2] }
    shapes.chip = { type = "box", min = [0, 1], max = [1, 2] }
    outputs.step = "mean(jump(u) on chip)")toml",
                                 1e-9)
                              .summary();
  CHECK(summary.outputs[0].value == near(-1e-4, 1e-9));
}

TEST_CASE("on a curved contact, a coefficient and the field are of the same side") {
  const Solution solution = solved(R"toml(
    unknowns = "u"
    equations = "div(k*grad(u)) = 0"
    conditions = ["u_n = 0.02 on core", "k*u_n = 5*jump(u) on sleeve", "u = 0 on outer"]
    define.k = "if(inside(sleeve), 100, 1)"
    domain.shape = "outer - core"
    shapes.outer = { type = "disk", center = [0, 0], radius = 4 }
    shapes.sleeve = { type = "disk", center = [0, 0], radius = 2 }
    shapes.core = { type = "disk", center = [0, 0], radius = 1 })toml",
                                   1e-4);
  for (int k = 0; k < 24; ++k)
    CHECK(solution.value("k*norm(grad(u))", {2 * std::cos(k * half_turn / 12),
                                             2 * std::sin(k * half_turn / 12)}) == near(1, 0.01));
}

TEST_CASE("an output on a surface is within its stated error, down to rounding") {
  for (const double tolerance : {1e-6, 1e-12}) {
    const OutputValue flux = solved(R"toml(
      unknowns = "u"
      equations = "laplace(u) = 0"
      conditions = ["u = 1 on core", "u = 0 elsewhere"]
      domain.shape = "screen - core"
      shapes.screen = { type = "disk", center = [0, 0], radius = 2 }
      shapes.core = { type = "disk", center = [0, 0], radius = 1 }
      outputs.flux = "integral(u_n on core)")toml",
                                    tolerance)
                                 .summary()
                                 .outputs[0];
    CHECK(std::abs(flux.value - 2 * half_turn / ln2) <= flux.error);
  }
}

TEST_CASE("an unknown of a region is zero outside it in equations, and has no value there") {
  const Solution solution = solved(R"toml(
    unknowns = ["w in bore", "T"]
    equations = ["laplace(w) = -1 in bore", "laplace(T) = w"]
    conditions = ["w = 0 on bore", "T = 0 on pipe"]
    domain.shape = "pipe"
    shapes.pipe = { type = "disk", center = [0, 0], radius = 2 }
    shapes.bore = { type = "disk", center = [0, 0], radius = 1 })toml");
  CHECK(solution.value("w", {0, 0}) == near(0.25));
  CHECK(std::isnan(solution.value("w", {1.5, 0})));
  CHECK(solution.value("T", {1.5, 0}) == near(std::log(0.75) / 16));
}

TEST_CASE("a point source gives Green's function") {
  CHECK(solved(R"toml(
    unknowns = ["h"]
    equations = ["-laplace(h) = delta(x)*delta(y)"]
    conditions = ["h = 0 on boundary"]
    domain.shape = "disk"
    shapes.disk = { type = "disk", center = [0, 0], radius = 1 })toml",
               1e-4)
            .value("h", {0.3, 0.4}) == near(ln2 / (2 * half_turn), 3e-4));
}

TEST_CASE("the axis of a solid of revolution is no boundary, and has a hoop stress") {
  const std::string rod =
      "domain = { axes = ['r', 'z'], axisymmetric = true, shape = 'rod' }\nshapes.rod = { type = 'box', min "
      "= [0, 0], max = [1, 1] }\n";
  CHECK(solved(rod + R"toml(unknowns = ["T"]
    equations = ["laplace(T) = -4"]
    conditions = ["T_n = 0 at z = 0", "T_n = 0 at z = 1", "T = 0 elsewhere"])toml")
            .value("T", {0, 0.5}) == near(1));
  // A spinning cylinder with a shear modulus of a half, and no lateral contraction: u = r (3 - r^2)/8.
  const Solution spun = solved(rod + R"toml(unknowns = ["u", "w"]
    equations = ["div(sigma) + [r, 0] = 0"]
    conditions = ["w = sigma[1, 2] = 0 at z = 0", "dot(sigma, normal) = 0 elsewhere"]
    define.sigma = "sym(grad([u, w]))"
    outputs = { hoop = "maximum(sigma[3, 3])", volume = "integral(1)" })toml");
  CHECK(spun.summary().coupling == "weak");
  CHECK(spun.summary().outputs[0].value == near(0.375));
  CHECK(spun.summary().outputs[1].value == near(half_turn));
}

TEST_CASE("a stress at a sharp inner corner is unbounded") {
  const Summary summary = solve(Problem::from_text(R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = -1"]
    conditions = ["u = 0 on boundary"]
    domain.shape = "ell"
    shapes.ell = { type = "polygon", points = [[-1, -1], [0, -1], [0, 0], [1, 0], [1, 1], [-1, 1]] }
    outputs.peak = "maximum(norm(grad(u)))")toml"),
                                {.tolerance = 1e-3})
                              .summary();
  CHECK(summary.status == Status::not_converged);
  REQUIRE(summary.outputs[0].is_unbounded);
  CHECK(std::hypot(summary.outputs[0].place[0], summary.outputs[0].place[1]) < 1e-3);
}

TEST_CASE("a slope in a shallow dent is not reported as found") {
  CHECK_FALSE(solve(Problem::from_text(R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = -1"]
    conditions = ["u = 0 on boundary"]
    domain.shape = "dent"
    shapes.dent = { type = "polygon", points = [[-1, 0], [0, 0.03], [1, 0], [1, 1], [-1, 1]] }
    outputs.peak = "maximum(norm(grad(u)))")toml"),
                    {.tolerance = 1e-2})
                  .succeeded());
}

TEST_CASE("a field at its point source is unbounded, and an extreme may be zero") {
  const std::string disk =
      "unknowns = 'u'\nconditions = 'u = 0 on boundary'\ndomain.shape = 'o'\nshapes.o = { type = 'disk', "
      "center = [0, 0], radius = 1 }\n";
  CHECK(solve(Problem::from_text(disk + "equations = '-laplace(u) = delta(x - 0.3)*delta(y)'\noutputs.v = "
                                        "'value(u at x = 0.3, y = 0)'"),
              {.tolerance = 1e-3})
            .summary()
            .outputs[0]
            .is_unbounded);
  const OutputValue least =
      solved(disk + "equations = 'laplace(u) = -1'\noutputs.least = 'minimum(u)'").summary().outputs[0];
  CHECK(std::abs(least.value) <= least.error);
}

const std::string wall = R"toml(
  unknowns = ["T"]
  equations = ["div(k(T)*grad(T)) = 0"]
  conditions = ["T = 0 at x = 0", "T = 2 at x = 1"]
  domain.x = [0, 1]
  outputs.flux = "value(k(T)*T_x at x = 0.1)"
)toml";

TEST_CASE("a table of an unknown follows Kirchhoff's transform, and is not read beyond its range") {
  CHECK(solved(wall + "tables.k.rows = [[-1, 1], [1, 1], [3, 5]]").summary().outputs[0].value == near(3));
  check_contains(fault(wall + "tables.k.rows = [[-1, 1], [1, 1]]"), "outside");
  CHECK(
      solved(wall + "tables.k = { rows = [[-1, 1], [1, 1]], outside = 'hold' }").summary().outputs[0].value ==
      near(2));
}

TEST_CASE("a conductivity that jumps with the temperature is not passed over") {
  Problem problem = Problem::from_text(
      "unknowns = 'T'\nequations = 'div(k(T)*grad(T)) = 0'\nconditions = 'T = 3*x on boundary'\ndomain.x = "
      "[0, 1]");
  problem.table("k", {{0, 1}, {1, 5}, {2, 2}, {3, 2}}, {.interpolation = TableOptions::Interpolation::step});
  CHECK(solve(problem, {.tolerance = 1e-3, .threads = 1}).value("T", {0.125}) == near(1, 0.1));
}

TEST_CASE("an output does not read a table beyond its range") {
  check_contains(fault("unknowns = 'u'\nequations = 'u_t = 1'\nconditions = 'u = 0 at t = 0'\ndomain.t = [0, "
                       "2]\ntables.f.rows = [[0, 0], [1, 1]]\noutputs.o = 'integral(f(u))'"),
                 "the table 'f' is read at");
}

TEST_CASE("an output of time is read at the end, through the knots of a table") {
  const Solution solution = solved(R"toml(
    unknowns = ["T"]
    equations = ["T_t = T_xx + q(t)"]
    conditions = ["T_n = 0 on boundary", "T = cos(pi*x) at t = 0"]
    tables.q.rows = [[0, 0], [0.3, 2], [1, 0]]
    domain = { x = [0, 1], t = [0, 1] }
    outputs.heat = "integral(T, x)")toml");
  CHECK(solution.summary().outputs[0].value == near(1));
  check_contains(solution.svg(), ">heat<");
}

TEST_CASE("shapes that do not fit, a grid with holes and a region without its equation are named") {
  const std::string square = "domain = { x = [0, 1], y = [0, 1] }\nconditions = ['u = 0 on boundary']\n";
  check_contains(fault(square + "unknowns = ['u']\nequations = ['grad(u) = [1, 2, 3]']"), "vector of 3");
  check_contains(fault(square + "unknowns = ['u']\nequations = ['laplace(u) = f(x, y)']\ntables.f.rows = "
                                "[[0, 0, 1], [0, 1, 1], [1, 0, 1]]"),
                 "grid");
  check_contains(fault(square + "unknowns = ['u', 'w in a']\nequations = ['laplace(u) = w']\nshapes.a = { "
                                "type = 'disk', center = [0, 0], radius = 0.5 }"),
                 "equation");
}

TEST_CASE("a callback for many points gives what one for a single point does") {
  const auto middle = [](Function source) {
    Problem problem = Problem::from_text(
        "unknowns = 'u'\nequations = 'u_xx = f'\nconditions = 'u = 0 on boundary'\ndomain.x = [0, 1]");
    problem.callback("f", std::move(source));
    return solved(problem).value("u", {0.5});
  };
  CHECK(middle(vectorised([](std::span<const double> points, std::span<double> values) {
          std::ranges::copy(points, values.begin());
        })) == near(-0.0625));
  CHECK(middle([](std::span<const double> point) { return point[0]; }) == near(-0.0625));
}

}  // namespace
}  // namespace jetspan
