// Plans for the next mesh, and the matrices that its whole bricks share.

#include "solve/adapt/weak/plan.h"

#include "solve/drivers/weak/estimate.h"
#include "solve/forms/policy.h"
#include "tests/support/weak_patches.h"

using namespace jetspan;
using namespace jetspan::detail;
using namespace jetspan::detail::weak;

namespace {

const std::string stepped_block = R"toml(
  unknowns = ["u"]
  equations = ["laplace(u) = laplace(g)"]
  conditions = ["u = g on boundary"]
  define.g = "x^3*y - 2*y^2*z^2 + x*z^3 + y"
  domain.shape = "block - notch"
  shapes.block = { type = "box", min = [-1, -1, 0], max = [1, 1, 1] }
  shapes.notch = { type = "box", min = [0, 0, -1], max = [2, 2, 2] })toml";

/// The same error on every patch.
Indicators uniform_errors(const Mesh& mesh, double decay, const Vector3& blame) {
  Indicators indicators;
  for (const MeshPatch& patch : mesh.patches)
    indicators.patches.push_back({.local = 1e-3, .decay = decay, .blame = blame, .hull = patch.brick()});
  return indicators;
}

}  // namespace

TEST_CASE("faces that cover some of a side, between unequal degrees, pass a polynomial on exactly") {
  FixedPatches problem(stepped_block);
  std::vector<PlannedPatch> plan;
  for (double share = 0.2; const MeshPatch& patch : problem.engine.mesh.patches) {
    const Brick& brick = patch.brick();
    const std::array planes{Plane{2, share += 0.13}, Plane{1, std::lerp(brick.lo[1], brick.hi[1], share)}};
    for (const Brick& piece : divide(brick, planes)) plan.push_back({piece, plan.size() % 3 == 0 ? 6 : 5});
  }
  System system(problem.engine.discretiser, problem.engine.realised(plan), {});
  const auto exact = [](double x, double y, double z) {
    return x * x * x * y - 2 * y * y * z * z + x * z * z * z + y;
  };
  CHECK(relative_error(problem.model, system.field(FixedPatches::solve(system)), 0, exact) < 1e-12);
}

TEST_CASE("an edge is graded towards only if the error varies across it") {
  FixedPatches problem(stepped_block);
  Mesh& mesh = problem.engine.mesh;
  for (MeshPatch& patch : mesh.patches) patch.degree = 5;
  const auto narrowest = [&](const Vector3& blame) {
    const Indicators indicators = uniform_errors(mesh, 0.5, blame);
    const double target = indicators.total() / 10;
    double least = INFINITY;
    for (const PlannedPatch& patch :
         plan_refinement(mesh, indicators, target, target, policy.weak.by_dimension[2])
             .value_or(std::vector<PlannedPatch>{}))
      least = std::min({least, patch.brick.width(0), patch.brick.width(1)});
    return least;
  };
  CHECK(narrowest({1, 1, 0}) < 0.2);
  CHECK(narrowest({0, 0, 1}) == 1);
}

TEST_CASE("a reference is refined further only where its higher degree falls short of the target") {
  FixedPatches problem(stepped_block);
  Mesh& mesh = problem.engine.mesh;
  for (MeshPatch& patch : mesh.patches) patch.degree = 8;
  const Indicators indicators = uniform_errors(mesh, 0.2, {1, 1, 1});
  const std::vector<PlannedPatch> plain = plan_reference(mesh, indicators, 3, false, indicators.total() / 3);
  REQUIRE(plain.size() == mesh.patches.size());
  for (const PlannedPatch& patch : plain) CHECK(patch.degree == 9);
  for (const PlannedPatch& patch : plan_reference(mesh, indicators, 3, false, indicators.total() / 300))
    CHECK((patch.degree > 9 || !patch.partition));
}

TEST_CASE("a reference that meets its target has the estimate that was planned") {
  for (const double pollution : {0.0, 1e-3}) {
    const Indicators answer{{{.local = 1e-3, .pollution = pollution}}};
    const double share = reference_target(answer, 6e-4) / answer.total();
    const Indicators reference{{{.local = share * 1e-3, .pollution = share * pollution}}};
    CHECK(safety_for(reference, answer.total()) * answer.total() ==
          doctest::Approx(6e-4).epsilon(0.02).scale(0));
  }
}
