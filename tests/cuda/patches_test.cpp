#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/interruption.h"
#include "cuda/front_layout.h"
#include "device/cpu/cpu_device.h"
#include "jetspan/errors.h"
#include "tests/cuda/fixture.h"
#include "tests/cuda/random_systems.h"

namespace jetspan::detail::gpu {
namespace {

/// The runtime under test, with a chosen number of multiprocessors and a cap on memory.
class Counter final : public ForwardingRuntime {
 public:
  explicit Counter(bool backwards) : ForwardingRuntime(runtime_under_test(backwards)) {}

  Limits limits() const override {
    Limits result = ForwardingRuntime::limits();
    result.multiprocessors = multiprocessors;
    return result;
  }
  void* allocate(std::size_t bytes) override {
    std::size_t held = bytes;
    for (const auto& [start, size] : live) held += size;
    if (held > capacity) throw OutOfMemory("the GPU has too little free memory");
    ++allocations;
    return live.emplace(ForwardingRuntime::allocate(bytes), bytes).first->first;
  }
  void release(void* memory) noexcept override {
    live.erase(memory);
    ForwardingRuntime::release(memory);
  }
  void copy_to_device(const void* from, void* to, std::size_t bytes) override {
    ++transfers;
    ForwardingRuntime::copy_to_device(from, to, bytes);
  }
  void gather_to_device(std::span<const std::span<const double>> pieces, double* to, int threads) override {
    ++transfers;
    ForwardingRuntime::gather_to_device(pieces, to, threads);
  }
  void copy_to_host(const void* from, void* to, std::size_t bytes) override {
    ++transfers;
    ForwardingRuntime::copy_to_host(from, to, bytes);
  }
  void launch(const Kernel& kernel) override {
    ++launches;
    most_blocks[name_of(kernel)] =
        std::max(most_blocks[name_of(kernel)],
                 std::visit([](const auto& body) { return body.grid().blocks; }, kernel));
    if (!idle) ForwardingRuntime::launch(kernel);
  }

  int multiprocessors = 1, allocations = 0, transfers = 0, launches = 0;
  bool idle = false;  ///< Kernels are counted, and not run.
  std::map<std::string, Index> most_blocks;
  std::size_t capacity = SIZE_MAX;
  std::map<void*, std::size_t> live;
};

struct Gpu {
  explicit Gpu(bool backwards = false) : runtime(std::make_shared<Counter>(backwards)) {}

