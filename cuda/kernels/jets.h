#pragma once

// The pointwise layers, and their reverse sweeps, as phases over one tile. Each `Columns` starts at the
// tile's first row, in global or in shared memory.
//
// A layer's output has one unit more than its width: the constant 1, which carries the next layer's biases.

#include "cuda/kernels/views.h"
#include "nn/activation_rules.h"
#include "nn/radial_rules.h"

namespace jetspan::detail::gpu {

/// Calls `use(UnrolledJet<...>{})` for the commonest shapes, and says whether it did.
template <class Use>
JETSPAN_HOST_DEVICE bool with_common_jet(const JetShape& shape, const Use& use) {
  const auto is = [&](int first, int second, SecondOrder kind) {
    return shape.first == first && shape.second == second && shape.kind == kind;
  };
  constexpr SecondOrder pure = SecondOrder::pure, summed = SecondOrder::summed;
  if (is(2, 1, pure)) {
    use(UnrolledJet<2, 1, pure>{});
  } else if (is(2, 2, summed)) {
    use(UnrolledJet<2, 2, summed>{});
  } else if (is(2, 2, pure)) {
    use(UnrolledJet<2, 2, pure>{});
  } else if (is(1, 1, pure)) {
    use(UnrolledJet<1, 1, pure>{});
  } else if (is(3, 2, summed)) {
    use(UnrolledJet<3, 2, summed>{});
  } else {
    return false;
  }
  return true;
}

/// A table of terms indexes the derivatives at run time, which moves them out of registers. It gets a copy.
JETSPAN_HOST_DEVICE inline Derivatives copy_of(const Derivatives& s) {
  return {{s.of_order[0], s.of_order[1], s.of_order[2], s.of_order[3], s.of_order[4], s.of_order[5]}};
}

JETSPAN_HOST_DEVICE inline void compose_at(const Tile& tile, const Derivatives& s, const double* z,
                                           double* y) {
  const auto unrolled = [&](auto jet) { jet.compose(s.of_order[1], s.of_order[2], z, y, tile.lanes); };
  if (!with_common_jet(tile.shape, unrolled))
    compose(tile.block.terms.items, tile.block.terms.size, copy_of(s), z, y, tile.lanes);
  y[0] = s.of_order[0];
}

JETSPAN_HOST_DEVICE inline void reverse_at(const Tile& tile, const Derivatives& s, const double* z,
                                           double* adjoint) {
  const auto unrolled = [&](auto jet) {
    jet.reverse(s.of_order[1], s.of_order[2], s.of_order[3], z, adjoint, tile.lanes);
  };
  if (!with_common_jet(tile.shape, unrolled))
    reverse_compose(tile.block.terms.items, tile.block.terms.size, copy_of(s), z, adjoint, tile.lanes);
}

JETSPAN_HOST_DEVICE inline Derivatives derivatives_at(Activation kind, double z) {
  double p = 0, q = 0;
  if (is_periodic(kind)) {
    ::sincos(z, &p, &q);
  } else {
    p = ::tanh(tanh_factor(kind) * z);
  }
  return activation_derivatives(kind, z, p, q);
}

/// Starts to load the jets z of `units` units from global memory, which then arrive while the activations of
/// the first are computed.
template <class Threads>
JETSPAN_HOST_DEVICE void prefetch([[maybe_unused]] const Threads& threads, [[maybe_unused]] const Tile& tile,
                                  [[maybe_unused]] int units, [[maybe_unused]] Columns z) {
#ifdef __CUDA_ARCH__
  constexpr int sector = 4;
  const int sectors = (tile.rows() + sector - 1) / sector;
  threads.each(units * sectors, [&](int item) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(&z(item % sectors * sector, item / sectors)));
  });
#endif
}

JETSPAN_HOST_DEVICE inline void write_constant_unit(const Tile& tile, double* y) {
  for (int c = 0; c < tile.channels; ++c) y[c * tile.lanes] = c == 0 ? 1 : 0;
}

/// One phase, of `use(lane, unit)`.
template <class Threads, class Use>
JETSPAN_HOST_DEVICE void each_unit(const Threads& threads, const Tile& tile, int units, const Use& use) {
  threads.each(units * tile.lanes, [&](int item) { use(item % tile.lanes, item / tile.lanes); });
}

