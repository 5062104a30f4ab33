#pragma once

#include <cstdint>

#include "core/points.h"

namespace jetspan::detail {

/// A function of one or two arguments that is no formula, such as a table. A graph refers to it by a
/// constant, its *handle*, so that it is copied, folded and differentiated like any other operation.
class Lookup {
 public:
  virtual ~Lookup() = default;
  virtual double at(double x, double y) const = 0;
  virtual Interval range(Interval x, Interval y) const = 0;
  /// It lives as long as this does.
  virtual const Lookup& derivative(int argument) const = 0;

  /// An address has far fewer than the 53 bits that a double holds.
  double handle() const { return static_cast<double>(reinterpret_cast<std::uintptr_t>(this)); }
  static const Lookup& of(double handle) {
    return *reinterpret_cast<const Lookup*>(
        static_cast<std::uintptr_t>(handle));  // NOLINT(performance-no-int-to-ptr)
  }
};

}  // namespace jetspan::detail
