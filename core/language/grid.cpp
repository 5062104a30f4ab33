#include "core/language/grid.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// A step table of up to so many cells is written out as tests, which every method understands.
constexpr Index most_tests = 400;
/// A table costs one lookup for each knot of its third and later arguments.
constexpr Index most_planes = 1000;
/// Up to so many knots of a linear table, and of a cubic one, are worth a patch or a step each.
constexpr Index few_knots = 200, few_cubic_knots = 20;

/// The slopes of the cubic spline with not-a-knot ends. Both arrays have that stride.
void spline_slopes(const std::vector<double>& x, const double* y, Index stride, double* slopes) {
  const Index n = std::ssize(x);
  const auto h = [&](Index i) { return x[i + 1] - x[i]; };
  const auto chord = [&](Index i) { return (y[(i + 1) * stride] - y[i * stride]) / h(i); };
  if (n < 4) {
    const double bend = n == 3 ? (chord(1) - chord(0)) / (x[2] - x[0]) : 0;
    for (Index i = 0; i < n && n > 1; ++i) slopes[i * stride] = chord(0) + bend * (2 * x[i] - x[0] - x[1]);
    return;
  }
  const auto end = [&](Index a, Index b) {
    return ((3 * h(a) + 2 * h(b)) * h(b) * chord(a) + h(a) * h(a) * chord(b)) / (h(a) + h(b));
  };
  std::vector<double> diagonal{h(1)}, upper{h(0) + h(1)}, right{end(0, 1)};
  for (Index i = 1; i < n; ++i) {
    const bool last = i == n - 1;
    const double factor = (last ? h(i - 1) + h(i - 2) : h(i)) / diagonal.back();
    diagonal.push_back((last ? h(i - 2) : 2 * (h(i - 1) + h(i))) - factor * upper.back());
    right.push_back((last ? end(i - 1, i - 2) : 3 * (h(i) * chord(i - 1) + h(i - 1) * chord(i))) -
                    factor * right.back());
    upper.push_back(h(i - 1));
  }
  for (Index i = n - 1; i >= 0; --i)
    slopes[i * stride] = (right[i] - (i + 1 < n ? upper[i] * slopes[(i + 1) * stride] : 0)) / diagonal[i];
}

}  // namespace

/// The interpolant over two arguments, of which the second may have a single knot.
class Grid::Surface {
 public:
  Surface(std::vector<double> x, std::vector<double> y, const double* values, Interpolation interpolation)
      : knots_{std::move(x), std::move(y)}, interpolation_(interpolation) {
    const Index width = std::ssize(knots_[0]), height = std::ssize(knots_[1]);
    data_[0].assign(values, values + width * height);
    for (int k = 0; k < orders * orders; ++k) views_[k].bind(*this, {k % orders, k / orders});
    if (interpolation != Interpolation::cubic) return;
    for (const int k : {1, 2, 3}) data_[k].resize(data_[0].size());
    for (Index j = 0; j < height; ++j)
      spline_slopes(knots_[0], &data_[0][j * width], 1, &data_[1][j * width]);
    for (Index i = 0; i < width; ++i)
      for (const int k : {0, 1}) spline_slopes(knots_[1], &data_[k][i], width, &data_[k + 2][i]);
  }

  NodeId node(Graph& graph, NodeId x, NodeId y) const {
    return graph.make(Op::lookup, graph.constant(views_[0].handle()), x, y);
  }

 private:
  static constexpr int orders = 5;  ///< The last is zero everywhere.

  /// Of the values at two knots, and then of the slopes there.
  struct Weights {
    Index knot = 0;
    std::array<double, 4> shares{};
  };

  class View final : public Lookup {
   public:
    void bind(const Surface& surface, std::array<int, 2> order) {
      std::tie(surface_, order_) = std::pair(&surface, order);
    }

    double at(double x, double y) const override {
      return std::isnan(x + y)
                 ? NAN
                 : surface_->sum(surface_->weights(0, x, order_[0]), surface_->weights(1, y, order_[1]));
    }

    Interval range(Interval x, Interval y) const override {
      Interval result{INFINITY, -INFINITY};
      const std::vector<Weights> columns = surface_->samples(0, x, order_[0]);
      for (const Weights& row : surface_->samples(1, y, order_[1]))
        for (const Weights& column : columns) {
          const double value = surface_->sum(column, row);
          result = {std::min(result.lo, value), std::max(result.hi, value)};
        }
      return result;
    }

    const Lookup& derivative(int argument) const override {
      std::array<int, 2> order = order_;
      order[argument] = std::min(order[argument] + 1, orders - 1);
      return surface_->views_[order[0] + orders * order[1]];
    }

   private:
    const Surface* surface_ = nullptr;
    std::array<int, 2> order_{};
  };

