#include "core/cut/quadric_zeros.h"

namespace jetspan::detail {
namespace {

using Three = std::array<const Quadric*, 3>;
using Rows = std::array<Vector3, 3>;

/// Planes at a smaller angle than this are parallel.
constexpr double parallel_angle = 1e-12;
/// What is left after so many bricks, in a plane and in space, holds a multiple zero or a curve. Simple zeros
/// take a few dozen each, and a few hundred where surfaces meet at a small angle.
constexpr std::size_t max_flat_bricks = 400, max_solid_bricks = 5000;
/// So many of those that are left are followed to a zero, and may end at so many places along the axis.
constexpr std::size_t max_followed = 24, max_places = 6;
/// Newton's method gains a bit a step at a double zero, and finds it to this share of the brick.
constexpr int newton_steps = 40;
constexpr double multiple_accuracy = 1e-6;
/// A step of this share of the brick leaves only rounding at a simple zero.
constexpr double settled = 1e-9;

Vector3 values_of(const Three& quadrics, const Vector3& point) {
  return {value_of(*quadrics[0], point), value_of(*quadrics[1], point), value_of(*quadrics[2], point)};
}

Rows jacobian_of(const Three& quadrics, const Vector3& point) {
  return {gradient_of(*quadrics[0], point), gradient_of(*quadrics[1], point),
          gradient_of(*quadrics[2], point)};
}

/// Its entries are not finite if there is none.
Rows inverse_of(const Rows& a) {
  const Rows columns{cross(a[1], a[2]), cross(a[2], a[0]), cross(a[0], a[1])};
  const double scale = 1 / dot(a[0], columns[0]);
  Rows result;
  for (const int i : all_axes)
    result[i] = {scale * columns[0][i], scale * columns[1][i], scale * columns[2][i]};
  return result;
}

Vector3 sizes_of(const Vector3& a) { return {std::abs(a[0]), std::abs(a[1]), std::abs(a[2])}; }

/// The most that  d' matrix d  can be, if no component of d is larger than that of `half`.
double bend_within(const Rows& matrix, const Vector3& half) {
  return dot(half, times({sizes_of(matrix[0]), sizes_of(matrix[1]), sizes_of(matrix[2])}, half));
}

// Two planes meet in a line, on which the quadric is  a t^2 + b t + c.
void add_zeros_on_line(const Quadric& first, const Quadric& second, const Quadric& q, const Vector3& near,
                       double size, std::vector<CommonZero>& zeros) {
  const Vector3 along = cross(first.slope, second.slope);
  const double square = dot(along, along);
  if (!(square >
        parallel_angle * parallel_angle * dot(first.slope, first.slope) * dot(second.slope, second.slope)))
    return;
  Vector3 foot = near - value_of(first, near) / square * cross(second.slope, along);
  foot = foot - value_of(second, near) / square * cross(along, first.slope);
  const double a = dot(along, times(q.matrix, along)), b = dot(gradient_of(q, foot), along),
               c = value_of(q, foot);
  const double discriminant = b * b - 4 * a * c, reach = multiple_accuracy * size;
  if (std::abs(discriminant) * square < a * a * reach * reach)
    return zeros.push_back({foot - b / (2 * a) * along, reach});
  const double half = -0.5 * (b + std::copysign(std::sqrt(discriminant), b));
  for (const double t : {half / a, c / half})
    if (std::isfinite(t)) zeros.push_back({foot + t * along});
}

enum class Finding { none, at_most_one, unknown };

// With Y the inverse of the Jacobian at the centre, Y F(centre + d) = Y F(centre) + d + (a quadratic in d).
// If that is small, Newton's method contracts (Krawczyk's test).
Finding examine(const Three& quadrics, const Brick& brick) {
  const Vector3 center = brick.center(), values = values_of(quadrics, center);
  Vector3 half{};
  for (const int axis : all_axes) half[axis] = brick.width(axis) / 2 + brick.rounding(brick.widest_axis());
  const Rows jacobian = jacobian_of(quadrics, center);
  for (const int k : all_axes)
    if (std::abs(values[k]) > dot(sizes_of(jacobian[k]), half) + bend_within(quadrics[k]->matrix, half))
      return Finding::none;
  const Rows inverse = inverse_of(jacobian);
  bool contracts = true;
  for (const int i : all_axes) {
    if (brick.flat(i)) continue;
    Rows mixed{};
    for (const int k : all_axes)
      for (const int j : all_axes) mixed[j] = mixed[j] + inverse[i][k] * quadrics[k]->matrix[j];
    const double bend = bend_within(mixed, half);
    if (std::abs(dot(inverse[i], values)) > half[i] + bend) return Finding::none;
    contracts = contracts && bend <= half[i] / 4;
  }
  return contracts ? Finding::at_most_one : Finding::unknown;
}

// Newton's method. With `damping`, relative to the Jacobian, it is Levenberg's, which also closes in on a
// curve.
std::optional<Vector3> follow(const Three& quadrics, Vector3 point, double size, double damping) {
  for (int count = 0; count < newton_steps; ++count) {
    Vector3 values = values_of(quadrics, point);
    Rows jacobian = jacobian_of(quadrics, point);
    if (damping > 0) {
      Rows normal{};
      Vector3 right{};
      for (const int k : all_axes) {
        const double scale = dot(jacobian[k], jacobian[k]) +
                             std::pow(bend_within(quadrics[k]->matrix, {size, size, size}) / size, 2);
        if (scale == 0) continue;
        for (const int i : all_axes) normal[i] = normal[i] + jacobian[k][i] / scale * jacobian[k];
        right = right + values[k] / scale * jacobian[k];
      }
      for (const int i : all_axes) normal[i][i] += damping;
      jacobian = normal;
      values = right;
    }
    const Vector3 step = times(inverse_of(jacobian), values);
    point = point - step;
    if (damping == 0 && dot(step, step) <= settled * settled * size * size) return point;
  }
  for (const Quadric* q : quadrics) {
    const double reach = multiple_accuracy * size;
    if (!(std::abs(value_of(*q, point)) <=
          dot(sizes_of(gradient_of(*q, point)), {reach, reach, reach}) * multiple_accuracy +
              bend_within(q->matrix, {reach, reach, reach})))
      return std::nullopt;
  }
  return point;
}

void add_multiple_zeros(const Three& quadrics, std::span<const Brick> left, double size, int axis,
                        std::vector<CommonZero>& zeros) {
  constexpr double damping = 1e-12;  // Just above the rounding of the normal equations.
  std::vector<Vector3> found;
  for (std::size_t k = 0; k < left.size(); k += 1 + left.size() / max_followed) {
    const std::optional<Vector3> zero = follow(quadrics, left[k].center(), size, damping);
    const auto is_known = [&](const Vector3& known) {
      return std::abs(known[axis] - (*zero)[axis]) < 10 * multiple_accuracy * size;
    };
    if (zero && std::ranges::none_of(found, is_known)) found.push_back(*zero);
  }
  if (found.size() > max_places) return;
  for (const Vector3& zero : found) zeros.push_back({zero, 10 * multiple_accuracy * size});
}

}  // namespace

Quadric turning_of(const Quadric& f, const Quadric& g, int axis) {
  Quadric result{is_linear(f) ? g.origin : f.origin};
  const auto add_product = [&](double sign, const Quadric& a, const Quadric& b) {
    const double at_a = value_of(a, result.origin), at_b = value_of(b, result.origin);
    result.level += sign * at_a * at_b;
    result.slope = result.slope + sign * at_a * b.slope + sign * at_b * a.slope;
    for (const int i : all_axes)
      result.matrix[i] = result.matrix[i] + sign * a.slope[i] / 2 * b.slope + sign * b.slope[i] / 2 * a.slope;
  };
  const int next = (axis + 1) % 3, last = (axis + 2) % 3;
  add_product(1, derivative_of(f, next), derivative_of(g, last));
  add_product(-1, derivative_of(f, last), derivative_of(g, next));
  return result;
}

void add_common_zeros(Three quadrics, const Brick& brick, int axis, std::vector<CommonZero>& zeros) {
  const double size = brick.width(brick.widest_axis());
  for (const int k : all_axes)
    if (const Quadric& first = *quadrics[(k + 1) % 3], &second = *quadrics[(k + 2) % 3];
        is_linear(first) && is_linear(second))
      return add_zeros_on_line(first, second, *quadrics[k], brick.center(), size, zeros);

  const std::size_t known = zeros.size();
  std::vector<Brick> bricks{brick};
  const std::size_t max_bricks = brick.free_axes() == 7 ? max_solid_bricks : max_flat_bricks;
  std::size_t next = 0;
  for (; next < std::min(bricks.size(), max_bricks); ++next) {
    const Brick one = bricks[next];
    const Finding finding = examine(quadrics, one);
    const int widest = one.widest_axis();
    if (finding == Finding::unknown) {
      for (const Brick& half : one.halves({widest, one.center()[widest]})) bricks.push_back(half);
    } else if (finding == Finding::at_most_one) {
      const std::optional<Vector3> zero = follow(quadrics, one.center(), one.width(widest), 0);
      const auto is_same = [&](const CommonZero& other) {
        return Brick{other.point, other.point}.contains(*zero, multiple_accuracy * one.width(widest));
      };
      if (zero && std::ranges::none_of(std::span(zeros).subspan(known), is_same)) zeros.push_back({*zero});
    }
  }
  add_multiple_zeros(quadrics, std::span(bricks).subspan(next), size, axis, zeros);
}

}  // namespace jetspan::detail
