// Weak patches on fixed meshes.

#include "core/geometry/gauss.h"
#include "linalg/product.h"
#include "solve/adapt/weak/plan.h"
#include "solve/basis/product_rule.h"
#include "solve/discrete/weak/transfer.h"
#include "solve/forms/policy.h"
#include "solve/nonlinear/weak/newton.h"
#include "tests/support/weak_patches.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::weak;

namespace {

/// The power of the patches' size that the error of the first unknown falls with, from `parts` to twice as
/// many.
template <class Exact>
double rate(const std::string& text, int degree, int parts, const Exact& exact) {
  FixedPatches problem(text, 1e-8);
  const auto error = [&](int count) {
    System system = problem.system(count, degree);
    return relative_error(problem.model, system.field(FixedPatches::solve(system)), 0, exact);
  };
  return std::log2(error(parts) / error(2 * parts));
}

/// A slip wall, a cut part, two materials, a pressure, a mean, drift and nonlinear terms.
const std::string everything = R"toml(
  unknowns = ["u", "v", "p"]
  equations = ["u*u_x + v*u_y = sxx_x + sxy_y", "u*v_x + v*v_y = sxy_x + syy_y - 1", "u_x + v_y = 0"]
  conditions = ["u = y on box", "v = 0 on box", "u*nx + v*ny = 0 on hole",
                "(sxx - syy)*nx*ny + sxy*(ny^2 - nx^2) = 0 on hole", "mean(p) = 0"]
  domain.shape = "box - hole"
  shapes.box = { type = "box", min = [0, 0], max = [1, 1] }
  shapes.hole = { type = "disk", center = [0.4, 0.5], radius = 0.2 }
  [define]
  mu = "if(x + y < 1.5, 1, 3 + x)"
  sxx = "2*mu*u_x - p"
  syy = "2*mu*v_y - p"
  sxy = "mu*(u_y + v_x)")toml";

Vector random_vector(Index size, std::uint64_t seed) {
  Random random(seed);
  Vector x(size);
  for (double& entry : x) entry = random.uniform(-0.1, 0.1);
  return x;
}

double distance(Vector a, const Vector& b) {
  add_multiple(-1, b.data(), std::ssize(b), a.data());
  return std::sqrt(dot(a.data(), a.data(), std::ssize(a)) / dot(b.data(), b.data(), std::ssize(b)));
}

}  // namespace

TEST_CASE("the error falls with the power p + 1 of the size, in one dimension") {
  const std::string text = R"toml(
    unknowns = ["u"]
    equations = ["diff((1 + x^2)*u_x, x) = diff((1 + x^2)*g_x, x)"]
    conditions = ["u = g at x = 0", "u_n + 2*u = g_x + 2*g at x = 1"]
    define.g = "sin(3*x)"
    domain.x = [0, 1])toml";
  for (const int degree : {2, 3, 5})
    CHECK(rate(text, degree, 4, [](double x, double, double) { return std::sin(3 * x); }) > degree + 0.8);
}

TEST_CASE("the same holds in the plane, across a curved interface with a contrast of a million") {
  const std::string text = R"toml(
    unknowns = ["u"]
    equations = ["diff(k*u_x, x) + diff(k*u_y, y) = laplace(sin(r2))"]
    conditions = ["u = sin(r2) on boundary"]
    define = { r2 = "x^2 + y^2", k = "if(r2 < 0.5, 1e6, 1)" }
    domain = { x = [-1, 1.1], y = [-1.2, 1] })toml";
  const auto exact = [](double x, double y, double) {
    const double r2 = x * x + y * y;
    return r2 < 0.5 ? std::sin(0.5) + (std::sin(r2) - std::sin(0.5)) / 1e6 : std::sin(r2);
  };
  for (const int degree : {2, 4}) CHECK(rate(text, degree, 4, exact) > degree + 0.6);
}

TEST_CASE("and in a solid with a hole") {
  const std::string text = R"toml(
    unknowns = ["u"]
    equations = ["laplace(u) = laplace(g)"]
    conditions = ["u = g on hole", "u_n = g_n on block"]
    define.g = "exp(x)*sin(y + 2*z)"
    domain.shape = "block - hole"
    shapes.block = { type = "box", min = [0, 0, 0], max = [1, 1, 1] }
    shapes.hole = { type = "ball", center = [0, 0, 0], radius = 0.6 })toml";
  for (const int degree : {2, 3})
    CHECK(rate(text, degree, 2, [](double x, double y, double z) {
            return std::exp(x) * std::sin(y + 2 * z);
          }) > degree + 0.6);
}

