#include "tests/auto/solved.h"

namespace jetspan::detail {

TEST_CASE("the ends of a parameter's range need no condition") {
  const AutoRun run(R"toml(
    unknowns = ["u"]
    equations = ["u_t = a*u_xx + u*(1 - u)"]
    conditions = ["u = 0.2 at t = 0", "u_x = 0 at x = 0", "u_x = 0 at x = 1"]
    domain = { x = [0, 1], a = [1, 2], t = [0, 1] })toml",
                    1e-3);
  CHECK(run.summary.status == Status::converged);
  CHECK(run.at({0.3, 1.5, 1}) == doctest::Approx(1 / (1 + 4 * std::exp(-1))).epsilon(1e-3));
}

}  // namespace jetspan::detail
