#include "solve/drivers/learned/solve.h"

#include <fmt/format.h>

#include <cmath>

#include "core/sampling.h"
#include "io/problem_file.h"
#include "solve/solution/mean.h"
#include "solve/solution/moments.h"
#include "tests/support/front.h"

namespace jetspan::detail {
namespace {

/// `pattern` for each coordinate, which stands for {0}.
std::string joined(int dimension, const std::string& pattern, const std::string& separator = " + ") {
  std::string text;
  for (int axis = 1; axis <= dimension; ++axis)
    text += (axis > 1 ? separator : "") + fmt::format(fmt::runtime(pattern), fmt::format("x{}", axis));
  return text;
}

std::string cube(int dimension) { return joined(dimension, "{0} = [-1, 1]", "\n") + "\n"; }

std::string ball(int dimension) {
  return "shape = 'b'\n[shapes]\nb = { type = 'ball', radius = 1, center = [" + joined(dimension, "0", ", ") +
         "] }\n";
}

struct Run {
  /// The solution is meant to be the formula g.
  Run(const std::string& equation, const std::string& conditions, const std::string& g,
      const std::string& domain, double tolerance = 1e-6)
      : options{.tolerance = tolerance, .threads = 1},
        model(model_from_text(fmt::format(
            "unknowns = 'u'\nequations = '{}'\nconditions = [{}]\n[define]\ng = '{}'\n[domain]\n{}", equation,
            conditions, g, domain))) {
    Monitor monitor(options);
    Budget budget(options, monitor);
    result = learned::solve(budget, model).value_or(Result());
  }

  /// Requires convergence, and an error at other points that is within the estimate.
  void check(const std::function<double(std::span<const double>)>& exact) const {
    REQUIRE(!result.modes.empty());
    REQUIRE_MESSAGE(!result.failure, result.failure.value_or(Failure()).message);
    Random random(99);
    const Points points = sample_interior(model.domain, 500, Sampling::random, random);
    const Matrix found = result.modes[0].field.evaluate(points, value_slots(1));
    std::vector<double> values;
    double squares = 0;
    for (Index i = 0; i < points.size(); ++i) {
      values.push_back(exact(points[i]));
      squares += std::pow(found(0, i) - values.back(), 2);
    }
    const double error = std::sqrt(squares / moments_of(values, std::vector(values.size(), 1.0)).squares);
    CHECK(error <= std::max(result.estimate(), 1e-14));
    CHECK(result.estimate() <= options.tolerance);
  }
  Status status() const { return result.failure ? result.failure->status : Status::converged; }
  int size() const { return result.modes[0].field.patches()[0].basis->size(); }

