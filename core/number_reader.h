#pragma once

#include <cmath>
#include <span>
#include <utility>

#include "core/points.h"
#include "jetspan/errors.h"

namespace jetspan::detail {

/// Reads a structure from a list of numbers that may be damaged.
class NumberReader {
 public:
  /// `fault` is the message of every InputError that it throws.
  NumberReader(std::span<const double> numbers, const char* fault) : rest_(numbers), fault_(fault) {}

  void require(bool holds) const {
    if (!holds) throw InputError(fault_);
  }
  Index left() const { return std::ssize(rest_); }

  double real() {
    require(!rest_.empty() && std::abs(rest_[0]) < 1e300);
    return std::exchange(rest_, rest_.subspan(1))[0];
  }
  double positive() {
    const double value = real();
    require(value > 0);
    return value;
  }
  int whole(Index least, Index most) {
    const double value = real();
    require(value >= static_cast<double>(least) && value <= static_cast<double>(most) &&
            value == std::floor(value));
    return static_cast<int>(value);
  }
  /// The length of a list that follows.
  int count() { return whole(0, left()); }

 private:
  std::span<const double> rest_;
  const char* fault_;
};

}  // namespace jetspan::detail