TEST_CASE("a nearly incompressible solid does not lock") {
  const std::string text = R"toml(
    unknowns = ["u", "v"]
    equations = ["sxx_x + sxy_y = laplace(a)", "sxy_x + syy_y = laplace(b)"]
    conditions = ["u = a on boundary", "v = b on boundary"]
    domain = { x = [0, 1], y = [0, 1] }
    [define]
    a = "sin(2*x)*cos(2*y)"
    b = "-cos(2*x)*sin(2*y)"
    sxx = "1e8*(u_x + v_y) + 2*u_x"
    syy = "1e8*(u_x + v_y) + 2*v_y"
    sxy = "u_y + v_x")toml";
  CHECK(rate(text, 2, 4, [](double x, double y, double) { return std::sin(2 * x) * std::cos(2 * y); }) > 2.7);
}

TEST_CASE("a patch's matrix is its operator, and that is the derivative of its residual") {
  FixedPatches problem(everything);
  System system = problem.system(1, 3);
  const Vector x = random_vector(std::ssize(system.zero()), 1), parameters = system.parameters(x);
  REQUIRE(system.linearise(x));
  for (int id = 0; id < system.patch_count(); ++id) {
    const Element& element = system.element(id);
    Vector change = random_vector(element.layout().size(), id), product(change.size());
    multiply(element.matrix(), column_of(change), column_of(product));
    CHECK(distance(product, element.apply(change)) < 1e-8);  // The multipliers' diagonal is all that differs.
  }
  const Vector change = random_vector(std::ssize(x), 2);
  Vector ahead = x, behind = x;
  add_multiple(1e-3, change.data(), std::ssize(x), ahead.data());
  add_multiple(-1e-3, change.data(), std::ssize(x), behind.data());
  Vector slope(x.size());
  add_multiple(500, system.residual(ahead).data(), std::ssize(x), slope.data());
  add_multiple(-500, system.residual(behind).data(), std::ssize(x), slope.data());
  CHECK(distance(slope, system.apply(change)) < 1e-10);  // Central differences are exact for a quadratic.
}

TEST_CASE("so is a symmetric patch's, of which half is computed") {
  for (const char* equations :
       {"unknowns = ['u']\nequations = ['diff(k*u_x, x) + diff(k*(2 + x)*u_y, y) = u']\n"
        "conditions = ['u = x on a', 'u_n + 3*u = 1 on b']\n",
        "unknowns = ['u', 'v']\nconditions = ['u = x on boundary', 'v = 0 on boundary']\n"
        "equations = ['diff(k*(3*u_x + v_y), x) + diff(k*(u_y + v_x), y) = 1',"
        "             'diff(k*(u_y + v_x), x) + diff(k*(u_x + 3*v_y), y) = 0']\n"}) {
    FixedPatches problem(equations + std::string(R"toml(define.k = 'if(x + 2*y < 0.9, 7, 1)'
      domain.shape = 'b - a'
      shapes.a = { type = 'disk', center = [0.5, 0.5], radius = 0.2 }
      shapes.b = { type = 'box', min = [0, 0], max = [1, 1] })toml"));
    System system = problem.system(1, 8);
    REQUIRE(system.linearise(system.zero()));
    for (int id = 0; id < system.patch_count(); ++id) {
      const Element& element = system.element(id);
      Vector change = random_vector(element.layout().size(), id), product(change.size());
      multiply(element.matrix(), column_of(change), column_of(product));
      CHECK(distance(product, element.apply(change)) < 1e-12);
    }
  }
}

TEST_CASE("patches share their factors if they have one matrix, and only then") {
  for (const auto& [conductivity, shares] : {std::pair{"1", true}, std::pair{"1 + 1e-9*(x + 7*y)", false}}) {
    FixedPatches problem(
        "unknowns = ['u']\nequations = ['diff(k*u_x, x) + diff(k*u_y, y) = sin(x + 2*y)']\n"
        "conditions = ['u = 0 on boundary']\ndomain = { x = [0, 1], y = [0, 1] }\ndefine.k = '" +
        std::string(conductivity) + "'");
    System system = problem.system(4, 4);
    REQUIRE(system.linearise(system.zero()));
    std::vector<std::shared_ptr<const Leaf>> leaves;
    for (int id = 0; id < system.patch_count(); ++id) {
      const ElementLayout& layout = system.element(id).layout();
      leaves.push_back(std::make_shared<const Leaf>(layout, Vector(layout.size()), Vector()));
    }
    const std::vector<int> originals = find_originals(leaves);
    CHECK((std::set(originals.begin(), originals.end()).size() < leaves.size()) == shares);
    const Vector x = random_vector(std::ssize(system.zero()), 3);
    CHECK(distance(system.precondition(system.apply(x)), x) < 1e-11);
  }
}

TEST_CASE("several states at once have the residuals and the products of each") {
  const std::string contact = R"toml(
    unknowns = ["u"]
    equations = ["div((1 + u^2)*grad(u)) = x"]
    conditions = ["u = y on boundary", "u_n = 3*jump(u) on core"]
    domain.shape = "box"
    shapes.box = { type = "box", min = [0, 0], max = [1, 1] }
    shapes.core = { type = "disk", center = [0.4, 0.5], radius = 0.2 })toml";
  for (const std::string& text : {everything, contact}) {
    FixedPatches problem(text);
    System system = problem.system(1, 3);
    REQUIRE(system.linearise(system.zero()));
    const Index size = std::ssize(system.zero());
    for (const Index width : {3, 8}) {
      const Vector all = random_vector(size * width, 1);
      Vector parameters, residuals(all.size()), products(all.size());
      for (Index c = 0; c < width; ++c) {
        Vector x(size);
        for (Index j = 0; j < size; ++j) x[j] = all[j * width + c];
        std::ranges::copy(system.parameters(x), std::back_inserter(parameters));
        const Vector residual = system.residual(x), product = system.apply(x);
        for (Index j = 0; j < size; ++j) {
          residuals[j * width + c] = residual[j];
          products[j * width + c] = product[j];
        }
      }
      CHECK(distance(system.residual(all, parameters, width), residuals) < 1e-13);
      CHECK(distance(system.apply(all), products) < 1e-13);
    }
  }
}

