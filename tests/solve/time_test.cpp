#include <doctest/doctest.h>

#include <cmath>

#include "solve/time/slabs.h"
#include "tests/solve/fixed_mesh.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::least_squares;

TEST_CASE("a problem marches only if its conditions in time are all at one end") {
  const auto marches = [](const std::string& conditions) {
    const Model model = scalar_model("'u_tt = -u'", conditions, "t = [0, 1]");
    return can_march(Operators(model));
  };
  CHECK(marches("'u = 0 at t = 0', 'u_t = 1 at t = 0'"));
  CHECK(marches("'u = 0 at t = 1', 'u_t = 1 at t = 1'"));
  CHECK_FALSE(marches("'u = 0 at t = 0', 'u = 1 at t = 1'"));
}

TEST_CASE("slabs follow a growth that one patch could not") {
  FixedMesh problem(scalar_model("'u_t = u'", "'u = 1 at t = 0'", "t = [0, 40]"));
  const Result result = Marching(problem.context, {&problem.operators}, {}).run(1e-10, INFINITY);
  REQUIRE_FALSE(result.failure);
  CHECK(result.modes[0].field.patches().size() >= 6);
  CHECK(value_at(result.modes[0].field, {40}) == doctest::Approx(std::exp(40)).epsilon(1e-7));
  CHECK(result.estimate() < 1e-7);
}

TEST_CASE("a brief pulse does not shorten the slabs after it") {
  FixedMesh problem(
      scalar_model("'u_t = -0.1*u + if(t > 1 and t < 1.00001, 1e5, 0)'", "'u = 1 at t = 0'", "t = [0, 10]"));
  const Result result = Marching(problem.context, {&problem.operators}, {}).run(1e-8, INFINITY);
  REQUIRE_FALSE(result.failure);
  CHECK(result.modes[0].field.patches().size() == 3);
}
