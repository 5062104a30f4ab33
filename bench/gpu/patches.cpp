#include "bench/gpu/benchmarks.h"
#include "bench/gpu/plane.h"
#include "bench/timing.h"
#include "core/parallel.h"
#include "cuda/gpu_device.h"
#include "device/cpu/cpu_device.h"

namespace jetspan::detail::gpu {
namespace {

void keep_best(Plane::Cost& best, const Plane::Cost& cost) {
  best = {std::min(best.solver, cost.solver), std::min(best.whole, cost.whole), cost.flops};
}

void print(std::string_view where, const Plane::Cost& cost) {
  fmt::print("  {:<18}{:>9.1f} ms, {:>6.0f} GFLOP/s; with the host's share {:>9.1f} ms\n", where,
             1e3 * cost.solver, 1e-9 * cost.flops / cost.solver, 1e3 * cost.whole);
}

}  // namespace

Verdict time_patches(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes) {
  const int threads = thread_count(0);
  const std::unique_ptr<Device> cpu = make_cpu_device(threads), gpu = make_gpu_device(runtime, threads);
  Plane on_cpu(*cpu, sizes.halvings, sizes.tolerance), on_gpu(*gpu, sizes.halvings, sizes.tolerance);

  // The least of several rounds, so the first, which allocates and loads kernels, does not count.
  Plane::Cost cpu_cost{HUGE_VAL, HUGE_VAL}, gpu_cost = cpu_cost;
  for (int round = 0; round < std::min(sizes.rounds, 4); ++round) {
    keep_best(cpu_cost, on_cpu.solve());
    keep_best(gpu_cost, on_gpu.solve());
  }
  fmt::print("{} patches: assembly, factorisation and substitutions\n", on_gpu.patches());
  print(fmt::format("CPU, {} threads", threads), cpu_cost);
  print("GPU", gpu_cost);
  fmt::print("CPU / GPU, with the host's share: {:.3g}\n", cpu_cost.whole / gpu_cost.whole);
  return {.is_right =
              bench::report_at_most("difference of the solutions", on_cpu.distance(on_gpu), sizes.tolerance),
          .is_fast = bench::report_at_least("CPU / GPU", cpu_cost.solver / gpu_cost.solver, 5)};
}

}  // namespace jetspan::detail::gpu
