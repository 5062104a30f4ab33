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

/// In which the bands of a matrix are read.
enum Order : Index { upwards = -1, downwards = 1 };

/// Calls `work(first, count)` for each pack of a band's columns, and meanwhile fetches as much of the memory
/// that is read later. A large system's factors are not in the cache, and their rows are too short for the
/// processor to foresee.
template <Index Rows, class Work>
[[gnu::always_inline]] inline void for_packs(ConstMatrixView band, Order order, const Work& work) {
  constexpr Index line = 64, least_lead = 6144, lines = (Rows * sizeof(Pack) + line - 1) / line;  // In bytes.
  const Index bytes = Rows * band.stride * Index{sizeof(double)}, lead = std::max(least_lead, bytes);
  // The address may be outside the matrix, where a pointer must not be.
  auto address = reinterpret_cast<std::uintptr_t>(band.data) + (order == downwards ? lead : bytes - lead);
  const auto fetch = [&] {
    for (Index i = 0; i < lines; ++i, address += order * line)
      __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  };
  if (band.stride > band.cols) fetch();  // For a triangle's corner.
  Index first = 0;
  for (; first + pack_size <= band.cols; first += pack_size) {
    fetch();
    work(first, pack_size);
  }
  if (first == band.cols) return;
  fetch();
  work(first, band.cols - first);
}

template <Index Width, Index Rows>
void subtract_band(ConstMatrixView band, const double* x, double* y, Order order) {
  if constexpr (Width == 1) {
    Pack sums[Rows]{};
    for_packs<Rows>(band, order, [&](Index first, Index count) {
      const Pack entries = load_some(x + first, count);
      for (Index i = 0; i < Rows; ++i) sums[i] += load_some(band.row(i) + first, count) * entries;
    });
    for (Index i = 0; i < Rows; ++i) y[i] -= sum(sums[i]);
  } else {
    Entries<Width> sums[Rows];
    for (Index i = 0; i < Rows; ++i) sums[i] = Entries<Width>::at(y, i);
    for_packs<Rows>(band, order, [&](Index first, Index count) {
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
  for_packs<Rows>(band, downwards, [&](Index first, Index count) {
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
void product(ConstMatrixView a, const double* x, double* y, Order order) {
  Index top = 0;
  for (; top + Rows <= a.rows; top += Rows)
    subtract_band<Width, Rows>(a.block(top, 0, Rows, a.cols), x, y + top * Width, order);
  if constexpr (Rows > 1)
    if (top < a.rows)
      product<Width, Rows / 2>(a.block(top, 0, a.rows - top, a.cols), x, y + top * Width, order);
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

/// A square that is read as a `PackedTriangle` is.
struct Unpacked {
  ConstMatrixView upper;

  ConstMatrixView band(Index first) const {
    return upper.block(first, first, std::min(PackedTriangle::height, size() - first), size() - first);
  }
  Index size() const { return upper.rows; }
};

template <Index Width, class Triangle>
void back(const Triangle& upper, double* x) {
  constexpr Index height = PackedTriangle::height;
  for (Index first = (upper.size() + height - 1) / height * height - height; first >= 0; first -= height) {
    const ConstMatrixView band = upper.band(first);
    double* own = x + Width * first;
    product<Width>(band.block(0, band.rows, band.rows, band.cols - band.rows), own + Width * band.rows, own,
                   upwards);
    for (Index i = band.rows - 1; i >= 0; --i) {
      auto sum = Entries<Width>::at(own, i);
      for (Index j = band.rows - 1; j > i; --j) sum.subtract(band(i, j), Entries<Width>::at(own, j));
      sum.scale(1 / band(i, i));
      sum.put(own, i);
    }
  }
}

template <Index Width, class Triangle>
void forward(const Triangle& upper, double* x) {
  for (Index first = 0; first < upper.size(); first += PackedTriangle::height) {
    const ConstMatrixView band = upper.band(first);
    double* own = x + Width * first;
    for (Index j = 0; j < band.rows; ++j) {
      auto sum = Entries<Width>::at(own, j);
      for (Index i = 0; i < j; ++i) sum.subtract(band(i, j), Entries<Width>::at(own, i));
      sum.scale(1 / band(j, j));
      sum.put(own, j);
    }
    transposed_product<Width>(band.block(0, band.rows, band.rows, band.cols - band.rows), own,
                              own + Width * band.rows);
  }
}

template <class Triangle>
void back(const Triangle& upper, double* x, int width) {
  width == 1 ? back<1>(upper, x) : width == 4 ? back<4>(upper, x) : back<8>(upper, x);
}

template <class Triangle>
void forward(const Triangle& upper, double* x, int width) {
  width == 1 ? forward<1>(upper, x) : width == 4 ? forward<4>(upper, x) : forward<8>(upper, x);
}

}  // namespace

void subtract_product(ConstMatrixView a, const double* x, double* y, int width) {
  (width == 1 ? product<1> : width == 4 ? product<4> : product<8>)(a, x, y, downwards);
}

void subtract_transposed_product(ConstMatrixView a, const double* x, double* y, int width) {
  (width == 1 ? transposed_product<1> : width == 4 ? transposed_product<4> : transposed_product<8>)(a, x, y);
}

PackedTriangle::PackedTriangle(ConstMatrixView upper) : size_(upper.rows) {
  values_.reserve(size_ * (size_ + height) / 2);
  for (Index i = 0; i < size_; ++i)
    values_.insert(values_.end(), upper.row(i) + i / height * height, upper.row(i) + size_);
}

void substitute_back(ConstMatrixView upper, double* x, int width) { back(Unpacked{upper}, x, width); }
void substitute_back(const PackedTriangle& upper, double* x, int width) { back(upper, x, width); }
void substitute_forward(ConstMatrixView upper, double* x, int width) { forward(Unpacked{upper}, x, width); }
void substitute_forward(const PackedTriangle& upper, double* x, int width) { forward(upper, x, width); }

}  // namespace jetspan::detail
