#pragma once

#include "nn/basis.h"

namespace jetspan::detail {

/// One sine layer whose units come in pairs, sin(k.z) and cos(k.z), so that every derivative has a closed
/// form. The sines of all the wave vectors k come first, then the cosines.
class Waves final : public Basis {
 public:
  /// `vectors` is axes x pairs.
  explicit Waves(Matrix vectors) : vectors_(std::move(vectors)) {}

  const Matrix& vectors() const { return vectors_; }
  int size() const override { return static_cast<int>(2 * vectors_.cols()); }
  Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                  std::span<const Slot> slots) const override;

  /// Writes the `size()` values of the functions at one point, in their own coordinates.
  void values_at(const double* point, double* values) const;

  /// Differentiation is a product with i k. For each pair, this is the real number m for which the derivative
  /// of exp(i k.z) is m exp(i k.z) at an even order, and i m exp(i k.z) at an odd one.
  std::vector<double> multipliers(const InputMap& map, MultiIndex derivative) const;

 private:
  Matrix vectors_;
};

}  // namespace jetspan::detail
