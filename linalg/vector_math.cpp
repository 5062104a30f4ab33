#include "linalg/vector_math.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "linalg/simd.h"

namespace jetspan::detail {
namespace {

/// Adding this rounds a double to a whole number, and leaves that number in the low bits.
constexpr double rounder = 0x1.8p52;
constexpr std::int64_t sign_bit = INT64_MIN;

constexpr auto inverse_factorials = [] {
  std::array<double, 18> table{1.0};
  double factorial = 1;
  for (int n = 1; n < 18; ++n) table[n] = 1 / (factorial *= n);
  return table;
}();

inline PackBits bits(Pack x) { return std::bit_cast<PackBits>(x); }
inline Pack from_bits(PackBits x) { return std::bit_cast<Pack>(x); }
inline Pack magnitude(Pack x) { return from_bits(bits(x) & ~sign_bit); }

/// 1/First! + z/(First + Step)! + z^2/(First + 2 Step)! + ... up to the term with Last!.
template <int First, int Last, int Step>
inline Pack series(Pack z) {
  Pack total = broadcast(inverse_factorials[Last]);
#pragma GCC unroll 16
  for (int n = Last - Step; n >= First; n -= Step) total = total * z + inverse_factorials[n];
  return total;
}

/// Whether every entry is a number below `limit` in size.
inline bool all_below(const double* x, Index count, double limit) {
  Index outside = 0;
  for (Index i = 0; i < count; ++i) outside += std::abs(x[i]) < limit ? 0 : 1;
  return outside == 0;
}

/// x = q pi/2 + r with |r| <= pi/4, where the Taylor series are exact to rounding. The first two parts of
/// pi/2 have 33 bits, so their products with q < 2^20 are exact.
inline void sin_cos(Pack x, Pack& sine, Pack& cosine) {
  const Pack shifted = x * (2 / std::numbers::pi) + rounder;
  const Pack q = shifted - rounder;
  const Pack r = ((x - q * 0x1.921fb544p+0) - q * 0x1.0b4611a6p-34) - q * 0x1.3198a2e037073p-69;
  const Pack z = -(r * r);
  const Pack s = r + r * z * series<3, 17, 2>(z);
  const Pack c = 1.0 + z * series<2, 16, 2>(z);
  const PackBits quadrant = bits(shifted) & 3;
  const PackBits odd = (quadrant & 1) != 0;
  sine = from_bits(bits(odd ? c : s) ^ (((quadrant & 2) != 0) & sign_bit));
  cosine = from_bits(bits(odd ? s : c) ^ ((((quadrant + 1) & 2) != 0) & sign_bit));
}

/// exp(x) = power * (1 + rest), where power = 2^k and |x - k log 2| <= log(2) / 2. Needs |x| < 708.
inline void split_exp(Pack x, Pack& power, Pack& rest) {
  const Pack shifted = x * std::numbers::log2e + (rounder + 1023);
  const Pack k = shifted - (rounder + 1023);
  const Pack r = (x - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;
  const Pack z = r * r;
  power = from_bits((bits(shifted) & 0x7FF) << 52);
  rest = r + z * (series<2, 12, 2>(z) + r * series<3, 13, 2>(z));
}

inline Pack exp(Pack x) {
  Pack power, rest;
  split_exp(x, power, rest);
  return power + power * rest;
}

/// tanh|x| = e / (e + 2) with e = exp(2|x|) - 1, which keeps its digits near zero. Beyond 20 it rounds to 1.
inline Pack tanh(Pack x) {
  const Pack size = magnitude(x);
  Pack power, rest;
  split_exp(2.0 * (size > 20.0 ? broadcast(20.0) : size), power, rest);
  const Pack e = power * rest + (power - 1.0);
  return from_bits(bits(e / (e + 2.0)) | (bits(x) & sign_bit));
}

template <Pack (*Function)(Pack)>
void map(const double* x, double* result, Index count) {
  Index i = 0;
#pragma GCC unroll 2
  for (; i + pack_size <= count; i += pack_size) store(result + i, Function(load(x + i)));
  if (i < count) store_some(result + i, Function(load_some(x + i, count - i)), count - i);
}

}  // namespace

void sin_cos(const double* x, double* sines, double* cosines, Index count) {
  if (!all_below(x, count, 1e6)) {
    for (Index i = 0; i < count; ++i) {
      const double angle = x[i];
      sines[i] = std::sin(angle);
      cosines[i] = std::cos(angle);
    }
    return;
  }
  Pack s, c;
  Index i = 0;
  for (; i + pack_size <= count; i += pack_size) {
    sin_cos(load(x + i), s, c);
    store(sines + i, s);
    store(cosines + i, c);
  }
  if (i == count) return;
  sin_cos(load_some(x + i, count - i), s, c);
  store_some(sines + i, s, count - i);
  store_some(cosines + i, c, count - i);
}

void tanh(const double* x, double* result, Index count) { map<tanh>(x, result, count); }

void exp(const double* x, double* result, Index count) {
  if (all_below(x, count, 700)) {
    map<exp>(x, result, count);
  } else {
    for (Index i = 0; i < count; ++i) result[i] = std::exp(x[i]);
  }
}

}  // namespace jetspan::detail
