#pragma once

// A narrow network in one kernel. Each block copies the weights to shared memory, takes tile after tile
// through every layer, the tape and back, and writes its share of the gradient once, at the end.

#include "cuda/kernels/residuals.h"

namespace jetspan::detail::gpu {

/// Where everything lies in shared memory, in doubles. x comes first.
struct FusedPlan {
  struct Layer {
    int fan_in, width;
    int weights;  ///< In x, and in the sums.
    int input, z, y;
  };
  static constexpr int max_depth = 16;

  Layer layers[max_depth]{};  // NOLINT: as above
  int depth = 0;
  int stride = 0;  ///< Between units.
  int x_size = 0, sums = 0, radial_z = 0, outputs = 0, registers = 0, adjoint = 0, next_adjoint = 0, size = 0;
  bool learn_radial = false;
};

template <bool WithReverse>
struct Fused {
  NetworkView network;
  FusedPlan plan;
  Batch batch;
  int blocks;
  const double* x;
  double* values;
  Seeds seeds;
  double* partial_sums;  ///< Blocks x `network.sum_count()`.

  Grid grid() const { return {blocks, plan.size}; }

  template <class Threads>
  JETSPAN_HOST_DEVICE void operator()(const Threads& threads) const {
    const int sum_count = static_cast<int>(network.sum_count());
    double* const sums = threads.shared + plan.sums;
    threads.each(sum_count, [&](int i) {
      if (i < plan.x_size) threads.shared[i] = x[i];
      sums[i] = 0;
    });
    for (Index index = threads.index; index < batch.tiles; index += blocks) {
      const Tile tile = batch.tile(index);
      forward(threads, tile);
      if constexpr (WithReverse) reverse(threads, tile);
    }
    if constexpr (WithReverse)
      threads.each(sum_count, [&](int i) { partial_sums[threads.index * sum_count + i] = sums[i]; });
  }

  template <class Threads>
  JETSPAN_HOST_DEVICE void forward(const Threads& threads, const Tile& tile) const {
    double* const memory = threads.shared;
    const auto jets = [&](int offset) { return Columns{memory + offset, plan.stride}; };
    write_inputs(threads, tile, network, memory, jets(plan.radial_z), jets(plan.layers[0].input));
    for (int l = 0; l < plan.depth; ++l) {
      const FusedPlan::Layer& layer = plan.layers[l];
      const SmallProduct dense{tile.rows(),
                               layer.width,
                               layer.fan_in + 1,
                               {memory + layer.input, 1, plan.stride},
                               {memory + layer.weights, layer.width, 1},
                               {memory + layer.z, 1, plan.stride},
                               false};
      threads.each(dense.items(), dense);
      activate(threads, tile, network.activation, layer.width + 1, layer.width, jets(layer.z), jets(layer.y));
    }
    write_outputs(threads, tile, network, memory, 0, network.last_width + 1,
                  jets(plan.layers[plan.depth - 1].y), jets(plan.outputs));
    run_tape(threads, tile, network, memory, jets(plan.outputs), 1, memory + plan.registers, values);
  }

  template <class Threads>
  JETSPAN_HOST_DEVICE void reverse(const Threads& threads, const Tile& tile) const {
    double* const memory = threads.shared;
    const auto jets = [&](int offset) { return Columns{memory + offset, plan.stride}; };
    const Sink sink{memory + plan.sums};
    int adjoint = plan.adjoint;
    seed_outputs(threads, tile, network, memory, seeds, memory + plan.registers, jets(plan.outputs), sink);
    emit_output_weights(threads, tile, network, 0, network.last_width + 1,
                        jets(plan.layers[plan.depth - 1].y), jets(plan.outputs), sink);
    for (int l = plan.depth - 1; l >= 0; --l) {
      const FusedPlan::Layer& layer = plan.layers[l];
      const int below = plan.adjoint + plan.next_adjoint - adjoint;
      each_unit(threads, tile, layer.width, [&](int lane, int unit) {
        const double* const z = &jets(layer.z)(lane, unit);
        double* const own = &jets(adjoint)(lane, unit);
        if (l == plan.depth - 1)
          reverse_output(tile, network, memory, unit, jets(plan.outputs).from(lane), own);
        reverse_at(tile,
                   network.activation == Activation::tanh ? tanh_derivatives(jets(layer.y)(lane, unit))
                                                          : derivatives_at(network.activation, *z),
                   z, own);
      });
      const SmallProduct weights{layer.fan_in + 1,
                                 layer.width,
                                 tile.rows(),
                                 {memory + layer.input, plan.stride, 1},
                                 {memory + adjoint, 1, plan.stride},
                                 {sink.data + layer.weights, layer.width, 1},
                                 true};
      const SmallProduct inputs{tile.rows(),
                                l > 0 || plan.learn_radial ? layer.fan_in : 0,
                                layer.width,
                                {memory + adjoint, 1, plan.stride},
                                {memory + layer.weights, 1, layer.width},
                                {memory + below, 1, plan.stride},
                                false};
      // The two are independent, and share a phase.
      const int second = weights.items();
      threads.each(second + inputs.items(), [&](int item) {
        if (item >= second) {
          inputs(item - second);
        } else {
          weights(item);
        }
      });
      adjoint = below;
    }
    if (plan.learn_radial)
      reverse_radial(threads, tile, network, memory, jets(plan.radial_z), jets(adjoint), sink);
  }
};

struct FusedResiduals : Fused<false> {
  static constexpr const char* name = "FusedResiduals";
};
struct FusedGradient : Fused<true> {
  static constexpr const char* name = "FusedGradient";
};

/// Enough for one thread for each unit and point of a usual tile: 21 x 24.
constexpr int fused_block_size = 512;
template <>
inline constexpr int threads_of<FusedResiduals> = fused_block_size;
template <>
inline constexpr int threads_of<FusedGradient> = fused_block_size;

}  // namespace jetspan::detail::gpu
