#pragma once

// The rows of all patches, from their `PatchRows`.

#include <cstdint>

#include "cuda/kernels/fronts.h"
#include "cuda/kernels/matrices.h"

namespace jetspan::detail::gpu {

/// Adds every run of a patch to rows that start as zero. A block takes a panel's width of one patch's wave
/// vectors, and the runs in turn: those that reach the same rows add up in their own order.
struct AssembleWaves {
  static constexpr const char* name = "AssembleWaves";

  /// The terms of one output of a run that read one unknown. Its places are among `numbers`, except as said.
  struct Piece {
    Index target = 0;  ///< Among `rows`: the output's first row, at the unknown's first column.
    Index points = 0, factors = 0;
    /// `moments` x points: a matrix S. The rows X become X + S'S X, or if summed the one row S X.
    Index weights = 0;
    int moments = 0;
    int stride = 0, point_count = 0;
    int first_term = 0, terms = 0;  ///< Among `derivatives`.
    bool summed = false;
  };
  struct Strip {
    Index vectors = 0;  ///< Among `numbers`.
    int axes = 0, pairs = 0, first_pair = 0;
    int first_piece = 0, last_piece = 0;
  };

  List<Strip> strips;
  const Piece* pieces;
  const std::uint64_t* derivatives;  ///< As `MultiIndex::bits`.
  const double* numbers;
  double* rows;

  Grid grid() const { return {strips.size, Index{2} * together * block_size}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Strip strip = strips.items[threads.index];
    for (int p = strip.first_piece; p < strip.last_piece; ++p)
      for (int first = 0; first == 0 || first < pieces[p].moments; first += together)
        add_moments(threads, strip, pieces[p], first);
  }

 private:
  static constexpr int together = 4;  ///< Moments that one pass over the points takes.
  struct Pair {
    double sine = 0, cosine = 0;
  };

  /// Adds what the moments from `first` on contribute, and with the first of them X itself. X is worked out
  /// again in each pass, since the rows may also hold other runs.
  template <class Threads>
  JETSPAN_HOST_DEVICE void add_moments(const Threads& threads, const Strip& strip, const Piece& piece,
                                       int first) const {
    const int count = at_most(together, piece.moments - first);
    const auto weight = [&](int k, int point) {
      return k < count ? numbers[piece.weights + Index{first + k} * piece.point_count + point] : 0;
    };
    const auto sines = [&](int k) { return threads.shared + Index{k} * block_size; };
    const auto cosines = [&](int k) { return sines(together + k); };
    const auto add = [&](int row, int pair, Pair value) {
      double* const to = rows + piece.target + Index{row} * piece.stride + pair;
      const Pair before{to[0], to[strip.pairs]};
      to[0] = before.sine + value.sine;
      to[strip.pairs] = before.cosine + value.cosine;
    };

    threads.each(block_size, [&](int item) {
      const int pair = strip.first_pair + item % panel_width;
      if (pair >= strip.pairs) return;
      Pair sums[together];
      for (int point = item / panel_width; point < piece.point_count; point += warps) {
        const Pair value = entries(strip, piece, point, pair);
        for (int k = 0; k < together; ++k) {
          sums[k].sine += weight(k, point) * value.sine;
          sums[k].cosine += weight(k, point) * value.cosine;
        }
        if (first == 0 && !piece.summed) add(point, pair, value);
      }
      for (int k = 0; k < together; ++k) sines(k)[item] = sums[k].sine, cosines(k)[item] = sums[k].cosine;
    });
    if (count == 0) return;
    threads.each(piece.summed ? panel_width : block_size, [&](int item) {
      const int lane = item % panel_width, pair = strip.first_pair + lane;
      if (pair >= strip.pairs) return;
      Pair sums[together];
      for (int k = 0; k < together; ++k)
        sums[k] = {sum_of_warps(sines(k), lane), sum_of_warps(cosines(k), lane)};
      if (piece.summed) return add(0, pair, sums[0]);
      for (int point = item / panel_width; point < piece.point_count; point += warps) {
        Pair value;
        for (int k = 0; k < together; ++k) {
          value.sine += weight(k, point) * sums[k].sine;
          value.cosine += weight(k, point) * sums[k].cosine;
        }
        add(point, pair, value);
      }
    });
  }

  /// With P = sum of factor * (i k)^derivative: the imaginary and the real part of P exp(i k.z).
  JETSPAN_HOST_DEVICE Pair entries(const Strip& strip, const Piece& piece, int point, int pair) const {
    const auto k = [&](int axis) { return numbers[strip.vectors + Index{axis} * strip.pairs + pair]; };
    double phase = 0, sine = 0, cosine = 0, re = 0, im = 0;
    for (int axis = 0; axis < strip.axes; ++axis)
      phase += k(axis) * numbers[piece.points + Index{point} * strip.axes + axis];
    ::sincos(phase, &sine, &cosine);
    for (int term = 0; term < piece.terms; ++term) {
      double power = 1;
      int order = 0;
      for (std::uint64_t rest = derivatives[piece.first_term + term]; rest != 0; rest <<= 8, ++order)
        power *= k(static_cast<int>(rest >> 56) - 1);
      const double factor = numbers[piece.factors + Index{term} * piece.point_count + point];
      const double signed_power = order % 4 < 2 ? power : -power;
      if (order % 2 == 0) {
        re += factor * signed_power;
      } else {
        im += factor * signed_power;
      }
    }
    return {re * sine + im * cosine, re * cosine - im * sine};
  }
};

/// The entries of the shared columns.
struct PlaceEntries {
  static constexpr const char* name = "PlaceEntries";
  struct Entry {
    Index place;
    double value;
  };
  const Entry* entries;
  Index count;
  double* rows;

  Grid grid() const { return grid_of_entries(count); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    each_entry(threads, count, [&](Index i) { rows[entries[i].place] = entries[i].value; });
  }
};

}  // namespace jetspan::detail::gpu
