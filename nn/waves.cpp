#include "nn/waves.h"

#include <algorithm>

#include "linalg/product.h"
#include "linalg/vector_math.h"

namespace jetspan::detail {
namespace {

/// Slots x functions: the weights with which the undifferentiated functions add up to each slot.
Matrix differentiated_weights(const Waves& waves, const InputMap& map, ConstMatrixView weights,
                              std::span<const Slot> slots) {
  const Index pairs = waves.vectors().cols();
  Matrix result(std::ssize(slots), 2 * pairs);
  for (Index s = 0; s < result.rows(); ++s) {
    const std::vector<double> m = waves.multipliers(map, slots[s].derivative);
    const double* sines = weights.row(slots[s].unknown);
    const double* cosines = sines + pairs;
    const bool odd = slots[s].derivative.order() % 2 == 1;
    for (Index j = 0; j < pairs; ++j) {
      result(s, j) = m[j] * (odd ? -cosines[j] : sines[j]);
      result(s, pairs + j) = m[j] * (odd ? sines[j] : cosines[j]);
    }
  }
  return result;
}

}  // namespace

void Waves::values_at(const double* point, double* values) const {
  const Index pairs = vectors_.cols();
  std::fill_n(values, pairs, 0.0);
  for (Index axis = 0; axis < vectors_.rows(); ++axis) {
    const double z = point[axis], *k = vectors_.row(axis);
    for (Index j = 0; j < pairs; ++j) values[j] += k[j] * z;
  }
  sin_cos(values, values, values + pairs, pairs);
}

std::vector<double> Waves::multipliers(const InputMap& map, MultiIndex derivative) const {
  std::vector<double> result(vectors_.cols(), derivative.order() % 4 < 2 ? 1.0 : -1.0);
  for (int axis = 0; axis < vectors_.rows(); ++axis)
    for (int n = 0; n < derivative[axis]; ++n)
      for (Index j = 0; j < vectors_.cols(); ++j) result[j] *= vectors_(axis, j) * map.scale[axis];
  return result;
}

Matrix Waves::evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                       std::span<const Slot> slots) const {
  const Matrix sums = differentiated_weights(*this, map, weights, slots);
  Matrix result(std::ssize(slots), points.size());
  // A tile of waves at a tile of points stays in the first-level cache.
  constexpr Index most_pairs = 48, most_points = 24;
  alignas(64) double sines[most_pairs * most_points], cosines[most_pairs * most_points];
  const Index pairs = vectors_.cols();
  Matrix mapped(points.dimension, most_points);
  for (Index first = 0; first < points.size(); first += most_points) {
    const Index count = std::min(most_points, points.size() - first);
    for (int axis = 0; axis < points.dimension; ++axis)
      for (Index i = 0; i < count; ++i)
        mapped(axis, i) = (points[first + i][axis] - map.center[axis]) * map.scale[axis];
    const MatrixView part = result.view().block(0, first, result.rows(), count);
    for (Index pair = 0; pair < pairs; pair += most_pairs) {
      const Index some = std::min(most_pairs, pairs - pair);
      multiply_tn(vectors_.view().block(0, pair, points.dimension, some),
                  mapped.view().block(0, 0, points.dimension, count), {sines, some, count, count});
      sin_cos(sines, sines, cosines, some * count);
      multiply(sums.view().block(0, pair, sums.rows(), some), {sines, some, count, count}, part, Update::add);
      multiply(sums.view().block(0, pairs + pair, sums.rows(), some), {cosines, some, count, count}, part,
               Update::add);
    }
  }
  return result;
}

}  // namespace jetspan::detail
