#include "linalg/columns.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "linalg/simd.h"

namespace jetspan::detail {
namespace {

/// One entry of each of `Width` sides, in registers.
template <Index Width>
struct Entries {
  using Lane = std::conditional_t<Width == 1, double, std::conditional_t<Width == pack_size, Pack, Quad>>;
  static constexpr Index lane_size = std::min<Index>(Width, pack_size), count = Width / lane_size;
  /// So many rows of a factor are taken together, which hides the time that each addition takes.
  static constexpr Index band = has_masks ? 8 : 4;

  static Entries at(const double* x, Index row) {
    Entries entries;
    for (Index q = 0; q < count; ++q)
      std::memcpy(&entries.lanes[q], x + row * Width + q * lane_size, sizeof(Lane));
    return entries;
  }
  void put(double* x, Index row) const {
    for (Index q = 0; q < count; ++q) std::memcpy(x + row * Width + q * lane_size, &lanes[q], sizeof(Lane));
  }
  void subtract(double factor, const Entries& other) {
    for (Index q = 0; q < count; ++q) lanes[q] -= factor * other.lanes[q];
  }
  void scale(double factor) {
    for (Index q = 0; q < count; ++q) lanes[q] *= factor;
  }

  Lane lanes[count];
};

/// Calls `work(first, count)` for each pack of a band's columns, and meanwhile fetches the band that is
/// `ahead` rows away. A large system's factors are not in the cache, and their rows are too short for the
/// processor to foresee.
template <Index Rows, class Work>
[[gnu::always_inline]] inline void for_packs(ConstMatrixView band, Index ahead, const Work& work) {
  Index first = 0;
  const auto fetch = [&] {
    // The address may be outside the matrix, where a pointer must not be.
    const auto address = reinterpret_cast<std::uintptr_t>(band.data + first);
    for (Index i = ahead; i < ahead + Rows; ++i)  // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(address + i * band.stride * sizeof(double)), 0, 2);
  };
  for (; first + pack_size <= band.cols; first += pack_size) {
    fetch();
    work(first, pack_size);
  }
  if (first == band.cols) return;
  fetch();
  work(first, band.cols - first);
}

template <Index Width, Index Rows>
void subtract_band(ConstMatrixView band, const double* x, double* y, Index ahead) {
  if constexpr (Width == 1) {
    Pack sums[Rows]{};
    for_packs<Rows>(band, ahead, [&](Index first, Index count) {
      const Pack entries = load_some(x + first, count);
      for (Index i = 0; i < Rows; ++i) sums[i] += load_some(band.row(i) + first, count) * entries;
    });
    for (Index i = 0; i < Rows; ++i) y[i] -= sum(sums[i]);
  } else {
    Entries<Width> sums[Rows];
    for (Index i = 0; i < Rows; ++i) sums[i] = Entries<Width>::at(y, i);
    for_packs<Rows>(band, ahead, [&](Index first, Index count) {
      for (Index j = first; j < first + count; ++j) {
        const auto entries = Entries<Width>::at(x, j);
        for (Index i = 0; i < Rows; ++i) sums[i].subtract(band(i, j), entries);
      }
    });
    for (Index i = 0; i < Rows; ++i) sums[i].put(y, i);
  }
}

template <Index Width, Index Rows>
void subtract_transposed_band(ConstMatrixView band, const double* x, double* y) {
  Entries<Width> factors[Rows];
  for (Index i = 0; i < Rows; ++i) factors[i] = Entries<Width>::at(x, i);
  for_packs<Rows>(band, Entries<Width>::band, [&](Index first, Index count) {
    if constexpr (Width == 1) {
      Pack sum = load_some(y + first, count);
      for (Index i = 0; i < Rows; ++i) sum -= load_some(band.row(i) + first, count) * factors[i].lanes[0];
      store_some(y + first, sum, count);
    } else {
      for (Index j = first; j < first + count; ++j) {
        auto sum = Entries<Width>::at(y, j);
        for (Index i = 0; i < Rows; ++i) sum.subtract(band(i, j), factors[i]);
        sum.put(y, j);
      }
    }
  });
}

template <Index Width, Index Rows = Entries<Width>::band>
void product(ConstMatrixView a, const double* x, double* y, Index ahead) {
  Index top = 0;
  for (; top + Rows <= a.rows; top += Rows)
    subtract_band<Width, Rows>(a.block(top, 0, Rows, a.cols), x, y + top * Width, ahead);
  if constexpr (Rows > 1)
    if (top < a.rows)
      product<Width, Rows / 2>(a.block(top, 0, a.rows - top, a.cols), x, y + top * Width, ahead);
}

template <Index Width, Index Rows = Entries<Width>::band>
void transposed_product(ConstMatrixView a, const double* x, double* y) {
  Index top = 0;
  for (; top + Rows <= a.rows; top += Rows)
    subtract_transposed_band<Width, Rows>(a.block(top, 0, Rows, a.cols), x + top * Width, y);
  if constexpr (Rows > 1)
    if (top < a.rows)
      transposed_product<Width, Rows / 2>(a.block(top, 0, a.rows - top, a.cols), x + top * Width, y);
}

template <Index Width>
void back(ConstMatrixView upper, double* x) {
  constexpr Index band = Entries<Width>::band;
  for (Index end = upper.rows; end > 0; end -= band) {
    const Index first = std::max<Index>(0, end - band);
    product<Width>(upper.block(first, end, end - first, upper.rows - end), x + Width * end, x + Width * first,
                   -band);
    for (Index i = end - 1; i >= first; --i) {
      auto sum = Entries<Width>::at(x, i);
      for (Index j = end - 1; j > i; --j) sum.subtract(upper(i, j), Entries<Width>::at(x, j));
      sum.scale(1 / upper(i, i));
      sum.put(x, i);
    }
  }
}

template <Index Width>
void forward(ConstMatrixView upper, double* x) {
  constexpr Index band = Entries<Width>::band;
  for (Index first = 0; first < upper.rows; first += band) {
    const Index end = std::min(upper.rows, first + band);
    for (Index j = first; j < end; ++j) {
      auto sum = Entries<Width>::at(x, j);
      for (Index i = first; i < j; ++i) sum.subtract(upper(i, j), Entries<Width>::at(x, i));
      sum.scale(1 / upper(j, j));
      sum.put(x, j);
    }
    transposed_product<Width>(upper.block(first, end, end - first, upper.rows - end), x + Width * first,
                              x + Width * end);
  }
}

}  // namespace

void subtract_product(ConstMatrixView a, const double* x, double* y, int width) {
  (width == 1 ? product<1> : width == 4 ? product<4> : product<8>)(a, x, y, Entries<4>::band);
}

void subtract_transposed_product(ConstMatrixView a, const double* x, double* y, int width) {
  (width == 1 ? transposed_product<1> : width == 4 ? transposed_product<4> : transposed_product<8>)(a, x, y);
}

void substitute_back(ConstMatrixView upper, double* x, int width) {
  (width == 1 ? back<1> : width == 4 ? back<4> : back<8>)(upper, x);
}

void substitute_forward(ConstMatrixView upper, double* x, int width) {
  (width == 1 ? forward<1> : width == 4 ? forward<4> : forward<8>)(upper, x);
}

}  // namespace jetspan::detail
