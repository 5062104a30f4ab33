#pragma once

// The output layer and the residual tape, as phases over one tile. `registers` is registers x lanes.

#include "cuda/kernels/jets.h"
#include "cuda/kernels/small_product.h"

namespace jetspan::detail::gpu {

/// What a reverse sweep differentiates.
struct Seeds {
  enum class Kind {
    loss,      ///< The loss. `values` are the residuals, and their squares are summed for each term.
    product,   ///< -values . r
    jacobian,  ///< One output of each point.
    system,    ///< The same, with -r, from the tape's `values`, as one more column.
  };
  Kind kind = Kind::loss;
  const double* values = nullptr;
  int output = 0;

  JETSPAN_HOST_DEVICE bool has_every_output() const { return kind == Kind::loss || kind == Kind::product; }
};

/// With theta = log s, a term of the loss is exp(-2 theta) L / 2 + theta.
JETSPAN_HOST_DEVICE inline double term_weight(const NetworkView& network, const double* x, int term) {
  return network.balanced_terms == 0 ? 1 : 0.5 * ::exp(-2 * x[network.balance_offset + term]);
}

/// What `units` units from `first` on, with jets y, add to each unknown.
template <class Threads>
JETSPAN_HOST_DEVICE void write_outputs(const Threads& threads, const Tile& tile, const NetworkView& network,
                                       const double* x, int first, int units, Columns y, Columns outputs) {
  const int rows = tile.rows();
  threads.each(network.unknowns * rows, [&](int item) {
    const int unknown = item / rows, row = item % rows;
    const double* weights = x + network.output_weight(unknown, first);
    double sum = 0;
    for (int unit = 0; unit < units; ++unit) sum += weights[unit] * y(row, unit);
    outputs(row, unknown) = sum;
  });
}

/// Runs the tape, and writes factor * f to `values`. `outputs` holds the unknowns as sums of `parts` parts.
template <class Threads>
JETSPAN_HOST_DEVICE void run_tape(const Threads& threads, const Tile& tile, const NetworkView& network,
                                  const double* x, Columns outputs, int parts, double* registers,
                                  double* values) {
  const BlockView& block = tile.block;
  const int first_given = block.reads.size + block.parameter_count;
  each_unit(threads, tile, first_given + block.given_count, [&](int lane, int input) {
    double value = 0;
    if (input >= first_given) {
      value = block.givens[(input - first_given) * block.points + tile.point(lane)];
    } else if (input >= block.reads.size) {
      value = x[network.scalar_offset + input - block.reads.size];
    } else {
      const BlockView::Read read = block.reads[input];
      for (int part = 0; part < parts; ++part)
        value += outputs(read.channel * tile.lanes + lane, part * network.unknowns + read.unknown);
    }
    registers[input * tile.lanes + lane] = value;
  });
  threads.each(tile.count, [&](int lane) {
    interpret(block.code.items, block.code.size, registers + lane, tile.lanes);
    const Index point = tile.first + lane;
    for (int output = 0; output < block.outputs.size; ++output)
      values[block.value_offset + output * block.points + point] =
          block.factors[point] * registers[block.outputs[output] * tile.lanes + lane];
  });
}

/// The seeds at one point of a tile.
class PointSeeds {
 public:
  JETSPAN_HOST_DEVICE PointSeeds(const Tile& tile, int lane, const NetworkView& network, const double* x,
                                 const Seeds& seeds, const double* registers)
      : block_(tile.block),
        seeds_(seeds),
        registers_(registers + lane),
        lanes_(tile.lanes),
        point_(tile.first + lane),
        factor_(block_.factors[point_]) {
    if (seeds.kind == Seeds::Kind::loss) factor_ *= 2 * term_weight(network, x, block_.term);
    if (seeds.kind == Seeds::Kind::product) factor_ = -factor_;
  }

  /// Calls `use(input, adjoint)` for each partial derivative of the seeded outputs.
  template <class Use>
  JETSPAN_HOST_DEVICE void for_each_partial(const Use& use) const {
    for (int k = 0; k < block_.partials.size; ++k) {
      const BlockView::Partial partial = block_.partials[k];
      const double slope = factor_ * registers_[partial.place * lanes_];
      if (seeds_.has_every_output()) {
        use(partial.input, slope * of_residual(partial.output));
      } else if (partial.output == seeds_.output) {
        use(partial.input, slope);
      }
    }
  }

