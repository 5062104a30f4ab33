#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "nn/host_objective.h"
#include "nn/lbfgs.h"
#include "nn/levenberg_marquardt.h"
#include "nn/line_search.h"

namespace jetspan::detail {
namespace {

using Function = double (*)(std::span<const double>, std::span<double>);

class Minimization : public HostObjective {
 public:
  Minimization(Function function, const std::vector<double>& start)
      : HostObjective(std::ssize(start)), x(new_vector()), function_(function) {
    write(start, x);
  }
  double value_and_gradient(std::span<const double> at, std::span<double> gradient) override {
    return function_(at, gradient);
  }
  std::vector<double> position() {
    std::vector<double> values(size());
    read(x, values);
    return values;
  }
  AdamState adam(double rate) { return {x, new_vector(), new_vector(), new_vector(), rate}; }

  VectorId x;

 private:
  Function function_;
};

/// Least at x = (1, 1, ...).
double rosenbrock(std::span<const double> x, std::span<double> gradient) {
  double sum = 0;
  std::fill(gradient.begin(), gradient.end(), 0.0);
  for (std::size_t i = 0; i + 1 < x.size(); ++i) {
    const double valley = x[i + 1] - x[i] * x[i];
    sum += 100 * valley * valley + (1 - x[i]) * (1 - x[i]);
    gradient[i] += -400 * valley * x[i] - 2 * (1 - x[i]);
    gradient[i + 1] += 200 * valley;
  }
  return sum;
}

/// Least at x = 0.01, and not finite below 0.
double barrier(std::span<const double> x, std::span<double> gradient) {
  gradient[0] = 100 - 1 / x[0];
  return 100 * x[0] - std::log(x[0]);
}

TEST_CASE("Adam's first step has the length of its rate, and it reaches the minimum") {
  Minimization problem(rosenbrock, {-1.2, 1});
  AdamState state = problem.adam(0.02);
  std::vector<double> losses(5000);
  CHECK(problem.run_adam(state, 0, std::span(losses).first(1)) == 1);
  CHECK(losses[0] == doctest::Approx(24.2));
  CHECK(problem.position()[0] == doctest::Approx(-1.18).epsilon(1e-9));
  CHECK(problem.position()[1] == doctest::Approx(1.02).epsilon(1e-9));

  const int taken = problem.run_adam(state, 1e-8, losses);
  REQUIRE(taken < 5000);
  CHECK(losses[taken] <= 1e-8);
  CHECK(losses[taken - 1] > 1e-8);
  CHECK(problem.position()[0] == doctest::Approx(1).epsilon(1e-3));
}

TEST_CASE("Adam stops at a loss that is not finite") {
  Minimization problem(barrier, {0.5});
  AdamState state = problem.adam(1);
  std::vector<double> losses(10);
  CHECK(problem.run_adam(state, 0, losses) == 1);
}

TEST_CASE("the line search meets the strong Wolfe conditions from any first step") {
  double last = 0;
  const auto line = [&](double t) {
    last = t;
    return LinePoint{t, -t / (t * t + 2), (t * t - 2) / std::pow(t * t + 2, 2)};
  };
  const LinePoint start = line(0);
  for (const double first : {1e-6, 1e-2, 1.0, 30.0, 1e4}) {
    const LinePoint found = strong_wolfe_search(line, start, first).value_or(start);
    CHECK(found.step == last);
    CHECK(found.value <= 1e-4 * found.step * start.slope);
    CHECK(std::abs(found.slope) <= 0.9 * std::abs(start.slope));
  }
}

TEST_CASE("L-BFGS finds the minimum of Rosenbrock's function, with a history that wraps around") {
  for (const int memory : {3, 50}) {
    Minimization problem(rosenbrock, std::vector(20, 0.0));
    Lbfgs optimizer(problem, problem.x, memory);
    int steps = 0;
    while (steps < 1000 && optimizer.loss() > 1e-22 && optimizer.step()) ++steps;
    CHECK(steps < 250);  // Steepest descent needs tens of thousands.
    for (const double value : problem.position()) CHECK(value == doctest::Approx(1).epsilon(1e-9));
  }
}

TEST_CASE("L-BFGS shortens a step whose trial is not finite") {
  Minimization problem(barrier, {0.5});
  Lbfgs optimizer(problem, problem.x);
  for (int step = 0; step < 100 && optimizer.step(); ++step) CHECK(std::isfinite(optimizer.loss()));
  CHECK(problem.position()[0] == doctest::Approx(0.01).epsilon(1e-8));
}

/// r = (10 (y - x^2), log x), which vanishes at (1, 1) and is not finite for x < 0.
class CurvedValley : public LeastSquares {
 public:
  Index residual_count() const override { return 2; }
  void residuals(std::span<const double> x, std::span<double> r) override {
    r[0] = 10 * (x[1] - x[0] * x[0]);
    r[1] = std::log(x[0]);
  }
  double linearize(std::span<const double> x) override {
    a_ = -20 * x[0];
    c_ = 1 / x[0];
    return a_ * a_ + b * b + c_ * c_;
  }
  bool factor(double damping) override {
    damping_ = damping;
    return true;
  }
  void solve(std::span<const double> r, std::span<double> step) override {
    const double p = a_ * a_ + c_ * c_ + damping_, q = a_ * b, s = b * b + damping_;
    const double g0 = a_ * r[0] + c_ * r[1], g1 = b * r[0];
    step[0] = -(s * g0 - q * g1) / (p * s - q * q);
    step[1] = -(p * g1 - q * g0) / (p * s - q * q);
  }

 private:
  static constexpr double b = 10;
  double a_ = 0, c_ = 0, damping_ = 0;  // J = [a b; c 0]
};

TEST_CASE("Levenberg-Marquardt follows a curved valley to its end, and never goes uphill") {
  CurvedValley problem;
  LevenbergMarquardt optimizer(problem);
  std::array x{8.0, -3.0};
  double previous = HUGE_VAL;
  for (int step = 0; step < 40 && optimizer.step(x); ++step) {
    CHECK(optimizer.loss() < previous);
    previous = optimizer.loss();
  }
  CHECK(x[0] == doctest::Approx(1).epsilon(1e-12));
  CHECK(x[1] == doctest::Approx(1).epsilon(1e-12));
}

TEST_CASE("chord steps take Levenberg-Marquardt down a curved valley in fewer factorisations") {
  const auto factorizations = [](int corrections) {
    CurvedValley problem;
    LevenbergMarquardt optimizer(problem, {.corrections = corrections});
    std::array x{30.0, 900.0};
    while (optimizer.step(x) && optimizer.loss() > 1e-20) {
    }
    CHECK(x[0] == doctest::Approx(1));
    return optimizer.factorizations();
  };
  CHECK(2 * factorizations(20) < factorizations(0));
}

}  // namespace
}  // namespace jetspan::detail
