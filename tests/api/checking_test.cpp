#include <fmt/format.h>

#include "jetspan/jetspan.h"
#include "tests/support/front.h"

namespace jetspan {
namespace {

using testing::check_contains;
using testing::refusal;

// A square whose boundary is divided among `count` conditions.
Problem strips(int count) {
  Problem problem = Problem::from_text(
      "unknowns = 'u'\nequations = 'laplace(u) = 0'\ndomain = { x = [0, 1], y = [0, 1] }\nsolver.seed = 7");
  for (int k = 0; k < count; ++k)
    problem.condition(fmt::format("u = x^2 on boundary where {0}/{1} <= x <= ({0} + 1)/{1}", k, count));
  return problem;
}

TEST_CASE("the time limit and a cancellation end a long check") {
  const Problem problem = strips(1000);
  CHECK(problem.options().seed == 7);
  CHECK_THROWS_AS(solve(problem, {.max_seconds = 1e-9}), ResourceError);
  CHECK_THROWS_AS(solve(problem, {.cancelled = [] { return true; }}), ResourceError);
  CHECK_THROWS_AS(problem.describe([] { return true; }), ResourceError);

  // Searching the boundary for each condition would take a thousand intervals.
  int intervals = 0;
  check_contains(problem.describe([&] { return ++intervals > 50; }), "999/1000 <= x");
}

TEST_CASE("a short check is never cut off") {
  CHECK(solve(strips(2), {.threads = 1, .max_seconds = 1e-9}).summary().cut_short);
}

TEST_CASE("one condition among many is still checked") {
  const auto verdict = [](const std::string& condition) {
    Problem problem = strips(100);
    problem.condition(condition);
    return refusal([&] { problem.describe(); });
  };
  CHECK(verdict("u_n = 0 on boundary where 0.3 < x < 0.3 + 1e-9") == "accepted");
  CHECK(verdict("u_n = 1 on boundary where nx > 0.5") == "accepted");
  check_contains(verdict("u = 1 on boundary where x > 2"), "condition 101: this condition selects no point");
  check_contains(verdict("u = 2 on boundary where 0.5 < x < 0.52"), "clashes");
  check_contains(verdict("u_n = log(x - 2) on boundary where x > 0.5"), "logarithm");
}

}  // namespace
}  // namespace jetspan