  /// The point's share of the column that follows the derivatives: a sum of squares, or a right-hand side.
  JETSPAN_HOST_DEVICE double last_column() const {
    if (seeds_.kind == Seeds::Kind::system)
      return -seeds_.values[block_.value_offset + seeds_.output * block_.points + point_];
    double squares = 0;
    if (block_.span == 1 || point_ % block_.span == 0)
      for (int output = 0; output < block_.outputs.size; ++output)
        squares += of_residual(output) * of_residual(output);
    return squares;
  }

 private:
  JETSPAN_HOST_DEVICE double of_residual(int output) const {
    const Index place = output * block_.points + point_;
    return seeds_.values[block_.residual_offset + (block_.span == 1 ? place : place / block_.span)];
  }

  const BlockView& block_;
  const Seeds& seeds_;
  const double* registers_;
  int lanes_;
  Index point_;
  double factor_;
};

/// Writes the adjoint of the unknowns' jets, and emits the columns from the model's parameters on.
template <class Threads>
JETSPAN_HOST_DEVICE void seed_outputs(const Threads& threads, const Tile& tile, const NetworkView& network,
                                      const double* x, const Seeds& seeds, double* registers, Columns adjoint,
                                      const Sink& sink) {
  const BlockView& block = tile.block;
  const bool has_last_column = seeds.kind == Seeds::Kind::loss || seeds.kind == Seeds::Kind::system;
  double* const spare = registers + block.registers * tile.lanes;
  threads.each(tile.lanes, [&](int lane) {
    for (int unknown = 0; unknown < network.unknowns; ++unknown)
      for (int row = lane; row < tile.rows(); row += tile.lanes) adjoint(row, unknown) = 0;
    if (lane >= tile.count) return;
    const PointSeeds here(tile, lane, network, x, seeds, registers);
    here.for_each_partial([&](int input, double value) {
      if (input < block.reads.size)
        adjoint(block.reads[input].channel * tile.lanes + lane, block.reads[input].unknown) += value;
    });
    if (has_last_column) spare[lane] = here.last_column();
  });
  if (network.scalars > 0) {
    sink.emit(threads, tile, network.scalar_offset, network.scalars, [&](int scalar, int lane) {
      double sum = 0;
      PointSeeds(tile, lane, network, x, seeds, registers).for_each_partial([&](int input, double value) {
        if (input == block.reads.size + scalar) sum += value;
      });
      return sum;
    });
  }
  if (has_last_column) {
    const int term = seeds.kind == Seeds::Kind::loss && network.balanced_terms > 0 ? block.term : 0;
    sink.emit(threads, tile, network.balance_offset + term, 1, [&](int, int lane) { return spare[lane]; });
  }
}

/// Emits the output weights of `units` units from `first` on, whose jets are y.
template <class Threads>
JETSPAN_HOST_DEVICE void emit_output_weights(const Threads& threads, const Tile& tile,
                                             const NetworkView& network, int first, int units, Columns y,
                                             Columns output_adjoint, const Sink& sink) {
  if (!sink.per_point) {
    const SmallProduct sums{units,
                            network.unknowns,
                            tile.rows(),
                            {y.data, static_cast<int>(y.stride), 1},
                            {output_adjoint.data, 1, static_cast<int>(output_adjoint.stride)},
                            {sink.start(tile, network.output_weight(0, first)), 1, network.last_width + 1},
                            true};
    return threads.each(sums.items(), sums);
  }
  for (int unknown = 0; unknown < network.unknowns; ++unknown)
    sink.emit(threads, tile, network.output_weight(unknown, first), units, [&](int unit, int lane) {
      return weight_derivative(tile, &y(lane, unit), &output_adjoint(lane, unknown));
    });
}

/// The adjoint of one unit of the last layer, at the lane where `output_adjoint` and `adjoint` start.
JETSPAN_HOST_DEVICE inline void reverse_output(const Tile& tile, const NetworkView& network, const double* x,
                                               int unit, Columns output_adjoint, double* adjoint) {
  for (int row = 0; row < tile.rows(); row += tile.lanes) {
    double sum = 0;
    for (int unknown = 0; unknown < network.unknowns; ++unknown)
      sum += x[network.output_weight(unknown, unit)] * output_adjoint(row, unknown);
    adjoint[row] = sum;
  }
}

}  // namespace jetspan::detail::gpu
