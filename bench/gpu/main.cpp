// Each kernel of the CUDA back end, assembly and least squares against the bare library calls, and patches
// against the CPU. With --emulate it runs small sizes on the host, which checks the benchmark and measures
// nothing. It exits with 1 for a wrong answer, and with 3 for a missed target.

#include <fmt/format.h>

#include <map>
#include <string_view>

#include "bench/gpu/benchmarks.h"
#include "cuda/card/card_runtime.h"
#include "cuda/emulator/emulator.h"

int main(int count, char** arguments) try {
  using namespace jetspan::detail::gpu;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A run that is stopped still shows how far it came.
  const std::map<std::string_view, decltype(&time_kernels)> benchmarks{{"kernels", time_kernels},
                                                                       {"least-squares", time_least_squares},
                                                                       {"patches", time_patches},
                                                                       {"solid", time_solid}};
  const std::string_view what = count == 2 ? arguments[1] : "";
  if (benchmarks.contains(what)) {
    const Verdict verdict = benchmarks.at(what)(make_card_runtime(), {});
    return !verdict.is_right ? 1 : verdict.is_fast ? 0 : 3;
  }
  if (what != "--emulate") {
    fmt::print(stderr, "usage: bench_gpu kernels | least-squares | patches | solid | --emulate\n");
    return 2;
  }

  fmt::print("These times are the emulator's, and say nothing about a GPU.\n");
  Sizes sizes{.few_points = 40,
              .many_points = 70,
              .system_rows = 90,
              .halvings = 1,
              .side = 2,
              .tolerance = 1e-4,
              .rounds = 1};
  sizes.narrow.widths = {5, 5};
  sizes.wide.widths = {9, 200};
  bool is_right = true;
  for (const auto& [name, benchmark] : benchmarks) is_right &= benchmark(make_emulator(), sizes).is_right;
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
