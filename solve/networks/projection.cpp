#include "solve/networks/projection.h"

#include <cmath>

#include "linalg/reflectors.h"

namespace jetspan::detail::networks {

bool Projected::project(std::span<double> x) {
  // Undamped, nearly dependent units would get huge weights, after which every step must be tiny.
  const double ridge = std::sqrt(damping_ / trace_);
  std::vector<double> row_scales(residual_count());
  const std::vector<double> step =
      least_squares_solution(workspace_.factor_output_layer(x, ridge, row_scales));
  for (Index i = 0; i < std::ssize(step); ++i) x[layout_.output_offset() + i] += step[i];
  return true;
}

}  // namespace jetspan::detail::networks
