#include <doctest/doctest.h>

#include <cmath>

#include "solve/adapt/least_squares/estimator.h"
#include "solve/adapt/least_squares/refinement.h"
#include "solve/adapt/loop.h"
#include "tests/solve/fixed_mesh.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::least_squares;

namespace {

/// A problem whose meshes have the given indicators, and which fails past the last.
struct Scripted final : AdaptiveProblem {
  explicit Scripted(std::vector<double> script) : indicators(std::move(script)) {}

  double target() const override { return 1e-6; }
  std::optional<double> solve() override {
    return mesh < indicators.size() ? std::optional(indicators[mesh]) : std::nullopt;
  }
  bool at_rounding() override { return indicators[mesh] < 1e-4; }
  bool refine() override {
    mesh += can_refine ? 1 : 0;
    return can_refine;
  }

  /// How the loop ends, and on which mesh.
  bool ends(LoopEnd end, std::size_t last_mesh, const Stopping& stopping = {}) {
    const Options options;
    Monitor monitor(options);
    return adapt(*this, Budget(options, monitor), stopping) == end && mesh == last_mesh;
  }

  std::vector<double> indicators;
  std::size_t mesh = 0;
  bool can_refine = true;
};

Matrix row_of(const std::vector<double>& values) {
  Matrix matrix(1, std::ssize(values));
  std::ranges::copy(values, matrix.row(0));
  return matrix;
}

}  // namespace

TEST_CASE("the adaptive loop ends at the target, at rounding, at a limit or at a failure") {
  CHECK(Scripted({1, 1e-3, 1.2e-6, 1e-9}).ends(LoopEnd::reached, 2));
  CHECK(Scripted({1, 1e-5, 9e-6, 8e-6, 1e-9}).ends(LoopEnd::exhausted, 3));
  CHECK(Scripted({1, 0.9, 0.8, 0.7, 1e-9}).ends(LoopEnd::reached, 4));  // Slow, but far from rounding.
  CHECK(Scripted({1, 0.1, 0.01}).ends(LoopEnd::at_limit, 1, {.work_limit = -1}));
  CHECK(Scripted({1, 0.1, 0.01}).ends(LoopEnd::at_limit, 2, {.most_rounds = 2}));
  CHECK(Scripted({1, 0.1}).ends(LoopEnd::failed, 2));
  Scripted finest({1});
  finest.can_refine = false;
  CHECK(finest.ends(LoopEnd::exhausted, 0));
}

TEST_CASE("the estimate is relative to the variation, or to the size of a constant, and is never NaN") {
  const Model model = scalar_model("'u_xx = 1'", "'u = 0 on boundary'", "x = [0, 1]");
  const auto error = [&](const std::vector<double>& answer, const std::vector<double>& reference) {
    ErrorEstimate estimate(model, 1e-3);
    estimate.add(row_of(answer), row_of(reference), std::vector{0.5, 0.5}, {}, 2);
    return estimate.largest();
  };
  CHECK(error({99.1, 101.1}, {99, 101}) == doctest::Approx(0.2));
  CHECK(error({100.1, 100.1}, {100, 100}) == doctest::Approx(0.002));
  CHECK(error({0, 0}, {0, 0}) == 0);
  CHECK(std::isinf(error({NAN, 1}, {0, 1})));
}

TEST_CASE("the reference solution measures the true error on a fixed mesh") {
  FixedMesh problem(scalar_model("'u_xx = -pi^2*cos(pi*x)'", "'u = cos(pi*x) on boundary'", "x = [0, 1]"));
  LevelSolution level = problem.solve(problem.mesh(1, 6));
  double squares = 0;
  for (int i = 0; i < 500; ++i) {
    const double x = (i + 0.5) / 500;
    squares += std::pow(value_at(level.field, {x}) - std::cos(M_PI * x), 2) / 500;
  }
  Estimator estimator(problem.operators, {}, 1e-10);
  estimator.add(level, std::nullopt);
  const double ratio = estimator.result().estimate() / std::sqrt(2 * squares);
  CHECK(ratio > 0.8);
  CHECK(ratio < 2.1);  // The largest factor of safety is 2.
}

TEST_CASE("refinement raises the degree where the solution is smooth, and splits at a singularity") {
  const auto refined = [](const std::string& source) {
    FixedMesh problem(scalar_model("'u_x = " + source + "'", "'u = 0 at x = 0'", "x = [0, 1]"));
    const LevelSolution level = problem.solve(problem.mesh(0, 12));
    return plan_refinement(*level.space, level.assessments, 1e-12, std::nullopt).mesh;
  };
  const Mesh smooth = refined("cos(6*x)"), singular = refined("x^0.1");
  REQUIRE(smooth.size() == 1);
  CHECK(smooth[0].degrees[0] > 12);
  CHECK(singular.size() == 2);
}