/// y = s(z) for `units` units, of which number `width`, if it is among them, is the constant.
template <class Threads>
JETSPAN_HOST_DEVICE void activate(const Threads& threads, const Tile& tile, Activation kind, int units,
                                  int width, Columns z, Columns y) {
  each_unit(threads, tile, units, [&](int lane, int unit) {
    if (unit == width) return write_constant_unit(tile, &y(lane, unit));
    compose_at(tile, derivatives_at(kind, z(lane, unit)), &z(lane, unit), &y(lane, unit));
  });
}

/// Turns the adjoint of y into that of z.
template <class Threads>
JETSPAN_HOST_DEVICE void reverse_activate(const Threads& threads, const Tile& tile, Activation kind,
                                          int units, Columns z, Columns adjoint) {
  each_unit(threads, tile, units, [&](int lane, int unit) {
    reverse_at(tile, derivatives_at(kind, z(lane, unit)), &z(lane, unit), &adjoint(lane, unit));
  });
}

JETSPAN_HOST_DEVICE inline RadialSite radial_site(const NetworkView& network, const double* x,
                                                  const Tile& tile, int lane, int unit) {
  return {network.inputs, tile.block.inputs + tile.point(lane) * network.inputs, network.scale,
          x + unit * network.inputs,
          radial_coefficients(network.radial, x[network.centers * network.inputs + unit])};
}

/// The first dense layer's input y: the jets of the coordinates, or of radial functions with arguments z.
template <class Threads>
JETSPAN_HOST_DEVICE void write_inputs(const Threads& threads, const Tile& tile, const NetworkView& network,
                                      const double* x, Columns z, Columns y) {
  const List<Channel> channels = tile.block.channels;
  each_unit(threads, tile, network.first_fan_in() + 1, [&](int lane, int unit) {
    if (unit == network.first_fan_in()) {
      write_constant_unit(tile, &y(lane, unit));
    } else if (network.centers > 0) {
      const RadialSite site = radial_site(network, x, tile, lane, unit);
      for (int c = 0; c < channels.size; ++c)
        z(c * tile.lanes + lane, unit) = radial_argument(site, channels[c]);
      compose_at(tile, radial_derivatives(network.radial, network.imq_power, z(lane, unit)), &z(lane, unit),
                 &y(lane, unit));
    } else {
      y(lane, unit) = tile.block.inputs[tile.point(lane) * network.inputs + unit];
      for (int c = 1; c < channels.size; ++c) {
        const bool is_slope = channels[c].order == 1 && channels[c].has(unit);
        y(c * tile.lanes + lane, unit) = is_slope ? network.scale[unit] : 0;
      }
    }
  });
}

/// From the adjoint of the radial functions, the derivatives with respect to their centres and shapes.
template <class Threads>
JETSPAN_HOST_DEVICE void reverse_radial(const Threads& threads, const Tile& tile, const NetworkView& network,
                                        const double* x, Columns z, Columns adjoint, const Sink& sink) {
  each_unit(threads, tile, network.centers, [&](int lane, int unit) {
    reverse_at(tile, radial_derivatives(network.radial, network.imq_power, z(lane, unit)), &z(lane, unit),
               &adjoint(lane, unit));
  });
  const int shapes = network.centers * network.inputs;
  sink.emit(threads, tile, 0, shapes + network.centers, [&](int column, int lane) {
    const int unit = column < shapes ? column / network.inputs : column - shapes;
    const RadialSite site = radial_site(network, x, tile, lane, unit);
    double sum = 0;
    for (int c = 0; c < tile.channels; ++c) {
      const Channel channel = tile.block.channels[c];
      sum += adjoint(c * tile.lanes + lane, unit) *
             (column < shapes ? radial_center_slope(site, channel, column % network.inputs)
                              : radial_shape_slope(site, channel));
    }
    return sum;
  });
}

/// One point's derivative with respect to the weight from a unit with jets `input` to one with `adjoint`.
JETSPAN_HOST_DEVICE inline double weight_derivative(const Tile& tile, const double* input,
                                                    const double* adjoint) {
  double sum = 0;
  for (int row = 0; row < tile.rows(); row += tile.lanes) sum += input[row] * adjoint[row];
  return sum;
}

}  // namespace jetspan::detail::gpu