  std::shared_ptr<Counter> runtime;
  std::unique_ptr<Device> device = make_gpu_device(runtime, 2);
  std::unique_ptr<PatchSolver> solver = device->open_patch_solver();
};

double inner(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<std::size_t> lengths(const std::vector<std::vector<double>>& parts) {
  std::vector<std::size_t> result;
  for (const std::vector<double>& part : parts) result.push_back(part.size());
  return result;
}

/// The CPU's leftovers are in another basis, so only their inner products can agree.
void check_against_cpu(const PatchSystem& system) {
  const Gpu gpu, backwards(true);
  const std::unique_ptr<Device> cpu = make_cpu_device(1);
  const std::unique_ptr<PatchSolver> cpu_solver = cpu->open_patch_solver();
  const auto tested = factorise(*gpu.solver, system), reference = factorise(*cpu_solver, system);
  const auto reversed = factorise(*backwards.solver, system);
  std::vector<std::vector<double>> found, expected;
  for (const int seed : {1, 2}) {
    const SharedSolution a = tested->solve(random_sides(system, seed));
    const SharedSolution b = reference->solve(random_sides(system, seed));
    REQUIRE(lengths(a.own) == lengths(b.own));
    REQUIRE(lengths(a.shared) == lengths(b.shared));
    CHECK(relative_gap(unknowns_of(a), unknowns_of(b)) < 1e-10);
    CHECK(unknowns_of(reversed->solve(random_sides(system, seed))) == unknowns_of(a));
    found.push_back(a.leftover);
    expected.push_back(b.leftover);
  }
  for (const auto& [i, j] : {std::pair(0, 0), {0, 1}, {1, 1}})
    CHECK(std::abs(inner(found[i], found[j]) - inner(expected[i], expected[j])) <
          1e-10 * inner(expected[i], expected[i]));
}

TEST_CASE("patches in every kernel agree with the CPU") { check_against_cpu(random_grid(3, 2, 11)); }

TEST_CASE("a deep tree of patches agrees with the CPU") { check_against_cpu(random_grid(7, 5, 3)); }

TEST_CASE("fronts of many panels and row blocks agree with the CPU") {
  SUBCASE("one patch") {
    check_against_cpu(random_system({{.pairs = 47, .unknowns = 3, .axes = 3, .own_points = 130}}, {}));
  }
  SUBCASE("merges") {
    check_against_cpu(random_system({{.coupled_points = 140, .groups = {1, 0}},
                                     {.pairs = 20, .unknowns = 2, .coupled_points = 90, .groups = {0, 2}},
                                     {.coupled_points = 60, .groups = {2, 1}}},
                                    {261, 30, 45}));
  }
}

TEST_CASE("patches at the edges of panels and row blocks agree with the CPU") {
  for (const int shared : {0, 1, 31, 32, 33}) {
    for (const int points : {1, 102, 103}) {  // 2, 128 and 129 rows.
      CAPTURE(shared);
      CAPTURE(points);
      check_against_cpu(random_system({{.pairs = 16, .own_points = points, .groups = {0}},
                                       {.pairs = 1, .axes = 1, .coupled_points = points, .groups = {0}}},
                                      {shared}, points));
    }
  }
}

TEST_CASE("patches with empty parts agree with the CPU") {
  SUBCASE("no own rows, no coupled rows, and no rows") {
    check_against_cpu(random_system({{.own_points = 0, .groups = {0}},
                                     {.coupled_points = 0, .groups = {0, 1}},
                                     {.own_points = 0, .coupled_points = 0, .groups = {1}}},
                                    {4, 3}));
  }
  SUBCASE("groups that are empty, or that no patch, one patch or all patches have") {
    check_against_cpu(
        random_system({{.groups = {4, 0, 2}}, {.groups = {0, 4}}, {.groups = {4, 3}}}, {0, 5, 3, 0, 2}));
  }
  SUBCASE("patches that share nothing") { check_against_cpu(random_system({{}, {.pairs = 5}, {}}, {})); }
  SUBCASE("one patch with shared columns") { check_against_cpu(random_system({{.groups = {1, 0}}}, {2, 3})); }
}

TEST_CASE("moment weights with several rows for each output are the sum of their effects") {
  for (const int moments : {2, 4, 9}) {
    CAPTURE(moments);
    PatchSystem together = random_system({{.unknowns = 2, .own_points = 50}}, {}), apart = together;
    Random random(3);
    for (std::size_t r = 0; r < together.patches[0].runs.size(); ++r) {
      PatchRows::Run& run = together.patches[0].runs[r];
      if (run.moment_weights.values().empty()) continue;
      run.moment_weights = Matrix(Index{run.outputs} * moments, run.points.rows());
      for (double& value : run.moment_weights.values()) value = random.uniform(-0.3, 0.3);
      // X + S'S X is the sum of X + s s'X over the rows s of S, less the copies of X that are too many.
      std::vector<PatchRows::Run>& runs = apart.patches[0].runs;
      for (int k = 0; k < moments; ++k) {
        PatchRows::Run single = runs[r];
        for (int output = 0; output < run.outputs; ++output)
          std::copy_n(run.moment_weights.row(output * moments + k), run.points.rows(),
                      single.moment_weights.row(output));
        runs.push_back(std::move(single));
      }
      runs[r].moment_weights = {};
      for (double& factor : runs[r].factors.values()) factor *= 1 - moments;
    }
    const Gpu gpu;
    CHECK(relative_gap(unknowns_of(factorise(*gpu.solver, together)->solve(random_sides(together, 1))),
                       unknowns_of(factorise(*gpu.solver, apart)->solve(random_sides(apart, 1)))) < 1e-10);
  }
}

TEST_CASE("an unknown with a zero pivot becomes zero") {
  PatchSystem system = random_system({{.own_points = 30, .coupled_points = 20, .groups = {0}},
                                      {.own_points = 30, .coupled_points = 20, .groups = {0}}},
                                     {5});
  Matrix vectors = system.patches[0].waves->vectors();
  vectors(0, 1) = vectors(1, 1) = 0;  // Its sine is zero everywhere.
  system.shared_ridge = 0;
  for (PatchRows& patch : system.patches) {
    patch.ridge = 0;
    patch.waves = std::make_shared<Waves>(vectors);
    patch.runs[0].terms[0].slot.derivative = {};
    std::erase_if(patch.entries, [](const PatchRows::Entry& entry) { return entry.column == 2; });
  }
  check_against_cpu(system);

  const Gpu gpu;
  const SharedSolution solution = factorise(*gpu.solver, system)->solve(random_sides(system, 1));
  CHECK(solution.own[1][1] == 0);
  CHECK(solution.shared[0][2] == 0);
  CHECK(solution.shared[0][1] != 0);
}

TEST_CASE("rows that are not finite give a solution that is not") {
  PatchSystem system = random_grid(2, 1, 3);
  system.patches[0].runs[0].factors(0, 0) = NAN;
  const Gpu gpu;
  CHECK(std::isnan(factorise(*gpu.solver, system)->solve(random_sides(system, 1)).own[1][0]));
}

TEST_CASE("patches give the same bits in any order of threads, and on any number of multiprocessors") {
  const PatchSystem system = random_grid(3, 3, 60);
  const Gpu forwards, backwards(true);
  backwards.runtime->multiprocessors = 132;
  const SharedSolution a = factorise(*forwards.solver, system)->solve(random_sides(system, 1));
  const SharedSolution b = factorise(*backwards.solver, system)->solve(random_sides(system, 1));
  CHECK(unknowns_of(a) == unknowns_of(b));
  CHECK(a.leftover == b.leftover);
}

TEST_CASE("launches and transfers do not grow with the patches of a level") {
  const auto count = [](int patches) {
    const Gpu gpu;
    const PatchSystem system = random_system(std::vector(patches, PatchShape{.groups = {0}}), {3});
    factorise(*gpu.solver, system)->solve(random_sides(system, 1));
    CHECK(gpu.runtime->transfers == 4);
    return gpu.runtime->launches;
  };
  const int a_level = count(4) - count(2);
  CHECK(a_level <= 5);
  CHECK(count(64) == count(2) + 5 * a_level);
}

TEST_CASE("one large patch is spread over the card, and polled as it goes") {
  const Gpu gpu;
  gpu.runtime->idle = true;
  gpu.runtime->multiprocessors = 132;
  const Options options;
  Monitor monitor(options);
  int polls = 0;
  gpu.solver->factorise(random_system({{.pairs = 1500, .own_points = 3000}}, {}), monitor, [&] { ++polls; });
  CHECK(gpu.runtime->most_blocks["FactorPanels"] >= 3000 / most_block_rows);
  CHECK(gpu.runtime->most_blocks["UpdateStrips"] >= 1000);
  CHECK(polls > 1);
}

TEST_CASE("factors outlive later ones, whose memory is reused") {
  const Gpu gpu;
  const PatchSystem first = random_grid(2, 2, 5), later = random_grid(3, 1, 4);
  const auto kept = factorise(*gpu.solver, first);
  const std::vector<double> before = unknowns_of(kept->solve(random_sides(first, 1)));
  const std::vector<double> once = unknowns_of(factorise(*gpu.solver, later)->solve(random_sides(later, 1)));
  const int allocations = gpu.runtime->allocations;
  for (int round = 0; round < 3; ++round)
    CHECK(unknowns_of(factorise(*gpu.solver, later)->solve(random_sides(later, 1))) == once);
  CHECK(gpu.runtime->allocations == allocations);
  CHECK(unknowns_of(kept->solve(random_sides(first, 1))) == before);
}

TEST_CASE("a plan that is kept changes no result, whatever differs from its system") {
  const PatchSystem first = random_grid(2, 2, 5);
  std::vector others(4, first);
  for (double& factor : others[0].patches[0].runs[0].factors.values()) factor *= 2;
  others[1].patches[1].ridge *= 2;
  others[2].shared_ridge *= 2;
  for (PatchRows& patch : others[3].patches)
    for (PatchRows::Run& run : patch.runs)
      for (PatchRows::Term& term : run.terms) term.slot.unknown = 0;
  const Gpu gpu;
  for (const PatchSystem& other : others) {
    const auto solved_by = [&](const Gpu& which) {
      return unknowns_of(factorise(*which.solver, other)->solve(random_sides(other, 1)));
    };
    factorise(*gpu.solver, first);
    CHECK(solved_by(gpu) == solved_by(Gpu()));
  }
}

TEST_CASE("factors that do not fit end the refinement, and ones that just fit are made") {
  const PatchSystem small = random_grid(2, 1, 3), large = random_grid(3, 3, 12);
  const Gpu roomy, gpu;
  const auto bytes = static_cast<std::size_t>(factorise(*roomy.solver, large)->bytes());
  for (const std::size_t capacity : {bytes - 1, bytes}) {  // The second leaves no room to work in.
    gpu.runtime->capacity = capacity;
    CHECK_THROWS_AS(factorise(*gpu.solver, large), Interrupted);
    CHECK_NOTHROW(factorise(*gpu.solver, small));
  }
  const Gpu tight;
  tight.runtime->capacity = bytes + bytes * 2 / 5;
  factorise(*tight.solver, small);
  CHECK_NOTHROW(factorise(*tight.solver, large));
}

TEST_CASE("a poll at any level ends the factorisation, and leaves the solver usable") {
  const PatchSystem system = random_grid(2, 2, 3);
  const Gpu gpu;
  const Options options;
  Monitor monitor(options);
  int polls = 0;
  const auto expected =
      unknowns_of(gpu.solver->factorise(system, monitor, [&] { ++polls; })->solve(random_sides(system, 1)));
  CHECK(polls == std::ssize(FrontLayout(system).levels));
  for (int last = 0; last < polls; ++last) {
    const auto poll = [left = last]() mutable {
      if (left-- == 0) throw std::range_error("stop");
    };
    CHECK_THROWS_AS(gpu.solver->factorise(system, monitor, poll), std::range_error);
  }
  CHECK(unknowns_of(factorise(*gpu.solver, system)->solve(random_sides(system, 1))) == expected);
  CHECK(gpu.runtime->allocations == 2);
}

TEST_CASE("the operations of patches and faces are counted and booked") {
  const PatchShape shape{.pairs = 4, .own_points = 3, .coupled_points = 2, .groups = {0}};  // 4 and 3 rows.
  const Gpu gpu;
  const Options options;
  Monitor monitor(options);
  const double flops = gpu.solver->factorise(random_system({shape, shape}, {5}), monitor, {})->flops();
  std::map<std::string, double> booked;
  for (const Phase& phase : monitor.profile()) booked[phase.name] = phase.flops;
  CHECK(booked["factorise patches"] == 2 * (2 * 4 * 8 * 8 + 2 * 3 * 13 * 13));
  CHECK(booked["factorise faces"] == 2 * 5 * 5 * 5);
  CHECK(flops == booked["factorise patches"] + booked["factorise faces"]);
}

}  // namespace
}  // namespace jetspan::detail::gpu