  Weights weights(int axis, double at, int order) const {
    const std::vector<double>& x = knots_[axis];
    if (x.size() == 1) return {0, {order == 0 ? 1.0 : 0.0}};
    const double held = std::clamp(at, x.front(), x.back());
    const Index k = std::upper_bound(x.begin() + 1, x.end() - 1, held) - x.begin() - 1;
    const double h = x[k + 1] - x[k], t = (held - x[k]) / h;
    if (order > 0 && std::abs(held - at) > 1e-9 * h) return {k};
    return {k, shares(t, h, order)};
  }

  std::array<double, 4> shares(double t, double h, int order) const {
    if (interpolation_ == Interpolation::step && order == 0) return {t < 1 ? 1.0 : 0.0, t < 1 ? 0.0 : 1.0};
    if (interpolation_ == Interpolation::linear && order == 0) return {1 - t, t};
    if (interpolation_ == Interpolation::linear && order == 1) return {-1 / h, 1 / h};
    if (interpolation_ != Interpolation::cubic) return {};
    const double s = 1 - t, rise = t * t * (3 - 2 * t);
    switch (order) {  // Hermite's polynomials.
      case 0: return {1 - rise, rise, h * t * s * s, -h * t * t * s};
      case 1: return {-6 * t * s / h, 6 * t * s / h, s * (1 - 3 * t), t * (3 * t - 2)};
      case 2: return {(12 * t - 6) / h / h, (6 - 12 * t) / h / h, (6 * t - 4) / h, (6 * t - 2) / h};
      case 3: return {12 / h / h / h, -12 / h / h / h, 6 / h / h, 6 / h / h};
      default: return {};
    }
  }

  /// At the ends of a range, at the knots in it and, for a cubic, between those.
  std::vector<Weights> samples(int axis, Interval range, int order) const {
    const std::vector<double>& x = knots_[axis];
    std::vector<Weights> found{weights(axis, range.lo, order), weights(axis, range.hi, order)};
    const Index first = found[0].knot, last = found[1].knot;
    const int count = interpolation_ == Interpolation::cubic && last - first < few_cubic_knots ? 8 : 1;
    for (Index k = first; k <= last && x.size() > 1; ++k) {
      const double h = x[k + 1] - x[k], from = std::clamp((range.lo - x[k]) / h, 0.0, 1.0),
                   to = std::clamp((range.hi - x[k]) / h, 0.0, 1.0);
      for (int i = 0; i < count && from < to; ++i)
        found.push_back({k, shares(std::lerp(from, to, 1.0 * i / count), h, order)});
    }
    return found;
  }

  double sum(const Weights& column, const Weights& row) const {
    double total = 0;
    for (int j = 0; j < 4; ++j)
      for (int i = 0; i < 4 && row.shares[j] != 0; ++i)
        if (column.shares[i] != 0)
          total += column.shares[i] * row.shares[j] *
                   data_[i / 2 + j / 2 * 2][column.knot + i % 2 + (row.knot + j % 2) * std::ssize(knots_[0])];
    return total;
  }

  std::array<std::vector<double>, 2> knots_;
  Interpolation interpolation_;
  std::array<std::vector<double>, 4>
      data_;  ///< The values and, of a cubic, their slopes along x, y and both.
  std::array<View, std::size_t{orders} * orders> views_;
};

Grid::Grid(std::string its_name, std::span<const double> cells, int width, Interpolation its_interpolation)
    : name(std::move(its_name)), interpolation(its_interpolation), knots(std::max(0, width - 1)) {
  if (width < 2) throw InputError("a table needs a column for each argument, and then one for the value");
  fill(cells, width);
  if (interpolation == Interpolation::step && std::ssize(values_) <= most_tests) return;
  const int count = argument_count();
  const Index size = stride(std::min(2, count));
  if (std::ssize(values_) / size > most_planes)
    throw InputError(fmt::format(
        "the arguments after the second have more than {} combinations, which is the limit", most_planes));
  const std::vector<double> single{0};
  for (Index first = 0; first < std::ssize(values_); first += size)
    planes_.push_back(
        std::make_unique<Surface>(knots[0], count > 1 ? knots[1] : single, &values_[first], interpolation));
  for (int argument = 2; argument < count; ++argument) {
    auto& shares = weights_.emplace_back();
    for (std::size_t k = 0; k < knots[argument].size(); ++k) {
      std::vector<double> unit(knots[argument].size());
      unit[k] = 1;
      shares.push_back(std::make_unique<Surface>(knots[argument], single, unit.data(), interpolation));
    }
  }
}

Grid::~Grid() = default;

Index Grid::stride(int argument) const {
  return std::accumulate(knots.begin(), knots.begin() + argument, Index{1},
                         [](Index product, const auto& own) { return product * std::ssize(own); });
}

