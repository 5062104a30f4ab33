#pragma once

#include <memory>
#include <vector>

#include "bench/training_step.h"
#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

struct Sizes {
  Architecture narrow{.inputs = 2, .widths = {20, 20, 20, 20, 20}};
  Architecture wide{.inputs = 2, .widths = {100, 100, 100, 100, 600}, .activation = Activation::sin};
  Index few_points = 2'000, many_points = 10'000, system_rows = 33'000;
  int halvings = 5;  ///< Of a square, along each axis, into patches.
  int side = 17;     ///< Of a cube, in weak patches.
  double tolerance = 1e-10;
  int rounds = 20;
};

inline std::vector<double> random_values(Index count) {
  Random random(2);
  std::vector<double> values(count);
  for (double& value : values) value = random.uniform(-0.2, 0.2);
  return values;
}

struct Verdict {
  bool is_right = true, is_fast = true;
};

/// Prints the time of each kernel and library call. It is right if every kernel was launched.
Verdict time_kernels(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes);

/// Prints assembly and least squares against their library calls alone.
Verdict time_least_squares(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes);

/// Prints a linear solve of `auto` on the GPU against the same on all threads of the CPU.
Verdict time_patches(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes);
/// The same for a solid on weak patches.
Verdict time_solid(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes);

}  // namespace jetspan::detail::gpu
