#include "core/random.h"
#include "jetspan/errors.h"
#include "solve/basis/moving.h"
#include "tests/auto/solved.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

const weak::Motion two_cells{0.2, {{0}, {0.4, 0.7, -1.3}, {1, 0.2, 0.5}}};

}  // namespace

TEST_CASE("the derivatives of moving polynomials are those of their values") {
  for (const int time : {0, 1}) {
    const MovingPolynomials basis(two_cells, {4, 3}, time, 2);
    Random random(3);
    Matrix weights(1, basis.size());
    for (double& weight : weights.values()) weight = random.uniform(-1, 1);
    const InputMap map{{0.35, 0.35}, {6, 6}};
    for (const double x : {0.45, 0.8}) {  // The first is in the cell that has come over it.
      const auto at = [&](MultiIndex derivative, int axis, double step) {
        std::vector point{x, x};
        point[time] = 0.4;
        point[axis] += step;
        const Slot slot{0, derivative};
        return basis.evaluate(map, weights, {2, point}, {&slot, 1})(0, 0);
      };
      for (int in_space = 0; in_space < 3; ++in_space)
        for (int in_time = 0; in_time < 3; ++in_time)
          for (const int axis : {0, 1}) {
            const MultiIndex lower = MultiIndex().plus(1 - time, in_space).plus(time, in_time);
            CHECK(at(lower.plus(axis), axis, 0) ==
                  doctest::Approx((at(lower, axis, 1e-6) - at(lower, axis, -1e-6)) / 2e-6).epsilon(1e-6));
          }
    }
  }
}

TEST_CASE("moving polynomials come back from their numbers, unless those are damaged") {
  std::vector<double> numbers = MovingPolynomials(two_cells, {4, 3}, 1, 2).numbers();
  const MovingPolynomials again = MovingPolynomials::from_numbers(numbers, 1);
  CHECK(again.size() == 27);
  CHECK(again.faces_at(0.4)[1] == doctest::Approx(0.514));
  numbers[6] = 2;  // The inner face is beyond the end.
  CHECK_THROWS_AS(MovingPolynomials::from_numbers(numbers, 1), InputError);
}

TEST_CASE("the boxes of a moving step end where a front starts and where it arrives") {
  const MovingPolynomials basis({0, {{0}, {0.3, 0.5}, {0.301, 0.5}, {1}}}, {3, 3, 3}, 1, 2);
  const std::vector<Box> boxes = basis.smooth_cells({{0, 0}, {1, 0.4}});
  REQUIRE(boxes.size() == 3);
  CHECK(boxes[1].lo[0] == 0.3);
  CHECK(boxes[1].hi[0] == doctest::Approx(0.5));
}

TEST_CASE("two shocks merge, and go on to within a thousandth of the line") {
  const AutoRun run =
      solved("u_t + diff(u^2/2, x) = 0", "'u = 2 at x = 0', 'u = if(x < 0.1, 2, if(x < 0.3, 1, 0)) at t = 0'",
             "x = [0, 1]\nt = [0, 0.5]", 0.02);
  check_value(run, {0.699, 0.5}, 2, 0.02);
  CHECK(std::abs(run.at({0.701, 0.5})) < 0.02);
  CHECK(run.summary.patches < 200);  // Steps. On fixed patches it takes thousands.
}

TEST_CASE("a front that is followed does not skip a narrow band on its way") {
  const AutoRun run = solved("u_t + u_x + 500*exp(-((x - 0.53)/0.001)^2)*u = 0",
                             "'u = 1 at x = 0', 'u = if(x < 0.1, 1, 0) at t = 0'", strip, 0.1);
  check_value(run, {0.75, 0.7}, std::exp(-0.5 * std::sqrt(std::acos(-1.0))), 0.01);
}

TEST_CASE("water that floods an empty core has Buckley and Leverett's front to three digits") {
  const AutoRun run =
      solved("u_t + diff(u^2/(u^2 + (1 - u)^2), x) = 0", "'u = 0 at t = 0', 'u = 1 at x = 0'", strip, 1.5e-3);
  const double front = 0.7 * (1 + std::sqrt(2.0)) / 2;
  check_value(run, {front - 1e-5, 0.7}, std::sqrt(0.5), 1e-3);
  CHECK(std::abs(run.at({front + 1e-5, 0.7})) < 1e-3);
}

TEST_CASE("a dam breaks onto a dry bed as in Ritter's solution") {
  const AutoRun run = solved_pair("'u_t + v_x = 0', 'v_t + diff(v^2/u + u^2/2, x) = 0'",
                                  "'u = if(x < 0, 1, 0) at t = 0', 'v = 0 at t = 0', 'v = 0 on boundary'",
                                  "x = [-1.5, 2.5]\nt = [0, 1]", 0.05);
  check_value(run, {0.5, 1}, 0.25, 0.01);
  CHECK(std::abs(run.at({2.2, 1})) < 1e-3);
}

TEST_CASE("a discharge that is turned on into still water is a bore, and no blow-up") {
  const double discharge = std::sqrt(15.0 / 32);  // Of a bore that raises the depth from 1 to 1.5.
  const AutoRun run = solved_pair(
      "'u_t + v_x = 0', 'v_t + diff(v^2/u + u^2/2, x) = 0'",
      "'u = 1 at t = 0', 'v = 0 at t = 0', 'v = if(t > 1, sqrt(15/32), 0) at x = 0', 'v = 0 at x = 3'",
      "x = [0, 3]\nt = [0, 2]", 0.05);
  check_value(run, {2 * discharge - 0.05, 2}, 1.5, 0.02);
  check_value(run, {2 * discharge + 0.05, 2}, 1, 0.02);
}

TEST_CASE("diffusion into a dry line follows its front from the start") {
  const AutoRun run =
      solved("u_t = diff(u^3, x, 2)", "'u = sqrt(max(1 - x^2/12, 0)) at t = 1', 'u = 0 on boundary'",
             "x = [-6, 6]\nt = [1, 4]", 1e-2);
  check_value(run, {0, 4}, std::sqrt(0.5), 1e-2);
  CHECK(run.summary.patches < 200);
}
