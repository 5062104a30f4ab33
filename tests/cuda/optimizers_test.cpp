#include <doctest/doctest.h>

#include "nn/lbfgs.h"
#include "nn/levenberg_marquardt.h"
#include "tests/cuda/fixture.h"

namespace jetspan::detail::gpu {
namespace {

AdamState adam_for(Opened& opened) {
  return {opened.position, opened.gradient, opened.objective.new_vector(), opened.objective.new_vector(),
          1e-2};
}

std::vector<double> position_of(Opened& opened) {
  std::vector<double> x(opened.x.size());
  opened.objective.read(opened.position, x);
  return x;
}

TEST_CASE("inner products and combinations agree with the CPU, past one launch's vectors") {
  const Fixture fixture({.widths = {19, 13}}, {""}, 1);
  const auto run = [&](Opened opened) {
    Random random(3);
    std::vector<VectorId> vectors;
    std::vector<double> weights, values(fixture.x.size());
    for (int k = 0; k < max_vectors + 3; ++k) {
      for (double& value : values) value = random.uniform(-1, 1);
      opened.objective.write(values, vectors.emplace_back(opened.objective.new_vector()));
      weights.push_back(random.uniform(-1, 1));
    }
    opened.objective.combine(weights, vectors, vectors[0]);
    opened.objective.dots(vectors[0], {}, {});
    opened.objective.dots(vectors[0], vectors, weights);
    opened.objective.read(vectors[0], values);
    values.insert(values.end(), weights.begin(), weights.end());
    return values;
  };
  CHECK(relative_gap(run(on_gpu(fixture, Path::fused)), run(on_cpu(fixture))) < 1e-14);
}

TEST_CASE("preconditioning agrees with the CPU, and follows a new matrix") {
  const Fixture fixture({.centers = 4, .widths = {7}}, {""}, 1);
  Opened cpu = on_cpu(fixture), gpu = on_gpu(fixture, Path::fused);
  Random random(4);
  for (const Index rows : {0, 5, 5, 3}) {
    Preconditioner preconditioner{fixture.layout.architecture.offset(0), 7, Matrix(rows, rows)};
    for (double& value : preconditioner.matrix.values()) value = random.uniform(-1, 1);
    const auto apply = [&](Opened& opened) {
      std::vector<double> result(fixture.x.size());
      opened.objective.precondition(preconditioner, opened.position, opened.gradient);
      opened.objective.read(opened.gradient, result);
      return result;
    };
    CHECK(relative_gap(apply(gpu), apply(cpu)) < 1e-14);
  }
}

TEST_CASE("Adam follows the CPU across several runs, and stops where it does") {
  Fixture fixture({.centers = 2, .widths = {5, 4}}, {"y", "xx"}, 21);
  fixture.balance_terms();
  constexpr int first_steps = 3, steps = 2 * AdamRun::max_steps + 5, stop_at = AdamRun::max_steps + 2;
  const auto run = [&](Opened opened, double stop_loss, int expected_steps) {
    AdamState state = adam_for(opened);
    std::vector<double> losses(first_steps + steps);
    opened.objective.run_adam(state, -HUGE_VAL, std::span(losses).first(first_steps));
    CHECK(opened.objective.run_adam(state, stop_loss, std::span(losses).last(steps)) == expected_steps);
    CHECK(state.steps == first_steps + expected_steps);
    return std::pair(losses, position_of(opened));
  };
  const std::vector<double> losses = run(on_cpu(fixture), -HUGE_VAL, steps).first;
  const double between = 0.5 * (losses[first_steps + stop_at - 1] + losses[first_steps + stop_at]);
  for (const auto& [stop_loss, taken] : {std::pair(-HUGE_VAL, steps), {between, stop_at}, {HUGE_VAL, 0}}) {
    const auto expected = run(on_cpu(fixture), stop_loss, taken);
    for (const Path path : {Path::fused, Path::layered}) {
      const auto actual = run(on_gpu(fixture, path), stop_loss, taken);
      // Rounding grows along the path.
      CHECK(relative_gap(actual.first, expected.first) < 100 * rounding);
      CHECK(relative_gap(actual.second, expected.second) < 100 * rounding);
    }
  }
}

TEST_CASE("Adam does not move from a loss that is not finite") {
  Fixture fixture({.widths = {3}}, {"x"}, 5);
  fixture.blocks[0].factors[0] = HUGE_VAL;
  Opened gpu = on_gpu(fixture, Path::fused);
  AdamState state = adam_for(gpu);
  std::vector<double> losses(4);
  CHECK(gpu.objective.run_adam(state, 0, losses) == 0);
  CHECK_FALSE(std::isfinite(losses[0]));
  CHECK(position_of(gpu) == fixture.x);
}

/// Every optimiser in turn, then the output layer. Returns x and the triangle's diagonal.
std::vector<double> train(Opened opened) {
  AdamState state = adam_for(opened);
  std::vector<double> losses(4);
  opened.objective.run_adam(state, 0, losses);
  Lbfgs lbfgs(opened.objective, opened.position, 3);
  for (int step = 0; step < 6; ++step) CHECK(lbfgs.step());
  CHECK(lbfgs.loss() < losses.back());
  std::vector<double> x = position_of(opened), scales(opened.least_squares.residual_count());
  LevenbergMarquardt damped(opened.least_squares);
  for (int step = 0; step < 2; ++step) CHECK(damped.step(x));
  CHECK(damped.loss() < lbfgs.loss());
  const Matrix triangle = opened.workspace->factor_output_layer(x, 1e-3, scales);
  for (Index i = 0; i < triangle.rows(); ++i) x.push_back(std::abs(triangle(i, i)));
  return x;
}

void check_training(std::initializer_list<Path> paths) {
  const Fixture fixture({.centers = 3, .widths = {5, 17}}, {"L", "xy"}, 75);
  const std::vector<double> expected = train(on_cpu(fixture));
  for (const Path path : paths) {
    CAPTURE(path);
    const std::vector<double> actual = train(on_gpu(fixture, path));
    // Levenberg-Marquardt starts with a condition number of 1e6.
    CHECK(relative_gap(actual, expected) < 1e6 * rounding);
    CHECK(train(on_gpu(fixture, std::make_shared<Probe>(path, true))) == actual);
  }
}

TEST_CASE("training in every kernel follows the CPU, and repeats bit for bit in any order of threads") {
  check_training({Path::fused, Path::layered});
}

TEST_CASE("training in small batches does too") { check_training({Path::cramped}); }

}  // namespace
}  // namespace jetspan::detail::gpu
