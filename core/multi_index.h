#pragma once

#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>

namespace jetspan::detail {

constexpr int max_dimensions = 100;
constexpr int max_derivative_order = 4;

/// A set of axes, one bit each.
using Axes = __uint128_t;

constexpr Axes only_axis(int axis) { return Axes{1} << axis; }
constexpr Axes axes_below(std::size_t count) { return (Axes{1} << count) - 1; }
constexpr int axis_count(Axes axes) {
  return std::popcount(static_cast<std::uint64_t>(axes)) +
         std::popcount(static_cast<std::uint64_t>(axes >> 64));
}
/// The lowest of a set that is not empty.
constexpr int first_axis(Axes axes) { return axis_count(~axes & (axes - 1)); }

/// How many derivatives are taken along each axis. The default is the value itself. Each differentiation is a
/// byte that holds its axis plus one; they descend from the highest byte, so the last axis decides the order.
class MultiIndex {
 public:
  /// The highest order that can be held.
  static constexpr int capacity = 8;

  constexpr int operator[](int axis) const { return count_from(axis) - count_from(axis + 1); }

  constexpr MultiIndex plus(int axis, int count = 1) const {
    const std::uint64_t later = ~(~std::uint64_t{0} >> 4 * count_from(axis + 1) >> 4 * count_from(axis + 1));
    const std::uint64_t entry = (each_byte * (axis + 1)) & ~later & ~(~later >> 8);
    std::uint64_t rest = bits_ & ~later;
    for (; count > 0; --count) rest = entry | rest >> 8;
    for (; count < 0; ++count) rest = (rest << 8) & ~later;
    MultiIndex result;
    result.bits_ = (bits_ & later) | rest;
    return result;
  }

  constexpr int order() const { return count_from(0); }

  constexpr std::uint64_t bits() const { return bits_; }
  constexpr auto operator<=>(const MultiIndex&) const = default;

 private:
  static constexpr std::uint64_t each_byte = 0x0101010101010101;

  /// The derivatives along this axis and all later ones: the bytes that a sum carries past 127.
  constexpr int count_from(int axis) const {
    return std::popcount((bits_ + each_byte * (127 - axis)) & each_byte * 128);
  }

  std::uint64_t bits_ = 0;
};

/// One derivative of one unknown: what a residual reads from the network.
struct Slot {
  int unknown = 0;
  MultiIndex derivative;
  constexpr auto operator<=>(const Slot&) const = default;
};

}  // namespace jetspan::detail
