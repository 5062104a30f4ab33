#pragma once

#include <functional>
#include <span>

namespace jetspan::detail {

/// A callback that is cheaper for many points at once. A tape finds it as the target of a `Callback`.
struct BatchCallback {
  std::function<void(std::span<const double> points, std::span<double> values)> fill;

  double operator()(std::span<const double> point) const {
    double value = 0;
    fill(point, {&value, 1});
    return value;
  }
};

}  // namespace jetspan::detail
