#include "core/cut/interpolant.h"

#include <numbers>
#include "core/geometry/root.h"

namespace jetspan::detail {
namespace {

using std::numbers::pi;

/// Nodes along each axis in one, two and three dimensions: about what a patch of the highest degree needs.
constexpr std::array node_counts{24, 20, 13};
/// Terms below this share of the largest value are rounding.
constexpr double noise_share = 2e-14;
/// Samples for each term, on a line that the zeros may cross more than once.
constexpr int samples_a_term = 3;
/// About so many steps find a root.
constexpr int root_steps = 10;

double angle_of(int node, int count) { return pi * (node + 0.5) / count; }

/// By Clenshaw's recurrence.
double chebyshev_sum(std::span<const double> terms, double z) {
  double last = 0, before = 0;
  for (std::size_t k = terms.size() - 1; k > 0; --k) {
    const double next = terms[k] + 2 * z * last - before;
    before = last;
    last = next;
  }
  return terms[0] + z * last - before;
}

}  // namespace

Interpolant::Terms Interpolant::Series::along(int axis, const Vector3& z) const {
  const int first = (axis + 1) % 3, second = (axis + 2) % 3;
  const auto polynomials = [&](int other) {
    Terms values{1, z[other]};
    for (int k = 2; k < counts[other]; ++k) values[k] = 2 * z[other] * values[k - 1] - values[k - 2];
    return values;
  };
  const Terms a = polynomials(first), b = polynomials(second);
  const Index step = stride(axis), first_step = stride(first), second_step = stride(second);
  Terms line{};
  for (int i = 0; i < counts[first]; ++i)
    for (int j = 0; j < counts[second]; ++j) {
      const double factor = a[i] * b[j], *from = &terms[i * first_step + j * second_step];
      for (int k = 0; k < counts[axis]; ++k) line[k] += factor * from[k * step];
    }
  return line;
}

double Interpolant::Series::at(const Vector3& z) const {
  const Terms line = along(2, z);
  return chebyshev_sum(std::span(line).first(counts[2]), z[2]);
}

double Interpolant::Series::floor() const {
  double size = 2 * std::abs(terms[0]);
  for (const double term : terms) size -= std::abs(term);
  return size;
}

double Interpolant::Series::layer(int axis, int wanted) const {
  double size = 0;
  for (std::size_t k = 0; k < terms.size(); ++k) size += index(k, axis) == wanted ? std::abs(terms[k]) : 0;
  return size;
}

// From values at the nodes to terms: c_j = (2 / n) sum_i f_i cos(j angle_i), and half of that for j = 0.
void Interpolant::Series::transform(int axis) {
  const int count = counts[axis];
  const Index step = stride(axis);
  std::array<Terms, max_terms> weights{};
  for (int j = 0; j < count; ++j)
    for (int i = 0; i < count; ++i)
      weights[j][i] = (j == 0 ? 1.0 : 2.0) / count * std::cos(j * angle_of(i, count));
  std::vector<double> result(terms.size());
  for (Index k = 0; k < std::ssize(terms); ++k) {
    const int j = index(k, axis);
    for (int i = 0; i < count; ++i) result[k] += weights[j][i] * terms[k + (i - j) * step];
  }
  terms = std::move(result);
}

Interpolant::Series Interpolant::Series::truncated(int axis, int count) const {
  Series result{counts};
  result.counts[axis] = count;
  for (std::size_t k = 0; k < terms.size(); ++k)
    if (index(k, axis) < count) result.terms.push_back(terms[k]);
  return result;
}

// T_j' = 2j (T_{j-1} + T_{j-3} + ...), with half of T_0.
Interpolant::Series Interpolant::Series::derivative(int axis) const {
  Series result{counts, std::vector<double>(terms.size())};
  const Index step = stride(axis);
  for (Index k = 0; k < std::ssize(terms); ++k)
    for (int j = index(k, axis), i = j - 1; i >= 0; i -= 2)
      result.terms[k + (i - j) * step] += (i == 0 ? 1 : 2) * j * terms[k];
  return result;
}

Points Interpolant::nodes(const Brick& brick, int dimension) {
  Series grid;
  std::fill_n(grid.counts.begin(), dimension, node_counts[dimension - 1]);
  Points points{dimension};
  for (int k = 0; k < grid.counts[0] * grid.stride(0); ++k)
    for (int axis = 0; axis < dimension; ++axis)
      points.coordinates.push_back(brick.center()[axis] +
                                   brick.width(axis) / 2 *
                                       std::cos(angle_of(grid.index(k, axis), grid.counts[axis])));
  return points;
}

Interpolant::Interpolant(const Brick& brick, int dimension, std::span<const double> values) {
  bounds = core = brick;
  rounding = std::max({brick.rounding(0), brick.rounding(1), brick.rounding(2)});
  std::fill_n(series_.counts.begin(), dimension, node_counts[dimension - 1]);
  series_.terms.assign(values.begin(), values.end());
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  for (int axis = 0; axis < dimension; ++axis) series_.transform(axis);
  for (int axis = 0; axis < dimension; ++axis) {
    int count = series_.counts[axis];
    // Two terms, since a symmetric function lacks every other.
    const double tail = series_.layer(axis, count - 1) + series_.layer(axis, count - 2);
    error_ += tail;
    while (count > 1 && series_.layer(axis, count - 1) <= noise_share * largest) --count;
    series_ = series_.truncated(axis, count);
    if (count > 1) axes |= 1U << axis;
  }
  for (const int axis : all_axes) {
    slopes_[axis] = series_.derivative(axis);
    least_slopes_[axis] = slopes_[axis].floor();
  }
}

bool Interpolant::may_vanish() const { return axes != 0 ? !(series_.floor() > error_) : std::isnan(error_); }

double Interpolant::misplaced_share() const {
  const double slope = std::ranges::max(least_slopes_);
  return slope > error_ ? error_ / slope : 1;
}

int Interpolant::busiest_axis() const {
  return std::ranges::max(all_axes, {}, [&](int axis) {
    double change = 0;
    for (int j = 1; j < series_.counts[axis]; ++j) change += j * series_.layer(axis, j);
    return change;
  });
}

// Compass search, with diagonal steps too, which slide along a slanted boundary.
Vector3 Interpolant::descend(Vector3 start, double sign,
                             const std::function<bool(const Vector3&)>& allowed) const {
  constexpr int directions = 27, most_steps = 60;
  constexpr double first_step = 0.1, last_step = 1e-6;
  double least = sign * value(start), step = first_step;
  for (int count = 0; count < most_steps && step > last_step; ++count) {
    const Vector3 from = start;
    for (int direction = 0; direction < directions; ++direction) {
      Vector3 point = from;
      bool is_new = true;
      for (int axis = 0, digits = direction; axis < 3; ++axis, digits /= 3) {
        point[axis] = std::clamp(from[axis] + (digits % 3 - 1) * step * bounds.width(axis), bounds.lo[axis],
                                 bounds.hi[axis]);
        is_new = is_new && (digits % 3 == 1 || point[axis] != from[axis]);
      }
      if (const double there = is_new ? sign * value(point) : least; there < least && allowed(point)) {
        least = there;
        start = point;
      }
    }
    if (start == from) step /= 4;
  }
  return start;
}

Vector3 Interpolant::local(const Vector3& point) const {
  Vector3 z{};
  for (const int axis : all_axes)
    if (!bounds.flat(axis)) z[axis] = 2 * (point[axis] - bounds.center()[axis]) / bounds.width(axis);
  return z;
}

void Interpolant::add_crossings(const Vector3& point, int axis, Interval range,
                                std::vector<double>& places) const {
  if ((axes >> axis & 1U) == 0) return;
  const Terms line = series_.along(axis, local(point));
  const std::span terms = std::span(line).first(series_.counts[axis]);
  const int samples = least_slopes_[axis] > 0 ? 1 : samples_a_term * series_.counts[axis];
  const double lo = local(moved(point, axis, range.lo))[axis], hi = local(moved(point, axis, range.hi))[axis];
  work_ += static_cast<double>(series_.terms.size()) + (samples + root_steps) * series_.counts[axis] * 4.0;
  double left = lo, at_left = chebyshev_sum(terms, lo);
  for (int k = 1; k <= samples; ++k) {
    const double right = std::lerp(lo, hi, static_cast<double>(k) / samples);
    const double at_right = chebyshev_sum(terms, right);
    if ((at_left > 0) != (at_right > 0))
      places.push_back(bounds.center()[axis] +
                       bounds.width(axis) / 2 *
                           root_between([&](double z) { return chebyshev_sum(terms, z); }, left, at_left,
                                        right, at_right, geometric_rounding / 8));
    left = right;
    at_left = at_right;
  }
}

Vector3 Interpolant::normal(const Vector3& point) const {
  Vector3 slope{};
  for (const int axis : all_axes)
    if ((axes >> axis & 1U) != 0) slope[axis] = slopes_[axis].at(local(point)) / bounds.width(axis);
  return normalized(slope);
}

bool Interpolant::is_monotone(const Brick& brick) const {
  return std::ranges::all_of(all_axes, [&](int axis) {
    return ((axes & brick.free_axes()) >> axis & 1U) == 0 || least_slopes_[axis] > 0;
  });
}

}  // namespace jetspan::detail
