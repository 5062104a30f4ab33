#pragma once

#include <cmath>

namespace jetspan::detail {

/// A zero of `function` between two points at which it differs in sign, to within `precision` or rounding. By
/// the Illinois variant of the false position.
template <class Function>
double root_between(const Function& function, double a, double at_a, double b, double at_b,
                    double precision) {
  constexpr int most_steps = 100;
  for (int step = 0; step < most_steps && at_b != 0 && std::abs(b - a) > precision; ++step) {
    const double next = b + (a - b) * (at_b / (at_b - at_a));
    if (next == b) break;
    const double value = function(next);
    if ((value > 0) == (at_b > 0)) {
      at_a /= 2;
    } else {
      a = b;
      at_a = at_b;
    }
    b = next;
    at_b = value;
  }
  return b;
}

}  // namespace jetspan::detail