TEST_CASE("a transfer of several vectors is the projection of each one's field") {
  FixedPatches problem(everything);
  const System from = problem.system(1, 3);
  const Index size = std::ssize(from.zero());
  const Vector all = random_vector(2 * size, 1);
  Transfer transfer;
  for (const auto& [parts, degree] : {std::pair{1, 3}, {1, 5}, {1, 5}, {1, 2}, {2, 3}}) {
    const System to = problem.system(parts, degree);
    const Matrix rows = transfer.project(from, {all.data(), 2, size, size}, to);
    for (const Index k : {0, 1}) {
      const Vector x(all.begin() + k * size, all.begin() + (k + 1) * size);
      CHECK(distance({rows.row(k), rows.row(k) + rows.cols()}, to.project(from.field(x))) < 1e-9);
    }
  }
}

TEST_CASE("Newton's method solves the discrete equations") {
  FixedPatches problem(everything);
  System system = problem.system(1, 4);
  Vector x = system.zero();
  REQUIRE(solve_nonlinear(system, x, 1e-10));
  const Vector residual = system.residual(x);
  CHECK(std::sqrt(dot(residual.data(), residual.data(), std::ssize(x))) < 1e-8);
  CHECK(system.imbalance(x) < 1e-9);
}

TEST_CASE("polynomials stay orthonormal on a thin shell, and their derivatives are right") {
  Points shell{2};
  for (const auto [angle, along] : gauss_nodes({0, 1.5}, 40))
    for (const auto [radius, across] : gauss_nodes({1, 1.01}, 18)) {
      shell.push_back(std::array{radius * std::cos(angle), radius * std::sin(angle)});
      shell.weights.push_back(along * across / 0.015);
    }
  const Brick brick{{0, 0, 0}, {1.1, 1.1, 0}};
  Matrix built;
  const Polynomials basis = Polynomials::on_rule(shell, brick, 16, built);
  const Matrix values = basis.at(shell), products = weighted_product(values, shell.weights, values);
  for (Index i = 0; i < products.rows(); ++i)
    for (Index j = 0; j <= i; ++j) REQUIRE(std::abs(products(i, j) - (i == j ? 1 : 0)) < 1e-9);

  for (const Polynomials& polynomials : {basis, Polynomials::on_brick(brick, 2, 7)}) {
    const double step = 1e-7, x = 1.005 * std::cos(0.6), y = 1.005 * std::sin(0.6);
    const Points points{2, {x, y, x, y - step, x, y + step}};
    const Matrix slopes = polynomials.at(points, MultiIndex().plus(0));
    const Matrix mixed = polynomials.at(points, MultiIndex().plus(0).plus(1));
    for (Index j = 0; j < Polynomials::count(2, 7); ++j)
      CHECK(mixed(j, 0) ==
            doctest::Approx((slopes(j, 2) - slopes(j, 1)) / (2 * step)).scale(100).epsilon(1e-4));
  }
}

