#pragma once

// What kernels see: plain structures, passed by value, whose pointers are into the device's memory.
//
// A kernel is a structure with a `name`, a `grid()`, and a call operator that takes the `Threads` of one
// block. It is written as a sequence of phases:
//
//     threads.each(count, [&](int item) { ... });   // shares the items among the threads, then a barrier
//
// Code between phases is the same for every thread, and touches nothing that a phase writes. That is what
// lets the host run the same body one thread after another. `threads.index` is the block's place in the grid
// and `threads.shared` its shared memory.

#include "autodiff/instruction.h"
#include "autodiff/jet_rules.h"
#include "jetspan/options.h"

namespace jetspan::detail::gpu {

struct Grid {
  Index blocks = 0;
  Index shared = 0;  ///< Doubles for each block.
};

constexpr int block_size = 256;
template <class Kernel>
constexpr int threads_of = block_size;

JETSPAN_HOST_DEVICE constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
JETSPAN_HOST_DEVICE constexpr int at_most(int limit, Index value) {
  return value < limit ? static_cast<int>(value) : limit;
}

/// Matrices and their columns start at whole lines of the card's cache.
constexpr Index line_doubles = 16;
constexpr Index whole_lines(Index doubles) { return divide_up(doubles, line_doubles) * line_doubles; }

/// A matrix, column by column, as cuBLAS and cuSOLVER want it.
struct Columns {
  double* data = nullptr;
  Index stride = 0;

  JETSPAN_HOST_DEVICE double& operator()(Index row, Index column) const {
    return data[column * stride + row];
  }
  JETSPAN_HOST_DEVICE Columns from(Index row, Index column = 0) const {
    return {data + column * stride + row, stride};
  }
};

template <class Item>
struct List {
  const Item* items = nullptr;
  int size = 0;

  JETSPAN_HOST_DEVICE const Item& operator[](int i) const { return items[i]; }
};

/// A `PointBlock` and its `JetFormula`.
struct BlockView {
  struct Read {
    int unknown, channel;
  };
  struct Partial {
    int output, input;
    int place;  ///< The register that holds it.
  };

  Index points = 0, span = 1;
  Index residual_offset = 0;
  /// Where factor * f goes, outputs x points. With a span of 1 these are the residuals themselves.
  Index value_offset = 0;
  int term = 0;
  const double* inputs = nullptr;  ///< The points, mapped, one after another.
  const double* givens = nullptr;  ///< Givens x points.
  const double* factors = nullptr;

  List<Channel> channels;
  List<JetTerm> terms;
  JetShape shape;

  List<Instruction> code;
  List<Read> reads;
  List<int> outputs;  ///< The register that holds each.
  List<Partial> partials;
  int parameter_count = 0, given_count = 0;
  int registers = 0;  ///< Of the program. Kernels have one more, for their own use.
};

/// A `Layout`, without its dense layers.
struct NetworkView {
  int inputs = 0, centers = 0, unknowns = 0, scalars = 0, balanced_terms = 0;
  int last_width = 0;
  Activation activation = Activation::tanh;
  RadialFunction radial = RadialFunction::gaussian;
  double imq_power = 0;
  const double* scale = nullptr;  ///< Of the input map.
  Index output_offset = 0, scalar_offset = 0, balance_offset = 0;

  JETSPAN_HOST_DEVICE int first_fan_in() const { return centers > 0 ? centers : inputs; }
  JETSPAN_HOST_DEVICE Index output_weight(int unknown, int unit) const {
    return output_offset + Index{unknown} * (last_width + 1) + unit;
  }
  /// A gradient, with the sum of squares of each term of the loss in place of its learned weight.
  JETSPAN_HOST_DEVICE Index sum_count() const {
    return balance_offset + (balanced_terms > 0 ? balanced_terms : 1);
  }
};

constexpr int max_lanes = 32;

/// A few points of one block. A layer's jets have one column for each unit, and the tile's rows among them
/// are (channel, lane), so that neighbouring threads take neighbouring points. Lanes past `count` repeat
/// the last point, and have a zero adjoint.
struct Tile {
  const BlockView& block;
  int index;    ///< In its batch.
  Index row;    ///< The first, in its batch.
  Index first;  ///< Among the block's points.
  int count, lanes;
  int channels = block.channels.size;  ///< With `shape`, copies that stay in registers.
  JetShape shape = block.shape;

  JETSPAN_HOST_DEVICE int rows() const { return channels * lanes; }
  JETSPAN_HOST_DEVICE Index point(int lane) const { return first + (lane < count ? lane : count - 1); }
};

/// The tiles of one launch. They may come from several blocks.
struct Batch {
  struct Segment {
    const BlockView* block;
    Index first, count, first_row;
    int lanes, first_tile;
  };
  static constexpr int max_segments = 16;

  Segment segments[max_segments]{};  // NOLINT: std::array is not callable on a device
  int segment_count = 0, tiles = 0;
  Index rows = 0;

  JETSPAN_HOST_DEVICE Tile tile(Index index) const {
    int s = 0;
    while (s + 1 < segment_count && segments[s + 1].first_tile <= index) ++s;
    const Segment& segment = segments[s];
    const Index skipped = (index - segment.first_tile) * segment.lanes;
    return {*segment.block,
            static_cast<int>(index),
            segment.first_row + skipped * segment.block->channels.size,
            segment.first + skipped,
            at_most(segment.lanes, segment.count - skipped),
            segment.lanes};
  }
};

/// Where derivatives with respect to x go. Each point writes a row of a Jacobian, or each tile adds its
/// points' sum to a row that no other block touches. So nothing needs an atomic operation.
struct Sink {
  double* data = nullptr;
  Index tile_stride = 0, column_stride = 1;
  Index first_column = 0;  ///< The place in x of the column at `data`.
  bool per_point = false;

  JETSPAN_HOST_DEVICE double* start(const Tile& tile, Index column) const {
    return data + tile.index * tile_stride + (column - first_column) * column_stride;
  }

  /// One phase. `entry(k, lane)` is that point's derivative for column `first + k`.
  template <class Threads, class Entry>
  JETSPAN_HOST_DEVICE void emit(const Threads& threads, const Tile& tile, Index first, int count,
                                const Entry& entry) const {
    double* const to = start(tile, first);
    if (per_point) {
      threads.each(count * tile.lanes, [&](int item) {
        const int k = item / tile.lanes, lane = item % tile.lanes;
        if (lane < tile.count) to[k * column_stride + lane] = entry(k, lane);
      });
    } else {
      threads.each(count, [&](int k) {
        double sum = 0;
        for (int lane = 0; lane < tile.count; ++lane) sum += entry(k, lane);
        to[k * column_stride] += sum;
      });
    }
  }
};

}  // namespace jetspan::detail::gpu
