#pragma once

// The kernels between the cuBLAS products of a wide network. Their `Columns` hold a whole batch, in global
// memory. The last layer is the widest in the papers' methods, so its activations are never stored: they are
// computed into shared memory where they are needed.

#include "cuda/kernels/residuals.h"

namespace jetspan::detail::gpu {

/// What every kernel here is given. A block takes one tile, or one tile of one slab of units.
struct Pass {
  NetworkView network;
  Batch batch;
  const double* x;
  int slab;           ///< Units.
  int shared_stride;  ///< At least the rows of any tile.
  double* registers;
  Index register_stride;  ///< Between tiles.

  JETSPAN_HOST_DEVICE int slabs(int units) const { return (units + slab - 1) / slab; }
  Grid grid_of_slabs(int units, int shared_slabs = 0) const {
    return {Index{batch.tiles} * slabs(units), Index{shared_slabs} * slab * shared_stride};
  }
  /// A grid has fewer than 2^31 blocks, and a division of that size is the cheaper.
  JETSPAN_HOST_DEVICE Tile tile(Index block) const {
    return batch.tile(static_cast<int>(block) % batch.tiles);
  }
  JETSPAN_HOST_DEVICE int part(Index block) const { return static_cast<int>(block) / batch.tiles; }
  JETSPAN_HOST_DEVICE double* registers_of(const Tile& tile) const {
    return registers + tile.index * register_stride;
  }
};

struct InputJets {
  static constexpr const char* name = "InputJets";
  Pass pass;
  Columns radial_z, y;

  Grid grid() const { return {pass.batch.tiles}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    write_inputs(threads, tile, pass.network, pass.x, radial_z.from(tile.row), y.from(tile.row));
  }
};

struct Activate {
  static constexpr const char* name = "Activate";
  Pass pass;
  int width;
  Columns z, y;

  Grid grid() const { return pass.grid_of_slabs(width + 1); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    const int first = pass.part(threads.index) * pass.slab;
    activate(threads, tile, pass.network.activation, at_most(pass.slab, width + 1 - first), width - first,
             z.from(tile.row, first), y.from(tile.row, first));
  }
};

/// The last activation and the output layer. Each slab writes its own part of every unknown.
struct OutputLayer {
  static constexpr const char* name = "OutputLayer";
  Pass pass;
  Columns z, outputs;

  Grid grid() const { return pass.grid_of_slabs(pass.network.last_width + 1, 1); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const NetworkView& network = pass.network;
    const Tile tile = pass.tile(threads.index);
    const int part = pass.part(threads.index), first = part * pass.slab;
    const int units = at_most(pass.slab, network.last_width + 1 - first);
    const Columns y{threads.shared, pass.shared_stride};
    prefetch(threads, tile, at_most(pass.slab, network.last_width - first), z.from(tile.row, first));
    activate(threads, tile, network.activation, units, network.last_width - first, z.from(tile.row, first),
             y);
    write_outputs(threads, tile, network, pass.x, first, units, y,
                  outputs.from(tile.row, part * network.unknowns));
  }
};

struct RunTape {
  static constexpr const char* name = "RunTape";
  Pass pass;
  Columns outputs;
  int parts;  ///< Of each unknown.
  double* values;

  Grid grid() const { return {pass.batch.tiles}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    run_tape(threads, tile, pass.network, pass.x, outputs.from(tile.row), parts, pass.registers_of(tile),
             values);
  }
};

struct SeedOutputs {
  static constexpr const char* name = "SeedOutputs";
  Pass pass;
  Seeds seeds;
  Columns output_adjoint;
  Sink sink;

  Grid grid() const { return {pass.batch.tiles}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    seed_outputs(threads, tile, pass.network, pass.x, seeds, pass.registers_of(tile),
                 output_adjoint.from(tile.row), sink);
  }
};

/// Emits the output weights' columns, which is the assembly of rows. Then, unless `adjoint` is null, goes
/// back through the last activation.
struct ReverseOutputLayer {
  static constexpr const char* name = "ReverseOutputLayer";
  Pass pass;
  Columns z, output_adjoint, adjoint;
  Sink sink;

  Grid grid() const {
    return pass.grid_of_slabs(pass.network.last_width + 1, adjoint.data == nullptr ? 1 : 2);
  }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const NetworkView& network = pass.network;
    const Tile tile = pass.tile(threads.index);
    const int first = pass.part(threads.index) * pass.slab, left = network.last_width - first;
    const int units = at_most(pass.slab, left + 1);
    const Columns y{threads.shared, pass.shared_stride}, here = z.from(tile.row, first);
    const Columns seeds = output_adjoint.from(tile.row);
    prefetch(threads, tile, at_most(pass.slab, left), here);
    each_unit(threads, tile, units, [&](int lane, int unit) {
      if (unit == left) return write_constant_unit(tile, &y(lane, unit));
      const Derivatives s = derivatives_at(network.activation, here(lane, unit));
      compose_at(tile, s, &here(lane, unit), &y(lane, unit));
      if (adjoint.data == nullptr) return;
      double* const own = &y(lane, pass.slab + unit);
      reverse_output(tile, network, pass.x, first + unit, seeds.from(lane), own);
      reverse_at(tile, s, &here(lane, unit), own);
      for (int row = 0; row < tile.rows(); row += tile.lanes)
        adjoint(tile.row + row + lane, first + unit) = own[row];
    });
    emit_output_weights(threads, tile, network, first, units, y, seeds, sink);
  }
};

struct ReverseActivate {
  static constexpr const char* name = "ReverseActivate";
  Pass pass;
  int width;
  Columns z, adjoint;

  Grid grid() const { return pass.grid_of_slabs(width); }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    const int first = pass.part(threads.index) * pass.slab;
    reverse_activate(threads, tile, pass.network.activation, at_most(pass.slab, width - first),
                     z.from(tile.row, first), adjoint.from(tile.row, first));
  }
};

/// A dense layer's columns of a Jacobian. A block takes the weights from one input.
struct WeightRows {
  static constexpr const char* name = "WeightRows";
  Pass pass;
  int fan_in, width;
  Index offset;
  Columns input, adjoint;
  Sink sink;

  Grid grid() const { return {Index{pass.batch.tiles} * (fan_in + 1)}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    const Index from = pass.part(threads.index);
    sink.emit(threads, tile, offset + from * width, width, [&](int unit, int lane) {
      return weight_derivative(tile, &input(tile.row + lane, from), &adjoint(tile.row + lane, unit));
    });
  }
};

struct ReverseRadial {
  static constexpr const char* name = "ReverseRadial";
  Pass pass;
  Columns z, adjoint;
  Sink sink;

  Grid grid() const { return {pass.batch.tiles}; }
  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const Tile tile = pass.tile(threads.index);
    reverse_radial(threads, tile, pass.network, pass.x, z.from(tile.row), adjoint.from(tile.row), sink);
  }
};

}  // namespace jetspan::detail::gpu
