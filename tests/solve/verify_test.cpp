#include <doctest/doctest.h>

#include <cmath>

#include "solve/verify/least_squares/posedness.h"
#include "solve/verify/verdict.h"
#include "tests/solve/fixed_mesh.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::least_squares;

TEST_CASE("a small estimate is not enough for the verdict `converged`") {
  const Result good{.errors = {1e-7}, .indicator = 1e-7};
  CHECK(has_converged(good, 1e-6));
  CHECK_FALSE(has_converged(good, 1e-8));
  CHECK_FALSE(has_converged({.indicator = 1e-7}, 1e-6));
  CHECK_FALSE(has_converged({.errors = {1e-7}, .indicator = 1e-3}, 1e-6));
  CHECK_FALSE(has_converged({.errors = {1e-7}, .indicator = 1e-7, .imbalance = 0.1}, 1e-6));
}

TEST_CASE("the null-space test finds a missing condition and a resonance, and nothing beside a resonance") {
  const auto is_free = [](const std::string& equation, const std::string& conditions) {
    FixedMesh problem(scalar_model(equation, conditions, "x = [0, 1]"));
    const std::optional<Failure> failure =
        test_null_space(problem.context, {&problem.operators}, problem.model.domain.bounds(), {}, {1})
            .failure;
    return failure && failure->status == Status::ill_posed;
  };
  CHECK(is_free("'u_xx = 0'", "'u = 1 at x = 0'"));
  CHECK(is_free("'u_xx + pi^2*u = 0'", "'u = 0 on boundary'"));
  CHECK_FALSE(is_free("'u_xx + 9.8*u = 1'", "'u = 0 on boundary'"));
}

TEST_CASE("sources that the fluxes do not balance are found on three meshes") {
  const auto is_incompatible = [](const std::string& source) {
    FixedMesh problem(scalar_model("'laplace(u) = " + source + "'", "'u_n = 0.25 on boundary', 'mean(u) = 0'",
                                   "x = [0, 1], y = [0, 1]"));
    CompatibilityTest test;
    std::optional<Failure> failure;
    for (int halvings = 0; halvings < 3; ++halvings)
      failure = test.check(problem.solve(problem.mesh(halvings, 10)));
    return failure.has_value();
  };
  CHECK(is_incompatible("1.1"));
  CHECK_FALSE(is_incompatible("1"));
}
