#include "io/plot/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace jetspan::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The least of 1, 2 and 5 times a power of ten that is no less than `least`.
double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5})
    if (factor * decade >= least * (1 - 1e-9)) return factor * decade;
  return 10 * decade;
}

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

/// With as many digits as tell multiples of `step` apart, among values up to `largest`.
std::string label(double value, double step, double largest) {
  if (value == 0) return "0";
  const int exponent = decade_of(largest);
  if (-4 < exponent && exponent < 5) return fmt::format("{:.{}f}", value, std::max(0, -decade_of(step)));
  return fmt::format("{:.{}f}e{}", value / std::pow(10, exponent), std::max(0, exponent - decade_of(step)),
                     exponent);
}

}  // namespace

Scale Scale::around(std::span<const double> values, double margin) {
  double lo = infinity, hi = -infinity;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    lo = std::min(lo, value);
    hi = std::max(hi, value);
  }
  const double size = std::max(std::abs(lo), std::abs(hi));
  if (lo > hi || size < 1e-290) return {-1, 1};
  const double pad = hi - lo < 1e-9 * size ? 0.01 * size : margin * (hi - lo);
  lo -= pad;
  hi += pad;
  // Samples just miss a round extreme such as 0 or 1, which would then have no tick.
  const double step = round_step((hi - lo) / 8), reach = 0.01 * (hi - lo);
  const double below = step * std::floor(lo / step), above = step * std::ceil(hi / step);
  return {lo - below < reach ? below : lo, above - hi < reach ? above : hi};
}

Scale Scale::of_field(std::span<const double> values) {
  std::vector<double> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted), [](double value) { return std::isfinite(value); });
  std::sort(sorted.begin(), sorted.end());
  const std::size_t tail = sorted.size() / 2000;
  const Scale whole = around(sorted);
  Scale scale = around(std::span(sorted).subspan(tail, sorted.size() - 2 * tail));
  scale.clipped = scale.hi - scale.lo < 0.4 * (whole.hi - whole.lo) &&
                  sorted[tail] < sorted.end()[-1 - static_cast<std::ptrdiff_t>(tail)];
  if (!scale.clipped) scale = whole;
  const double reach = std::max(-scale.lo, scale.hi);
  return std::min(-scale.lo, scale.hi) > 0.1 * reach ? Scale{-reach, reach, false, scale.clipped, true}
                                                     : scale;
}

Scale Scale::decades_around(std::span<const double> values) {
  double lo = infinity, hi = -infinity;
  for (const double value : values) {
    if (!(value > 0 && std::isnormal(value))) continue;
    lo = std::min(lo, std::floor(std::log10(value)));
    hi = std::max(hi, std::floor(std::log10(value)) + 1);
  }
  return lo < hi ? Scale{std::pow(10, lo), std::pow(10, std::min(hi, 308.0)), true} : Scale{1, 10, true};
}

double Scale::fraction(double value) const {
  if (!logarithmic) return (value - lo) / (hi - lo);
  return (std::log(std::max(value, lo)) - std::log(lo)) / (std::log(hi) - std::log(lo));
}

std::vector<Scale::Tick> Scale::ticks(int count) const {
  const double from = logarithmic ? std::log10(lo) : lo, to = logarithmic ? std::log10(hi) : hi;
  if (!std::isnormal(to - from)) return {};
  const double step = std::max(round_step((to - from) / count), logarithmic ? 1.0 : 0.0);
  const double first = std::ceil(from / step - 1e-6), largest = std::max(std::abs(from), std::abs(to));
  std::vector<Tick> ticks;
  for (int i = 0; i <= count && first + i <= to / step + 1e-6; ++i) {
    const double value = (first + i) * step;
    ticks.push_back(logarithmic ? Tick{std::pow(10, value), value == 0 ? "1" : fmt::format("1e{:.0f}", value)}
                                : Tick{value, label(value, step, largest)});
  }
  return ticks;
}

}  // namespace jetspan::detail
