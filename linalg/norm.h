#pragma once

#include <cmath>
#include <span>

#include "linalg/product.h"

namespace jetspan::detail {

inline double squared_norm(std::span<const double> values) {
  return dot(values.data(), values.data(), std::ssize(values));
}

inline double norm(std::span<const double> values) { return std::sqrt(squared_norm(values)); }

}  // namespace jetspan::detail
