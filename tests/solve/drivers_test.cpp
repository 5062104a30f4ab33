#include <doctest/doctest.h>

#include <cmath>

#include "solve/drivers/inverse.h"
#include "solve/drivers/tolerance_controller.h"
#include "tests/solve/fixed_mesh.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

/// A field on [0, 1] with one value.
Field constant_field(double value) {
  const Box box{{0}, {1}};
  Patch patch{box, InputMap::onto_unit_box(box), std::make_shared<Waves>(Matrix(1, 1)), Matrix(1, 2)};
  patch.weights(0, 1) = value;
  return Field({patch});
}

/// Its error is 50 times its target, but never below a floor. It is interrupted after some runs.
struct ScriptedStrategy final : Strategy {
  ScriptedStrategy(Budget& shared, double least_error, int allowed_runs)
      : budget(shared), floor(least_error), runs_left(allowed_runs) {}

  Result run(double target, double /*work_limit*/) override {
    if (runs_left-- == 0) throw Interrupted{.out_of_memory = true};
    budget.work += 1e6;
    return {.modes = {{constant_field(1)}}, .errors = {std::max(floor, 50 * target)}, .indicator = target};
  }
  Result salvage() override { return {}; }
  bool resumes() const override { return true; }

  Budget& budget;
  double floor;
  int runs_left;
};

}  // namespace

TEST_CASE("the controller tightens the target until the estimate is met, or says why it stopped") {
  FixedMesh problem(scalar_model("'u_xx = 1'", "'u = 0 on boundary'", "x = [0, 1]"));
  const auto message = [&](double floor, int runs) {
    ScriptedStrategy strategy(problem.budget, floor, runs);
    const Result result = converge(problem.budget, problem.model, strategy, 1e-4);
    CHECK(result.modes.size() == 1);
    CHECK(result.failure.has_value() == (result.estimate() > 1e-4));
    return result.failure ? result.failure->message : "";
  };
  CHECK(message(0, 2).empty());
  CHECK(message(1e-3, 10).find("refinement no longer lowers the error") != std::string::npos);
  CHECK(message(0, 1).find("memory budget") != std::string::npos);
}

TEST_CASE("the fit to data works through any forward solve") {
  FixedMesh problem(scalar_model("'u_xx = 1'", "'u = 0 on boundary'", "x = [0, 1]"));
  Model model = problem.model;
  model.parameters = {{.name = "a"}};
  model.observations = {{.points = {1, {0.25, 0.75}}, .values = {3.9, 4.1}}};
  const auto square = [](const std::vector<double>& a, double /*tolerance*/,
                         const std::vector<int>& /*tangents*/) {
    const Mode mode{constant_field(a[0] * a[0]), a};
    Result result{.modes = {mode},
                  .errors = {0},
                  .reference = mode,
                  .tangents = {constant_field(2 * a[0])},
                  .sensitivities = Matrix(1, 1)};
    result.sensitivities(0, 0) = 2 / a[0];
    return result;
  };
  std::vector<FittedConstant> fitted;
  CHECK_FALSE(fit_to_data(problem.budget, model, square, {1}, fitted).failure);
  REQUIRE(fitted.size() == 1);
  CHECK(fitted[0].value == doctest::Approx(2).epsilon(1e-9));
  // The mean of the readings has a standard error of 0.1, and du/da is 4.
  CHECK(fitted[0].standard_error == doctest::Approx(0.025));
}
