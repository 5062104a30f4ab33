// Each kernel of the CUDA back end, assembly and least squares against the bare library calls, and patches
// against the CPU. With --emulate it runs small sizes on the host, which checks the benchmark and measures
// nothing.

#include <fmt/format.h>

#include <string_view>

#include "bench/gpu/benchmarks.h"
#include "cuda/card/card_runtime.h"
#include "cuda/emulator/emulator.h"

int main(int count, char** arguments) try {
  using namespace jetspan::detail::gpu;
  const std::string_view what = count > 1 ? arguments[1] : "";
  if (count != 2 ||
      (what != "kernels" && what != "least-squares" && what != "patches" && what != "--emulate")) {
    fmt::print(stderr, "usage: bench_gpu kernels | least-squares | patches | --emulate\n");
    return 2;
  }
  if (what == "kernels") return time_kernels(make_card_runtime(), {}) ? 0 : 1;
  if (what == "least-squares") return time_least_squares(make_card_runtime(), {}) ? 0 : 1;
  if (what == "patches") {
    const PatchVerdict verdict = time_patches(make_card_runtime(), {});
    return verdict.agrees && verdict.fast ? 0 : 1;
  }

  fmt::print("These times are the emulator's, and say nothing about a GPU.\n");
  Sizes sizes{
      .few_points = 40, .many_points = 70, .system_rows = 90, .halvings = 1, .tolerance = 1e-4, .rounds = 1};
  sizes.narrow.widths = {5, 5};
  sizes.wide.widths = {9, 200};
  time_least_squares(make_emulator(), sizes);
  const bool agrees = time_patches(make_emulator(), sizes).agrees;
  return time_kernels(make_emulator(), sizes) && agrees ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
