// The card's runtime, on mock libraries.

#include <doctest/doctest.h>

#include <cstdlib>

#include "cuda/card/card_runtime.h"
#include "cuda/gpu_accelerator.h"
#include "jetspan/errors.h"
#include "linalg/multifrontal.h"
#include "tests/cuda/fixture.h"
#include "tests/cuda/mock_cuda.h"
#include "tests/cuda/random_systems.h"
#include "tests/linalg/grid_system.h"

namespace jetspan::detail::gpu {
namespace {

/// As the number of the host's threads, it makes any work pay on the card.
constexpr int always = 0;

/// Uses every function of the runtime, and returns what they computed.
std::vector<double> use_everything(const Fixture& fixture, const std::shared_ptr<Runtime>& runtime) {
  Opened gpu = on_gpu(fixture, runtime);
  std::vector<double> result = gpu.gradient_and_loss(), residuals = gpu.residuals(), step(gpu.x.size());
  CHECK(runtime->seconds([&] { result = gpu.gradient_and_loss(); }) > 0);
  const double trace = gpu.least_squares.linearize(gpu.x);
  CHECK_FALSE(gpu.least_squares.factor(-2 * trace));
  CHECK(gpu.least_squares.factor(trace));
  gpu.least_squares.solve(residuals, step);
  const Matrix triangle = gpu.workspace->factor_output_layer(gpu.x, 1e-3, residuals);
  result.insert(result.end(), step.begin(), step.end());
  result.insert(result.end(), triangle.values().begin(), triangle.values().end());

  const PatchSystem system = random_grid(2, 1, 1);
  const std::unique_ptr<PatchSolver> solver = gpu.device->open_patch_solver();
  const std::vector<double> unknowns =
      unknowns_of(factorise(*solver, system)->solve(random_sides(system, 1)));
  result.insert(result.end(), unknowns.begin(), unknowns.end());

  const std::unique_ptr<Accelerator> accelerator = make_gpu_accelerator(*runtime);
  for (const GridSystem::Kind kind : {GridSystem::Kind::definite, GridSystem::Kind::general}) {
    const GridSystem grid(2, 2, kind);
    Multifrontal fronts(grid.groups, grid.sizes);
    REQUIRE(fronts.factorise(*accelerator, grid.pointers(), kind == GridSystem::Kind::definite, always));
    std::vector<double> x(grid.whole.rows(), 1);
    fronts.solve(x);
    result.insert(result.end(), x.begin(), x.end());
  }
  Matrix top(1, 1), rows(1, 1);
  top(0, 0) = rows(0, 0) = 1;
  Reflection kept;
  REQUIRE(accelerator->reflect(top, {}, rows, always, &kept));
  kept(top.row(0), rows.row(0));
  result.push_back(top(0, 0));
  return result;
}

TEST_CASE("the libraries are called with the arguments that the emulator gets") {
  for (const Fixture& fixture :
       {Fixture({.widths = {3, 4}}, {"xx"}, 50), Fixture({.widths = {200, 5}}, {"xx"}, 9)}) {
    const MockMachine machine;
    CHECK(use_everything(fixture, make_card_runtime()) == use_everything(fixture, make_emulator()));
    CHECK(machine.live.empty());
  }
}

TEST_CASE("whichever call fails, the failure is thrown and nothing leaks") {
  Fixture fixture({.widths = {2}}, {"x"}, 2);
  fixture.blocks.resize(1);
  const auto count_calls = [&] {
    const MockMachine machine;
    use_everything(fixture, make_card_runtime());
    return machine.calls;
  };
  const int calls = count_calls();
  CHECK(calls > 100);
  for (int call = 0; call < calls; ++call) {
    CAPTURE(call);
    MockMachine machine;
    machine.failing_call = call;
    CHECK_THROWS_AS(use_everything(fixture, make_card_runtime()), ResourceError);
    CHECK(machine.live.empty());
  }
}

TEST_CASE("a machine that cannot be used is refused with the cause") {
  MockMachine machine;
  const char* cause = "";
  SUBCASE("no driver") {
    machine.driver_version = 0;
    cause = "no NVIDIA driver";
    CHECK_FALSE(has_card());
  }
  SUBCASE("no card") {
    machine.cards = 0;
    cause = "shows no GPU";
    CHECK_FALSE(has_card());
  }
  SUBCASE("an old driver") {
    machine.driver_version = 11'080;
    cause = "too old: it supports CUDA 11.8";
  }
  SUBCASE("an old card") {
    machine.major = 7;
    cause = "compute capability 7.0";
  }
  SUBCASE("a full card") {
    machine.emulator = make_emulator({.memory_bytes = 0});
    cause = "too little free memory: 32 MiB more are needed, and 5 of its 64 MiB are free";
  }
  SUBCASE("emulated arithmetic") {
    setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "1", 1);
    cause = "not IEEE";
  }
  const auto use = [] { Buffer<std::byte>(*make_card_runtime()).reserve(Index{32} << 20); };
  CHECK_THROWS_WITH_AS(use(), doctest::Contains(cause), ResourceError);
  unsetenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
}

}  // namespace
}  // namespace jetspan::detail::gpu