TEST_CASE("they do on a thinner shell too") {
  Points shell{2};
  for (const auto [angle, along] : gauss_nodes({0, 1.5}, 40))
    for (const auto [radius, across] : gauss_nodes({1, 1.003}, 18)) {
      shell.push_back(std::array{radius * std::cos(angle), radius * std::sin(angle)});
      shell.weights.push_back(along * across / 0.0045);
    }
  Matrix built;
  const Matrix values = Polynomials::on_rule(shell, {{0, 0, 0}, {1.3, 1.3, 0}}, 16, built).at(shell);
  const Matrix products = weighted_product(values, shell.weights, values);
  for (Index i = 0; i < products.rows(); ++i)
    for (Index j = 0; j <= i; ++j) REQUIRE(std::abs(products(i, j) - (i == j ? 1 : 0)) < 1e-9);
}

TEST_CASE("on an extruded part the polynomials are products, which span what Lanczos' method gives") {
  Points wedge{3};
  for (const auto [y, along] : gauss_nodes({2, 5}, 8))
    for (const auto [x, across] : gauss_nodes({0, 1}, 9))
      for (const auto [z, up] : gauss_nodes({0, 0.1 + x * x}, 8)) {
        wedge.push_back(std::array{x, y, z});
        wedge.weights.push_back(along * across * up / 1.3);
      }
  Points plain = wedge;  // The same rule, in an order that hides its factors.
  std::ranges::swap_ranges(plain[0], plain[9]);
  std::swap(plain.weights[0], plain.weights[9]);
  CHECK(factors_of(wedge, 1));
  for (const int axis : all_axes) CHECK_FALSE(factors_of(plain, axis));

  const Brick brick{{0, 2, 0}, {1, 5, 1.1}};
  Matrix values, unused;
  const Polynomials product = Polynomials::on_rule(wedge, brick, 6, values);
  const Polynomials reference = Polynomials::on_rule(plain, brick, 6, unused);
  const Matrix products = weighted_product(values, wedge.weights, values);
  for (Index i = 0; i < products.rows(); ++i)
    for (Index j = 0; j <= i; ++j) REQUIRE(std::abs(products(i, j) - (i == j ? 1 : 0)) < 1e-12);
  // Orthonormal bases of one degree differ by a rotation, which keeps the sum of their squares.
  const Points point{3, {0.7, 2.4, 0.3}};
  for (const MultiIndex derivative : {MultiIndex(), MultiIndex().plus(1), MultiIndex().plus(0).plus(2)}) {
    const Matrix a = product.at(point, derivative), b = reference.at(point, derivative);
    for (int degree = 0; degree <= 6; ++degree) {
      const Index count = product.size(degree);
      CHECK(dot(a.row(0), a.row(0), count) == doctest::Approx(dot(b.row(0), b.row(0), count)).epsilon(1e-10));
    }
  }
}

TEST_CASE("the first mesh names the singular corners, and refinement grades towards them") {
  FixedPatches problem(R"toml(
    unknowns = ["u"]
    equations = ["-laplace(u) = 1"]
    conditions = ["u = 0 on boundary"]
    domain.shape = "ell"
    shapes.ell = { type = "polygon", points = [[-1, -1], [0, -1], [0, 0], [1, 0], [1, 1], [-1, 1]] })toml");
  Mesh& mesh = problem.engine.mesh;
  CHECK(mesh.patches.size() == 3);
  REQUIRE_FALSE(mesh.edges.empty());
  for (const Edge& edge : mesh.edges) CHECK(edge.brick == Brick{});

  System system(problem.engine.discretiser, mesh.patches, {});
  const Vector x = FixedPatches::solve(system);
  const Indicators indicators =
      find_indicators(system, x, probe(system, problem.engine.arrangement->bounds()), {false}, Measure::each);
  const auto plan =
      plan_refinement(mesh, indicators, indicators.total() / 100, 1e-10, policy.weak.by_dimension[1])
          .value_or(std::vector<PlannedPatch>{});
  REQUIRE_FALSE(plan.empty());
  const Brick smallest =
      std::ranges::min(plan, {}, [](const PlannedPatch& patch) { return patch.brick.measure(); }).brick;
  CHECK(smallest.contains({0, 0, 0}));
  CHECK(smallest.width(0) <= 1.0 / 16);
}
