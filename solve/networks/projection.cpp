#include "solve/networks/projection.h"

#include <cmath>

#include "linalg/reflectors.h"

namespace jetspan::detail::networks {

bool Projected::project(std::span<double> x) {
  // Undamped, nearly dependent units would get huge weights, after which every step must be tiny.
  const double ridge = std::sqrt(damping_ / trace_);
  std::vector<double> row_scales(residual_count());
  const Matrix triangle = workspace_.factor_output_layer(x, ridge, row_scales);
  const Index count = triangle.cols() - 1;
  std::vector<double> step(count);
  for (Index i = 0; i < count; ++i) step[i] = triangle(i, count);
  back_substitute(triangle.view().block(0, 0, count, count), step.data());
  for (Index i = 0; i < count; ++i) x[layout_.output_offset() + i] += step[i];
  return true;
}

}  // namespace jetspan::detail::networks
