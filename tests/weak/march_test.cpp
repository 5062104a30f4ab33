#include <cmath>
#include <vector>

#include "core/random.h"
#include "solve/adapt/weak/march_errors.h"
#include "solve/adapt/weak/steering.h"
#include "solve/time/weak/mixing.h"
#include "tests/auto/solved.h"
#include "tests/support/weak_patches.h"

using namespace jetspan;
using namespace jetspan::detail;

TEST_CASE("mixing solves a linear iteration that diverges, in as many steps as it has modes") {
  const std::vector<double> weights{1, 0.1, 5}, slopes{0.2, 1, 2.7};
  weak::Mixing mixing(weights);
  Matrix x(1, 3);
  for (int step = 0; step <= 3; ++step) {
    Matrix correction(1, 3);
    for (Index j = 0; j < 3; ++j) correction(0, j) = slopes[j] * x(0, j) - 1;
    const Matrix change = mixing.step(correction);
    for (Index j = 0; j < 3; ++j) x(0, j) -= change(0, j);
  }
  for (Index j = 0; j < 3; ++j) CHECK(x(0, j) == doctest::Approx(1 / slopes[j]).epsilon(1e-10));
}

TEST_CASE("a target is tightened only while that helps") {
  weak::Steering steering(1e-3, 1e-2);
  steering.restart(1e-3, false);
  steering.note({.progress = 0.01, .distance = 2e-3, .safety = 1});
  CHECK(steering.target() < 1e-3);
  for (const double distance : {1e-5, 0.1}) {
    for (int step = 0; step < 10; ++step)
      steering.note({.progress = 0.02, .distance = distance, .safety = 1});
    CHECK(steering.target() == 1e-3);
  }
}

TEST_CASE("after errors have grown, the next run is strict early and lenient late") {
  for (const bool could_grow : {false, true}) {
    weak::Steering steering(1e-2, 1e-2);
    steering.restart(1e-2, false);
    steering.note({.progress = 0.1, .distance = 0.01, .safety = 1});
    steering.note({.progress = 0.5, .distance = 0.5, .safety = 1});
    steering.restart(1e-4, could_grow);
    steering.note({.progress = 0.4});
    CHECK((steering.target() < 1e-4) == could_grow);
    steering.note({.progress = 0.6});
    CHECK((steering.target() > 3e-4) == could_grow);
    CHECK(steering.target() < 25e-4);  // Errors have grown about so many times.
  }
}

TEST_CASE("a distance that is there from the first step on is no growth") {
  weak::Steering steering(1e-2, 1e-2);
  steering.restart(1e-2, false);
  for (const double progress : {0.1, 0.5})
    steering.note({.progress = progress, .distance = 0.5, .safety = 1});
  steering.restart(1e-4, true);
  steering.note({.progress = 0.6});
  CHECK(steering.target() == 1e-4);
}

TEST_CASE("the errors of many steps add up in squares, relative to the whole variation") {
  weak::FixedPatches problem(
      "unknowns = ['u']\nequations = ['u_xx = 0']\nconditions = ['u = x on boundary']\ndomain.x = [0, 1]");
  const weak::System system = problem.system(1, 3);
  weak::Indicators in_space{std::vector<weak::PatchIndicator>(system.patch_count())};
  in_space.patches[0].local = 1e-4;
  in_space.scales = {0.5};
  weak::MarchErrors errors;
  for (int step = 1; step <= 400; ++step) errors.add(system, in_space, {}, 1.0 / 400, step, 2);
  ErrorEstimate estimate(problem.model, 1e-2);
  estimate.add(0, {.weight = 7, .mean = 1, .squares = 7 * 0.1 * 0.1}, 0, 0.5);
  CHECK(errors.summed(system.form(), estimate) == doctest::Approx(20 * 1e-4 * 0.5 / 0.1));
}

TEST_CASE("the first step also follows an unknown without a rate") {
  const AutoRun run(gallery_model("stripes"), {.tolerance = 3e-2});
  CHECK(run.summary.status == Status::converged);
  CHECK(run.modes[0].field.patches()[0].region.hi[2] < 1.5);  // By u alone it would be over 2.
}

TEST_CASE("a coarse first look at a moving spot does not spoil the first run") {
  const AutoRun run(gallery_model("laser"), {.tolerance = 1e-2});
  check_value(run, {0.02, 0.01, 1.5}, 700.926, 2e-2);  // At the spot itself, by Green's function.
  CHECK(run.summary.error_estimate > 2e-3);            // A second run would aim lower than this.
}

TEST_CASE("the estimate covers the error of a step that is carried along") {
  const AutoRun run = solved("u_t + 0.3*u_x = 0", "'u = 1 at x = 0', 'u = if(x < 0.43, 1, 0) at t = 0'",
                             "x = [0, 1]\nt = [0, 1]", 0.07);
  CHECK(run.summary.status == Status::converged);
  Random random(1);
  constexpr int count = 20000;
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    const double x = random.uniform(0, 1), t = random.uniform(0, 1);
    squares += std::pow(run.at({x, t}) - (x < 0.43 + 0.3 * t ? 1 : 0), 2) / count;
  }
  CHECK(std::sqrt(squares / (0.58 * 0.42)) < run.summary.error_estimate);
}