void Grid::fill(std::span<const double> cells, int width) {
  const Index rows = std::ssize(cells) / width;
  if (const auto bad = std::ranges::find_if(cells, [](double cell) { return !std::isfinite(cell); });
      bad != cells.end())
    throw InputError(fmt::format("row {} of the table lacks a finite number; fill it in or remove the row",
                                 (bad - cells.begin()) / width + 1));
  double size = 1;
  for (int argument = 0; argument < argument_count(); ++argument) {
    std::vector<double>& own = knots[argument];
    for (Index row = 0; row < rows; ++row) own.push_back(cells[row * width + argument]);
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    if (own.size() < 2)
      throw InputError(
          fmt::format("column {} of the table needs two different values at least", argument + 1));
    size *= static_cast<double>(own.size());
  }
  if (size > 4.0 * static_cast<double>(rows))
    throw InputError(fmt::format(
        "the table is no full grid: its arguments have {:.0f} combinations, and it has {} rows", size, rows));
  values_.assign(stride(argument_count()), NAN);
  for (Index row = 0; row < rows; ++row) {
    const std::span own = cells.subspan(row * width, width - 1);
    Index place = 0;
    for (int argument = 0; argument < argument_count(); ++argument)
      place += stride(argument) *
               (std::ranges::lower_bound(knots[argument], own[argument]) - knots[argument].begin());
    const double value = cells[row * width + width - 1];
    if (!std::isnan(values_[place]) && values_[place] != value)
      throw InputError(
          fmt::format("row {} of the table gives a second value at {}; for a jump, use interpolation = "
                      "\"step\" or two close arguments",
                      row + 1, fmt::join(own, ", ")));
    values_[place] = value;
  }
  const Index hole =
      std::ranges::find_if(values_, [](double value) { return std::isnan(value); }) - values_.begin();
  if (hole == std::ssize(values_)) return;
  std::vector<double> place;
  for (int argument = 0; argument < argument_count(); ++argument)
    place.push_back(knots[argument][hole / stride(argument) % std::ssize(knots[argument])]);
  throw InputError(
      fmt::format("the table's grid has a hole: no row has the arguments {}", fmt::join(place, ", ")));
}

NodeId Grid::choice(Graph& graph, std::span<const NodeId> arguments, int argument, Index first, Index end,
                    Index offset) const {
  if (end - first > 1) {
    const Index middle = (first + end) / 2;
    const NodeId test = graph.make(Op::less, arguments[argument], graph.constant(knots[argument][middle]));
    const NodeId below = choice(graph, arguments, argument, first, middle, offset);
    return graph.make(Op::select, test, below, choice(graph, arguments, argument, middle, end, offset));
  }
  offset += first * stride(argument);
  return ++argument == argument_count()
             ? graph.constant(values_[offset])
             : choice(graph, arguments, argument, 0, std::ssize(knots[argument]), offset);
}

NodeId Grid::formula(Graph& graph, std::span<const NodeId> arguments) const {
  if (planes_.empty()) return choice(graph, arguments, 0, 0, std::ssize(knots[0]), 0);
  const NodeId zero = graph.constant(0);
  NodeId sum = zero;
  for (Index k = 0; k < std::ssize(planes_); ++k) {
    NodeId term = planes_[k]->node(graph, arguments[0], arguments.size() > 1 ? arguments[1] : zero);
    for (int argument = 2; argument < argument_count(); ++argument) {
      const Index knot = k * stride(2) / stride(argument) % std::ssize(knots[argument]);
      term = graph.make(Op::multiply, term,
                        weights_[argument - 2][knot]->node(graph, arguments[argument], zero));
    }
    sum = graph.make(Op::add, sum, term);
  }
  return sum;
}

std::vector<double> Grid::rough_knots(int argument) const {
  const std::vector<double>& x = knots[argument];
  const Index n = std::ssize(x), step = stride(argument);
  if (interpolation == Interpolation::step ||
      n <= (interpolation == Interpolation::cubic ? few_cubic_knots : few_knots))
    return x;
  const auto [least, most] = std::ranges::minmax(values_);
  std::vector<bool> is_rough(n);
  is_rough.front() = is_rough.back() = true;
  for (Index place = 0; place < std::ssize(values_) && interpolation == Interpolation::linear; ++place) {
    const Index k = place / step % n;
    const auto bend = [&](Index shift) {
      const Index i = std::clamp<Index>(k + shift, 1, n - 2);
      const double* y = &values_[place + (i - k) * step];
      return y[0] - std::lerp(y[-step], y[step], (x[i] - x[i - 1]) / (x[i + 1] - x[i - 1]));
    };
    is_rough[k] = is_rough[k] || std::abs(bend(0) - (bend(-1) + bend(1)) / 2) >
                                     1e-6 * (most - least) + 0.1 * std::abs(bend(0));
  }
  std::vector<double> found;
  for (Index k = 0; k < n; ++k)
    if (is_rough[k]) found.push_back(x[k]);
  return found;
}

}  // namespace jetspan::detail
