#pragma once

#include "core/cut/surface.h"

namespace jetspan::detail {

/// The zeros within one brick of a smooth function that is known only by its values, as a solution is. They
/// are those of its interpolant, a tensor product of Chebyshev series.
class Interpolant final : public Surface {
 public:
  /// Where the function's values are needed.
  static Points nodes(const Brick& brick, int dimension);
  Interpolant(const Brick& brick, int dimension, std::span<const double> values);

  /// False only if the function keeps one sign.
  bool may_vanish() const;
  /// The share of the brick that may lie between these zeros and the function's. It is 1 unless they are a
  /// graph over a face, and only then may this cut the brick.
  double misplaced_share() const;
  /// The axis along which the function changes most.
  int busiest_axis() const;
  /// How far it may be from the function.
  double error() const { return error_; }
  double value(const Vector3& point) const { return series_.at(local(point)); }
  /// A local minimum of `sign` times the function, among the points of the brick that are `allowed`.
  Vector3 descend(Vector3 start, double sign, const std::function<bool(const Vector3&)>& allowed) const;
  /// The operations that its crossings have taken so far. So it belongs to one thread.
  double work() const { return work_; }

  bool may_cross(const Brick& brick) const override { return (axes & brick.free_axes()) != 0; }
  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override;
  bool is_above(const Vector3& point) const override { return value(point) > 0; }
  Vector3 normal(const Vector3& point) const override;
  std::optional<Plane> knot(const Brick& /*brick*/) const override { return std::nullopt; }
  bool is_monotone(const Brick& brick) const override;

 private:
  static constexpr int max_terms = 24;
  using Terms = std::array<double, max_terms>;

  /// The sum of  c_ijk T_i(z_0) T_j(z_1) T_k(z_2)  on [-1, 1]^3.
  struct Series {
    std::array<int, 3> counts{1, 1, 1};
    std::vector<double> terms;  ///< The last index runs fastest.

    int stride(int axis) const { return axis == 2 ? 1 : axis == 1 ? counts[2] : counts[1] * counts[2]; }
    int index(std::size_t place, int axis) const {
      return static_cast<int>(place) / stride(axis) % counts[axis];
    }
    /// The series in one coordinate, where the others are as in `z`.
    Terms along(int axis, const Vector3& z) const;
    double at(const Vector3& z) const;
    /// The least size that it can have. Not positive if it may vanish.
    double floor() const;
    /// The sum of the sizes of the terms with this index along an axis.
    double layer(int axis, int index) const;
    void transform(int axis);
    Series truncated(int axis, int count) const;
    Series derivative(int axis) const;
  };

  Vector3 local(const Vector3& point) const;

  Series series_;
  std::array<Series, 3> slopes_;
  Vector3 least_slopes_{};
  double error_ = 0;
  mutable double work_ = 0;
};

}  // namespace jetspan::detail
