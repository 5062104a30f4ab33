#include "linalg/normal_equations.h"

#include "core/random.h"
#include "linalg/dense_factors.h"
#include "linalg/norm.h"

namespace jetspan::detail {

std::optional<Matrix> triangle_by_normal_equations(ConstMatrixView columns, double least) {
  const Index count = columns.rows;
  Matrix triangle(count, count);
  constexpr Index panel = 48;
  for (Index first = 0; first < count; first += panel) {  // Only the upper triangle is wanted.
    const Index width = std::min(panel, count - first);
    multiply(columns.block(0, 0, first + width, columns.cols),
             transposed(columns.block(first, 0, width, columns.cols)),
             triangle.view().block(0, first, first + width, width));
  }
  std::vector<double> norms(count), probe(count);
  for (Index j = 0; j < count; ++j) norms[j] = std::sqrt(triangle(j, j));
  if (!factorise_cholesky(triangle)) return std::nullopt;
  for (Index i = 0; i < count; ++i) std::fill_n(triangle.row(i), i, 0.0);

  // Inverse iteration. A random vector soon leans to the least singular one.
  Random random(1);
  for (double& entry : probe) entry = random.uniform(-1, 1);
  for (int step = 0; step < 2; ++step) {
    const double size = norm(probe);
    for (Index j = 0; j < count; ++j) probe[j] *= norms[j] / size;
    solve_transposed(triangle, column_of(probe));
    solve_upper(triangle, probe.data());
    for (Index j = 0; j < count; ++j) probe[j] *= norms[j];
  }
  return norm(probe) * least * least < 1 ? std::optional(std::move(triangle)) : std::nullopt;
}

}  // namespace jetspan::detail
