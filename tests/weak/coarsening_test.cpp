// What one patch would miss of several, and the meshes that marches leave behind them.

#include <numeric>

#include "solve/adapt/weak/joint_fit.h"
#include "tests/auto/solved.h"
#include "tests/support/weak_patches.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::weak;

namespace {

/// By the degree, up to 3: the root mean square of what one patch misses of x^2 + y^2, over a scale of 2.
Matrix misses_on(const std::string& domain) {
  FixedPatches problem(
      "unknowns = ['u']\nequations = ['laplace(u) = 4']\nconditions = ['u = x^2 + y^2 on "
      "boundary']\n[domain]\n" +
          domain,
      1e-8);
  System system = problem.system(2, 3);
  std::vector<int> all(system.patch_count());
  std::iota(all.begin(), all.end(), 0);
  return JointFit(system, {FixedPatches::solve(system)}, {2}).misses(all, system.bounds(), 3);
}

}  // namespace

TEST_CASE("a joint fit misses the higher moments, on a box and on cut patches") {
  for (const auto& [domain, variance] : {std::pair<std::string, double>{"x = [-1, 1]\ny = [-1, 1]", 8.0 / 45},
                                         {"shape = 'd'" + unit_disk, 1.0 / 12}}) {
    const Matrix misses = misses_on(domain);
    for (const int degree : {0, 1}) CHECK(misses(0, degree) == doctest::Approx(std::sqrt(variance) / 2));
    for (const int degree : {2, 3}) CHECK(misses(0, degree) < 1e-7);
  }
}

TEST_CASE("a spot that crosses a plate leaves no trail of patches") {
  const AutoRun run =
      solved("u_t = 0.5*laplace(u) + exp(-((x - 0.5 - t)^2 + (y - 1)^2)/0.005)/(0.005*pi)",
             "'u_n = 0 on boundary', 'u = 0 at t = 0'", "x = [0, 6]\ny = [0, 2]\nt = [0, 5]", 1e-2);
  // By the images of the source in the walls.
  check_value(run, {3, 1.5, 5}, 0.424791, 1e-2);
  const auto count_in = [&](double time, double before) {
    return std::ranges::count_if(run.modes[0].field.patches(), [&](const Patch& patch) {
      return patch.region.lo[2] <= time && time < patch.region.hi[2] && patch.region.hi[0] <= before;
    });
  };
  CHECK(count_in(4.9, 3) < count_in(1.5, 3) / 3);
}
