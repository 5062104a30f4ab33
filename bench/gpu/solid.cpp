#include "bench/even_solve.h"
#include "bench/gpu/benchmarks.h"
#include "core/parallel.h"
#include "cuda/gpu_accelerator.h"
#include "linalg/norm.h"
#include "linalg/product.h"

namespace jetspan::detail::gpu {
namespace {

void print(std::string_view where, const bench::EvenSolve& solve) {
  fmt::print("  {:<16}{:>7.0f} ms:", where, 1e3 * solve.seconds);
  for (const Phase& phase : solve.profile) fmt::print(" {} {:.0f};", phase.name, 1e3 * phase.seconds);
  fmt::print("\n");
}

}  // namespace

Verdict time_solid(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes) {
  const int threads = thread_count(0);
  const std::unique_ptr<Accelerator> card = make_gpu_accelerator(*runtime);
  Verdict verdict;
  // With drift the faces have more unknowns each, and their fronts need LU.
  for (const auto& cube : {std::pair("", sizes.side), std::pair(" + u_x", (2 * sizes.side + 2) / 3)}) {
    const char* const drift = cube.first;
    // The second of two rounds, because the first loads the libraries' kernels.
    const auto second = [&](Accelerator* accelerator) {
      if (accelerator != nullptr) bench::even_solve(3, cube.second, threads, accelerator, drift);
      return bench::even_solve(3, cube.second, threads, accelerator, drift);
    };
    const bench::EvenSolve on_cpu = second(nullptr);
    bench::EvenSolve on_gpu = second(card.get());
    fmt::print("laplace(u){}, {} face unknowns: from the mesh to the solution\n", drift, on_cpu.unknowns);
    print(fmt::format("CPU, {} threads", threads), on_cpu);
    print("GPU", on_gpu);
    add_multiple(-1, on_cpu.x.data(), std::ssize(on_cpu.x), on_gpu.x.data());
    verdict.is_right &= bench::report_at_most("difference of the solutions", norm(on_gpu.x) / norm(on_cpu.x),
                                              sizes.tolerance);
    const double ratio = on_cpu.seconds / on_gpu.seconds;
    if (cube.second == sizes.side)
      verdict.is_fast &= bench::report_at_least("CPU / GPU", ratio, 5);
    else
      fmt::print("CPU / GPU: {:.3g}\n", ratio);
  }
  return verdict;
}

}  // namespace jetspan::detail::gpu
