#pragma once

// A few doubles in the compiler's own vector type, which maps to AVX-512, AVX2, NEON or scalar code as the
// target allows.

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace jetspan::detail {

#ifdef __AVX512F__
constexpr std::ptrdiff_t pack_size = 8;
constexpr int tile_rows = 8;  ///< So many rows of three packs fit the registers, beside their factors.
#else
constexpr std::ptrdiff_t pack_size = 4;
constexpr int tile_rows = 4;
#endif
using Pack = double __attribute__((vector_size(pack_size * sizeof(double))));
using PackBits = std::int64_t __attribute__((vector_size(sizeof(Pack))));

inline Pack load(const double* from) {
  Pack pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

/// A load for a value that is used many times. Left alone, GCC loads it again at every use.
inline Pack load_to_register(const double* from) {
  Pack pack = load(from);
#ifdef __AVX__
  asm("" : "+v"(pack));
#endif
  return pack;
}

inline void store(double* to, Pack pack) { std::memcpy(to, &pack, sizeof pack); }

/// Four doubles, whatever the target's width.
using Quad = double __attribute__((vector_size(4 * sizeof(double))));

inline Quad load_quad(const double* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}

inline void store_quad(double* to, Quad quad) { std::memcpy(to, &quad, sizeof quad); }

inline Pack broadcast(double value) { return value - Pack{}; }

// `load_some` and `store_some` touch only the first `count` doubles, from 0 to `pack_size`.
#ifdef __AVX512F__
constexpr bool has_masks = true;  ///< They cost no more than whole loads and stores.

inline Pack load_some(const double* from, std::ptrdiff_t count) {
  return _mm512_maskz_loadu_pd(static_cast<__mmask8>((1U << count) - 1), from);
}

inline void store_some(double* to, Pack pack, std::ptrdiff_t count) {
  _mm512_mask_storeu_pd(to, static_cast<__mmask8>((1U << count) - 1), pack);
}

inline double sum(Pack p) {
  const auto four = __builtin_shufflevector(p, p, 0, 1, 2, 3) + __builtin_shufflevector(p, p, 4, 5, 6, 7);
  const auto two = __builtin_shufflevector(four, four, 0, 1) + __builtin_shufflevector(four, four, 2, 3);
  return two[0] + two[1];
}
#else
constexpr bool has_masks = false;

inline Pack load_some(const double* from, std::ptrdiff_t count) {
  if (count == pack_size) return load(from);
  return Pack{count > 0 ? from[0] : 0.0, count > 1 ? from[1] : 0.0, count > 2 ? from[2] : 0.0, 0.0};
}

inline void store_some(double* to, Pack pack, std::ptrdiff_t count) {
  if (count == pack_size) return store(to, pack);
  if (count > 0) to[0] = pack[0];
  if (count > 1) to[1] = pack[1];
  if (count > 2) to[2] = pack[2];
}

inline double sum(Pack p) { return (p[0] + p[2]) + (p[1] + p[3]); }
#endif

}  // namespace jetspan::detail
