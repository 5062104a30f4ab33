#include "solve/basis/moving.h"

#include <algorithm>
#include <map>
#include <set>

#include "jetspan/errors.h"
#include "linalg/product.h"
#include "solve/basis/polynomials.h"

namespace jetspan::detail {
namespace {

constexpr int most_moving_degree = 100;

/// Taylor coefficients in time.
using Series = std::vector<double>;

Series times(const Series& a, const Series& b) {
  Series result(a.size());
  for (std::size_t i = 0; i < a.size(); ++i)
    for (std::size_t j = 0; j <= i; ++j) result[i] += a[j] * b[i - j];
  return result;
}

Series reciprocal(const Series& a) {
  Series result(a.size());
  result[0] = 1 / a[0];
  for (std::size_t i = 1; i < a.size(); ++i)
    for (std::size_t j = 0; j < i; ++j) result[i] -= result[j] * a[i - j] / a[0];
  return result;
}

Series series_of(const weak::Path& path, double elapsed, int order) {
  Series result{path.place_at(elapsed), path.speed_at(elapsed), path.acceleration / 2};
  result.resize(order + 1);
  return result;
}

double factorial_of(int n) { return std::tgamma(n + 1); }

}  // namespace

MovingPolynomials::MovingPolynomials(weak::Motion motion, std::vector<int> degrees, int time_axis,
                                     int time_degree)
    : motion_(std::move(motion)), degrees_(std::move(degrees)), axis_(time_axis), time_degree_(time_degree) {
  for (const int degree : degrees_) starts_.push_back(starts_.back() + (degree + 1) * (time_degree_ + 1));
}

// Four for each path: a degree, which is the one in time for the first path, and the path itself.
std::vector<double> MovingPolynomials::numbers() const {
  std::vector<double> all{motion_.origin};
  for (std::size_t k = 0; k < motion_.paths.size(); ++k) {
    const auto [start, speed, acceleration] = motion_.paths[k];
    all.insert(all.end(),
               {static_cast<double>(k == 0 ? time_degree_ : degrees_[k - 1]), start, speed, acceleration});
  }
  return all;
}

MovingPolynomials MovingPolynomials::from_numbers(std::span<const double> numbers, int time_axis) {
  const auto require = [](bool holds) {
    if (!holds) throw InputError("the cells of a step do not fit together");
  };
  require(numbers.size() > 8 && numbers.size() % 4 == 1 && numbers.size() < 500'000);
  weak::Motion motion{numbers[0]};
  std::vector<int> degrees;
  for (std::size_t k = 1; k < numbers.size(); k += 4) {
    require(numbers[k] >= 0 && numbers[k] <= most_moving_degree &&
            (k == 1 || numbers[k + 1] > numbers[k - 3]));
    if (k > 1) degrees.push_back(static_cast<int>(numbers[k]));
    motion.paths.push_back({numbers[k + 1], numbers[k + 2], numbers[k + 3]});
  }
  return {std::move(motion), std::move(degrees), time_axis, static_cast<int>(numbers[1])};
}

std::vector<double> MovingPolynomials::faces_at(double time) const {
  std::vector<double> faces;
  for (const weak::Path& path : motion_.paths) faces.push_back(path.place_at(time - motion_.origin));
  return faces;
}

std::optional<int> MovingPolynomials::cell_degree() const { return std::ranges::max(degrees_); }

// A front is in a cell that is thinner than both of its neighbours.
std::vector<Box> MovingPolynomials::smooth_cells(const Box& region) const {
  const std::vector<weak::Path>& paths = motion_.paths;
  const auto width = [&](std::size_t cell) { return paths[cell + 1].start - paths[cell].start; };
  const int axis = 1 - axis_;
  std::set<double> ends{region.lo[axis], region.hi[axis]};
  for (std::size_t cell = 1; cell + 1 < degrees_.size(); ++cell)
    if (width(cell) < width(cell - 1) && width(cell) <= width(cell + 1))
      for (const double time : {region.lo[axis_], region.hi[axis_]})
        ends.insert(
            std::clamp(paths[cell].place_at(time - motion_.origin), region.lo[axis], region.hi[axis]));
  std::vector<Box> boxes;
  for (auto low = ends.begin(), high = std::next(low); high != ends.end(); low = high++) {
    Box& box = boxes.emplace_back(region);
    std::tie(box.lo[axis], box.hi[axis]) = std::pair(*low, *high);
  }
  return boxes;
}

Matrix MovingPolynomials::evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                                   std::span<const Slot> slots) const {
  std::map<int, std::vector<Index>> members;
  for (Index i = 0; i < points.size(); ++i) members[cell_at(points[i])].push_back(i);
  Matrix result(std::ssize(slots), points.size());
  for (const auto& [cell, indices] : members) {
    Points own{points.dimension};
    for (const Index i : indices) own.push_back(points[i]);
    const Matrix values = evaluate_on(cell, map, weights, own, slots);
    for (Index s = 0; s < values.rows(); ++s)
      for (Index i = 0; i < own.size(); ++i) result(s, indices[i]) = values(s, i);
  }
  return result;
}

int MovingPolynomials::cell_at(std::span<const double> point) const {
  const auto is_below = [&](const weak::Path& path) {
    return path.place_at(point[axis_] - motion_.origin) <= point[1 - axis_];
  };
  const auto first = motion_.paths.begin() + 1;
  return static_cast<int>(std::partition_point(first, motion_.paths.end() - 1, is_below) - first);
}

// With z the share of the way across a cell of the width h, the m-th derivative in space is h^-m times that
// by z. Both h and z change with the time, and Taylor series in it give the chain rule.
Matrix MovingPolynomials::evaluate_on(int cell, const InputMap& map, ConstMatrixView weights,
                                      const Points& points, std::span<const Slot> slots) const {
  const weak::Path &low = motion_.paths[cell], &high = motion_.paths[cell + 1];
  const weak::Path width{high.start - low.start, high.speed - low.speed,
                         high.acceleration - low.acceleration};
  Points shares{1}, instants{1};
  for (Index i = 0; i < points.size(); ++i) {
    const double elapsed = instants.coordinates.emplace_back(points[i][axis_]) - motion_.origin;
    shares.coordinates.push_back((points[i][1 - axis_] - low.place_at(elapsed)) / width.place_at(elapsed));
  }
  const Polynomials in_space({.degree = degrees_[cell], .origin = {0.5}, .frame = {2}}),
      in_time({.degree = time_degree_, .origin = {map.center[axis_]}, .frame = {map.scale[axis_]}});
  const auto partial = [&](int unknown, int by_share, int by_time) {
    const Matrix of_time = in_time.at(instants, MultiIndex().plus(0, by_time)),
                 of_space = product(ConstMatrixView{weights.row(unknown) + starts_[cell], in_time.size(),
                                                    in_space.size(), in_space.size()},
                                    in_space.at(shares, MultiIndex().plus(0, by_share)));
    std::vector<double> sum(points.size());
    for (Index j = 0; j < of_time.rows(); ++j)
      for (Index i = 0; i < points.size(); ++i) sum[i] += of_time(j, i) * of_space(j, i);
    return sum;
  };

  Matrix result(std::ssize(slots), points.size());
  for (Index s = 0; s < result.rows(); ++s) {
    const int m = slots[s].derivative[1 - axis_], n = slots[s].derivative[axis_];
    if (m + n == 0) {
      std::ranges::copy(partial(slots[s].unknown, 0, 0), result.row(s));
      continue;
    }
    for (int k = 0; k <= n; ++k)
      for (int l = 0; k + l <= n; ++l) {
        const std::vector<double> values = partial(slots[s].unknown, m + k, l);
        for (Index i = 0; i < points.size(); ++i) {
          const double elapsed = instants.coordinates[i] - motion_.origin;
          const Series inverse = reciprocal(series_of(width, elapsed, n));
          Series change = series_of(low, elapsed, n), term(n + 1);
          change[0] -= points[i][1 - axis_];
          change = times(change, inverse);  // Of -z.
          change[0] = 0;
          term[l] = (k % 2 == 0 ? 1 : -1) * factorial_of(n) / factorial_of(k) / factorial_of(l);
          for (int count = 0; count < k + m; ++count) term = times(term, count < k ? change : inverse);
          result(s, i) += term[n] * values[i];
        }
      }
  }
  return result;
}

}  // namespace jetspan::detail
