#pragma once

#include <cstdint>
#include <iterator>

namespace jetspan::detail {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every compiler.
class Random {
 public:
  /// Different streams of one seed are independent.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(seed) {
    state_ = bits() ^ (stream * 0xD1342543DE82EF95ULL);
  }

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31);
  }
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double lo, double hi) { return lo + (hi - lo) * uniform(); }
  int below(int count) { return static_cast<int>(bits() % static_cast<std::uint64_t>(count)); }

 private:
  std::uint64_t state_;
};

/// Coordinate `axis` of point `index` of the Halton sequence, in [0, 1). Larger bases than these would put
/// successive points on lines, so later axes are random.
inline double halton(std::uint64_t index, int axis) {
  static constexpr unsigned primes[] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29, 31, 37,
                                        41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89};
  if (axis >= static_cast<int>(std::size(primes))) return Random(index, axis).uniform();
  const unsigned base = primes[axis];
  double value = 0;
  for (double digit = 1.0 / base; index > 0; index /= base, digit /= base)
    value += digit * static_cast<double>(index % base);
  return value;
}

}  // namespace jetspan::detail
