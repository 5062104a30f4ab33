#include "core/cut/quadric_zeros.h"
#include "core/cut/surface.h"

namespace jetspan::detail {
namespace {

class QuadricSurface final : public Surface {
 public:
  QuadricSurface(const Quadric& quadric, const Brick& box) : q_(quadric) {
    bounds = core = box;
    double bend = 0;
    for (const int axis : all_axes) {
      if (q_.slope[axis] != 0 || q_.matrix[axis] != Vector3{}) axes |= 1U << axis;
      bend = std::max(bend, std::abs(q_.matrix[axis][axis]));
      if (!is_separate(axis) || q_.matrix[axis][axis] == 0) continue;
      // Completing the square moves the origin to the centre, where the terms cancel least.
      const double shift = -q_.slope[axis] / (2 * q_.matrix[axis][axis]);
      q_.level += 0.5 * shift * q_.slope[axis];
      q_.slope[axis] = 0;
      core.lo[axis] = core.hi[axis] = q_.origin[axis] += shift;
    }
    const double steepness = std::sqrt(dot(q_.slope, q_.slope));
    const double reach = bend > 0 ? std::sqrt(std::abs(q_.level) / bend) : std::abs(q_.level) / steepness;
    if (bend > 0 && steepness == 0 && std::ranges::all_of(all_axes, [&](int a) { return is_separate(a); }))
      radius = reach;
    rounding = geometric_rounding * (reach + std::sqrt(dot(q_.origin, q_.origin)));
  }

  bool may_cross(const Brick& brick) const override {
    if ((axes & brick.free_axes()) == 0) return false;
    const Vector3 center = brick.center(), slope = gradient(center);
    Interval range{value(center), value(center)};
    double steepest = 0;
    for (const int i : all_axes) {
      const double half = brick.width(i) / 2, bend = q_.matrix[i][i];
      const auto change = [&](double step) { return step * (slope[i] + bend * step); };
      const double turn = bend == 0 ? 0 : std::clamp(-slope[i] / (2 * bend), -half, half);
      const auto [least, most] = std::minmax({change(-half), change(half), change(turn)});
      double mixed = 0;
      for (const int j : all_axes)
        mixed += j == i ? 0 : std::abs(q_.matrix[i][j]) * half * brick.width(j) / 2;
      range = {range.lo + least - mixed, range.hi + most + mixed};
      steepest += std::abs(slope[i]) + 2 * std::abs(bend) * half;
    }
    const double noise = rounding * steepest / 8;
    return range.lo < -noise && range.hi > noise;
  }

  void add_crossings(const Vector3& point, int axis, Interval range,
                     std::vector<double>& places) const override {
    const auto add = [&](double step) {
      const double place = q_.origin[axis] + step;
      if (range.lo <= place && place <= range.hi) places.push_back(place);
    };
    const Vector3 foot = moved(point, axis, q_.origin[axis]);
    const double a = q_.matrix[axis][axis], b = gradient(foot)[axis], c = value(foot);
    if (a == 0) {
      if (b != 0) add(-c / b);
      return;
    }
    // A line that touches the surface to rounding does not cross it.
    const double discriminant = b * b - 4 * a * c;
    if (discriminant <= geometric_rounding * b * b + 4 * rounding * std::sqrt(std::abs(a * a * a * q_.level)))
      return;
    const double half = -0.5 * (b + std::copysign(std::sqrt(discriminant), b));
    add(half / a);
    add(c / half);
  }

  bool is_above(const Vector3& point) const override { return value(point) > 0; }
  Vector3 normal(const Vector3& point) const override { return normalized(gradient(point)); }

  std::optional<Plane> knot(const Brick& brick) const override {
    bool is_graph = false;
    std::optional<int> widest;
    for (const int axis : all_axes) {
      if (brick.flat(axis) || (axes >> axis & 1U) == 0) continue;
      if (const Plane middle{axis, q_.origin[axis]};
          is_separate(axis) && q_.matrix[axis][axis] != 0 && brick.is_divided_by(middle, margin(brick, axis)))
        return middle;
      is_graph = is_graph || is_monotone(brick, axis);
      if (!widest || brick.width(axis) > brick.width(*widest)) widest = axis;
    }
    if (is_graph || !widest) return std::nullopt;
    return Plane{*widest, brick.center()[*widest]};
  }

  bool is_monotone(const Brick& brick) const override {
    return std::ranges::all_of(all_axes,
                               [&](int axis) { return brick.flat(axis) || is_monotone(brick, axis); });
  }

  const Quadric* quadric() const override { return &q_; }

 private:
  double margin(const Brick& brick, int axis) const { return std::max(rounding, brick.rounding(axis)); }

  bool is_separate(int axis) const {
    return q_.matrix[axis][(axis + 1) % 3] == 0 && q_.matrix[axis][(axis + 2) % 3] == 0;
  }

  bool is_monotone(const Brick& brick, int axis) const {
    double spread = 0;
    for (const int j : all_axes)
      spread += std::abs(q_.matrix[axis][j]) * std::max(0.0, brick.width(j) - 4 * margin(brick, j));
    return std::abs(gradient(brick.center())[axis]) >= spread;
  }

  double value(const Vector3& point) const { return value_of(q_, point); }
  Vector3 gradient(const Vector3& point) const { return gradient_of(q_, point); }

  Quadric q_;
};

}  // namespace

std::unique_ptr<Surface> quadric_surface(const Quadric& quadric, const Brick& bounds) {
  return std::make_unique<QuadricSurface>(quadric, bounds);
}

}  // namespace jetspan::detail
