#include "solve/mesh/trefftz/side.h"

#include "core/cut/quadric_zeros.h"
#include "linalg/small_decompositions.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {

PrincipalAxes::PrincipalAxes(const Surface& surface) {
  if (surface.quadric() == nullptr)
    throw Declined{"a test switches on a surface that is neither flat nor round"};
  const Quadric& quadric = *surface.quadric();
  const bool is_flat = quadric.matrix == std::array<Vector3, 3>{};
  Matrix matrix(3, 3);
  for (const int i : all_axes)
    for (const int j : all_axes)
      matrix(i, j) = is_flat ? quadric.slope[i] * quadric.slope[j] : quadric.matrix[i][j];
  const SingularValues parts = singular_value_decomposition(matrix);
  center = quadric.origin;
  for (const int k : all_axes) {
    std::copy_n(parts.right.row(k), 3, axes[k].begin());
    if (is_flat || parts.values[k] < policy.geometry_rounding * parts.values[0]) continue;
    bends[k] = parts.values[k] * dot(axes[k], Brick::vector_of({parts.left.row(k), 3}));
    center = center - dot(quadric.slope, axes[k]) / (2 * bends[k]) * axes[k];
    ++rank;
  }
  if (is_flat) center = center - quadric.level / dot(quadric.slope, quadric.slope) * quadric.slope;
  level = value_of(quadric, center);
  for (int k = 0; k < rank; ++k)
    if (rank == 1 || !(radius(k) > 0) ||
        length(gradient_of(quadric, center)) >
            policy.geometry_rounding * std::abs(bends[0]) * (radius(0) + length(center)))
      throw Declined{"a test switches on a surface that is neither flat nor round"};
}

}  // namespace jetspan::detail::trefftz