  Options options;
  Model model;
  Result result;
};

double sum_of(std::span<const double> x, double (*each)(double)) {
  double total = 0;
  for (const double part : x) total += each(part);
  return total;
}
double itself(double x) { return x; }
double squared(double x) { return x * x; }

const std::string poisson = "laplace(u) = laplace(g)", walls = "'u = g on boundary'";

}  // namespace

TEST_CASE("terms that only meet insulated walls together are added together") {
  Run("u - laplace(u) = g - laplace(g)", "'u_n = 0 on boundary'",
      "sin(pi*x1/2)*sin(pi*x2/2) + sin(pi*x3/2)*sin(pi*x7/2)", cube(8), 1e-4)
      .check([](std::span<const double> x) {
        const auto wave = [&](int axis) { return std::sin(M_PI * x[axis] / 2); };
        return wave(0) * wave(1) + wave(2) * wave(6);
      });
}

TEST_CASE("a product that is read off the start follows its oscillation") {
  Run("u_tt = laplace(u)", "'u = 0 on boundary', 'u = g at t = 0', 'u_t = 0 at t = 0'",
      joined(5, "cos(pi*{0}/2)", "*"), cube(5) + "t = [0, 4]", 1e-4)
      .check([](std::span<const double> x) {
        double value = std::cos(std::sqrt(5.0) * M_PI / 2 * x[5]);
        for (const double part : x.first(5)) value *= std::cos(M_PI * part / 2);
        return value;
      });
}

TEST_CASE("a faint start that grows is not passed over, however its rate varies") {
  const std::string rates = joined(4, "{0} = [0.9, 1.1]", "\n") + "\n", rate = "(" + joined(4, "{0}") + ")/4";
  CHECK(Run("u_t = g*(u - sin(t)) + cos(t)", "'u = 1e-9 at t = 0'", rate, rates + "t = [0, 21]", 1e-3)
            .status() == Status::not_converged);
  CHECK(Run("u_t = 0.1*laplace(u) + u - sin(t) + cos(t)", "'u_n = 0 on boundary', 'u = 1e-9 at t = 0'", "0",
            "t = [0, 21]\n" + ball(4), 1e-3)
            .status() == Status::not_converged);
  CHECK(Run("u_t = 0.01*laplace(u) + g*(u - sin(t)) + cos(t)", "'u_n = 0 on boundary', 'u = 1e-7 at t = 0'",
            "1 + 0.3*(x1*x2 + x3*x4)", cube(4) + "t = [0, 14]", 1e-3)
            .status() == Status::not_converged);
  Run("u_x = g*u", "'u = 1 at x = 0'", rate, rates + "x = [0, 1]", 1e-3).check([](std::span<const double> x) {
    return std::exp((x[0] + x[1] + x[2] + x[3]) / 4 * x[4]);
  });
}

TEST_CASE("polynomials in few coordinates are found among the most coordinates") {
  const Run run(poisson, walls, "x3*x100 + x70^2*x33 + x33", cube(max_dimensions), 1e-8);
  run.check([](auto x) { return x[2] * x[99] + x[69] * x[69] * x[32] + x[32]; });
}

TEST_CASE("a ridge, a radial function and a product each become one feature") {
  const Run ridge(poisson, walls, "sin((" + joined(8, "{0}") + ")/2)", cube(8));
  ridge.check([](auto x) { return std::sin(sum_of(x, itself) / 2); });
  const Run radial(poisson, walls, "exp(-(" + joined(12, "{0}^2") + "))", ball(12));
  radial.check([](auto x) { return std::exp(-sum_of(x, squared)); });
  const Run product(poisson, walls, joined(6, "sin(2*{0})", "*"), cube(6));
  product.check([](auto x) {
    double value = 1;
    for (const double part : x) value *= std::sin(2 * part);
    return value;
  });
  // Polynomials in the coordinates would need many thousands of terms.
  for (const Run* run : {&ridge, &radial, &product}) CHECK(run->size() < 300);
}

TEST_CASE("a learned layer takes a nonlinear equation in time, a periodic axis, and parameters") {
  Run("u_t - laplace(u) + u^2 = diff(g, t) - laplace(g) + g^2", walls + ", 'u = g at t = 0'",
      "cos(x1 - x4 + t) + x2*x3", cube(4) + "t = [0, 1]", 1e-5)
      .check([](auto x) { return std::cos(x[0] - x[3] + x[4]) + x[1] * x[2]; });
  Run(poisson, walls + ", 'periodic x1'", "sin(pi*x1 + 1) + x2*x5", cube(5)).check([](auto x) {
    return std::sin(std::acos(-1) * x[0] + 1) + x[1] * x[4];
  });
  Run("-g*diff(diff(u, x1), x1) = 2", "'u = 0 on boundary'", "5 + x2 + x3 - x4 + x5/2", cube(5), 1e-5)
      .check([](auto x) { return (1 - x[0] * x[0]) / (5 + x[1] + x[2] - x[3] + x[4] / 2); });
}

TEST_CASE("with few coordinates a learned layer answers only if it is soon done") {
  Run(poisson, walls, "sin(x1)*exp(x2)*cos(2*x3)", cube(3), 1e-11).check([](auto x) {
    return std::sin(x[0]) * std::exp(x[1]) * std::cos(2 * x[2]);
  });
  CHECK(Run("laplace(u) = 1", walls, "0", cube(3), 1e-11).result.modes.empty());
}

TEST_CASE("data that no random point sees keep a learned layer from converging") {
  const std::string bump = "1e6*exp(-2000*((x1 - 1)^2 + (x2 - 0.3)^2 + x3^2 + x4^2 + (x5 + 0.4)^2))";
  CHECK(Run("laplace(u) = g", "'u = x3 on boundary'", bump, cube(6)).status() == Status::not_converged);
  CHECK(Run("laplace(u) = 0", "'u = x3 + g on boundary'", bump, cube(6)).status() == Status::not_converged);
  CHECK(Run("laplace(u) = g", "'u = x3 on boundary'", "if(abs(x1 + x2/2 - 0.3) < 1e-6, 1e6, 0)", cube(6))
            .status() == Status::not_converged);
}

TEST_CASE("a large mean does not make an unknown pass for a constant") {
  Run(poisson, walls, "1000 + exp(x1*x2) + sin(2*x3 + x4)*x5", cube(5), 1e-2).check([](auto x) {
    return 1000 + std::exp(x[0] * x[1]) + std::sin(2 * x[2] + x[3]) * x[4];
  });
}

TEST_CASE("a resonance is found though the data do not excite it") {
  const auto helmholtz = [](const std::string& square, const std::string& domain) {
    return Run(fmt::format("laplace(u) + {0}*u = {0}*g", square), walls, "x1 + x2", domain).status();
  };
  CHECK(helmholtz("14*pi^2/4", cube(8)) == Status::ill_posed);  // Two of the axes have a whole wave.
  CHECK(helmholtz("15*pi^2/4", cube(8)) == Status::converged);
  CHECK(helmholtz("4.493409457909064^2", ball(5)) == Status::ill_posed);  // The first root of tan k = k.
}

TEST_CASE("a product that hides between the points is not taken for a free function") {
  Run("u_t = laplace(u)", walls + ", 'u = g at t = 0'", "x1^2 + 2*t", cube(40) + "t = [0, 1]")
      .check([](auto x) { return x[0] * x[0] + 2 * x[40]; });
  Run("u_t + " + joined(6, "diff(u, {0})") + " = 0",
      joined(6, "'u = g at {0} = -1'", ", ") + ", 'u = g at t = 0'", "x1 + x2 - 2*t", cube(6) + "t = [0, 1]")
      .check([](auto x) { return x[0] + x[1] - 2 * x[6]; });
}

TEST_CASE("a smooth solution does not hide a missing condition, or diffusion backwards") {
  CHECK(Run(poisson, "'u = g on boundary where x2 < 1'", "x1*x2", cube(5)).status() == Status::ill_posed);
  const std::string slab = cube(5) + "t = [0, 1]";
  CHECK(Run("u_t = laplace(u)", walls, "x1*x2", slab).status() == Status::ill_posed);
  CHECK(Run("u_t = -laplace(u)", walls + ", 'u = g at t = 0'", "x1*x2", slab).status() == Status::ill_posed);
}

TEST_CASE("a mean over many coordinates is within its stated error, or refused") {
  const Model model = model_from_text(
      "unknowns = 'u'\nequations = 'laplace(u) = 0'\nconditions = 'u = 0 on "
      "boundary'\n[domain]\n" +
      cube(9));
  Graph graph;
  NodeId sum = graph.constant(0);
  for (int axis = 0; axis < 9; ++axis) sum = graph.make(Op::add, sum, graph.coordinate(axis));
  const Mean mean =
      mean_of(model, {}, graph, graph.make(Op::cos, graph.make(Op::multiply, graph.constant(0.3), sum)),
              {.accuracy = 1e-4});
  CHECK(std::abs(mean.value - std::pow(std::sin(0.3) / 0.3, 9)) < mean.error);
  CHECK(mean.error < 1e-4);
  CHECK_THROWS_WITH(mean_of(model, {}, graph, graph.make(Op::abs, sum), {}), doctest::Contains("six digits"));
}

}  // namespace jetspan::detail
