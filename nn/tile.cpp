#include "nn/tile.h"

#include <algorithm>
#include <numeric>

#include "autodiff/compose.h"
#include "autodiff/program.h"
#include "linalg/product.h"
#include "nn/activation.h"

namespace jetspan::detail {
namespace {

void add_to(double* sum, const double* terms, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) sum[i] += terms[i];
}

/// One point's rows among (channel, point) rows.
ConstMatrixView rows_of_point(ConstMatrixView jets, Index point, Index count) {
  return {jets.row(point), jets.rows / count, jets.cols, jets.stride * count};
}

}  // namespace

PackedNetwork::PackedNetwork(Architecture architecture, InputMap map, int unknowns)
    : architecture_(std::move(architecture)),
      map_(std::move(map)),
      radial_(architecture_.shapes_offset()),
      coefficients_(architecture_.centers),
      output_(unknowns, architecture_.basis_size()) {
  memory_.reserve(2 * (architecture_.parameter_count() + Index{8} * architecture_.depth()));
  double* next = memory_.data();
  for (int layer = 0; layer < architecture_.depth(); ++layer) {
    const Index fan_in = architecture_.fan_in(layer), width = architecture_.widths[layer];
    const Index size = AlignedBuffer::padded((fan_in + 1) * width);
    layers_.push_back({{next, fan_in, width, width}, {next + size, width, fan_in, fan_in}});
    next += 2 * size;
  }
}

void PackedNetwork::load(std::span<const double> parameters, ConstMatrixView output) {
  std::copy_n(parameters.begin(), radial_.size(), radial_.begin());
  for (int unit = 0; unit < architecture_.centers; ++unit)
    coefficients_[unit] = radial_coefficients(architecture_.radial, parameters[radial_.size() + unit]);
  const double* next = parameters.data() + architecture_.offset(0);
  for (const auto& [weights, transposed] : layers_) {
    std::copy_n(next, (weights.rows + 1) * weights.cols, weights.data);
    next += (weights.rows + 1) * weights.cols;
    for (Index j = 0; j < weights.cols; ++j)
      for (Index i = 0; i < weights.rows; ++i) transposed(j, i) = weights(i, j);
  }
  for (Index unknown = 0; unknown < output.rows; ++unknown)
    std::copy_n(output.row(unknown), output.cols, output_.row(unknown));
}

Index PackedNetwork::tile_points(const Channels& channels) const {
  // About 96 rows keep a narrow layer's jets in the first cache, and repay loading a wide layer's weights.
  return std::clamp(Index{96} / channels.size() / 4 * 4, Index{4}, Program::chunk);
}

Tile::Tile(const PackedNetwork& network) : network_(network), dense_(network.architecture().depth()) {}

void Tile::start(const Channels& channels, const double* coordinates, Index count) {
  const Architecture& shape = network_.architecture();
  channels_ = &channels;
  count_ = count;
  const Index rows = channels.size() * count, slope_rows = (channels.order() + 1) * count;
  const Index units = std::accumulate(shape.widths.begin(), shape.widths.end(), Index{shape.centers});
  const Index widest = std::max(shape.centers, *std::max_element(shape.widths.begin(), shape.widths.end()));
  const Index padding = Index{8} * (3 * shape.depth() + 8);
  memory_.reserve((2 * rows + slope_rows) * units +
                  rows * (shape.inputs + 2 * widest + Index{2} * network_.unknowns()) + padding);

  double* next = memory_.data();
  const auto take = [&](Index height, Index width) {
    const MatrixView view{next, height, width, width};
    next += AlignedBuffer::padded(height * width);
    return view;
  };
  const auto take_stage = [&](Index width) {
    return Stage{take(rows, width), take(rows, width), take(slope_rows, width).data};
  };
  inputs_ = take(rows, shape.inputs);
  radial_ = take_stage(shape.centers);
  for (int layer = 0; layer < shape.depth(); ++layer) dense_[layer] = take_stage(shape.widths[layer]);
  output_ = take(network_.unknowns(), rows);
  output_adjoint_ = take(network_.unknowns(), rows);
  adjoint_ = take(rows, widest).data;
  next_adjoint_ = take(rows, widest).data;

  const InputMap& map = network_.map();
  for (Index point = 0; point < count; ++point)
    for (int axis = 0; axis < shape.inputs; ++axis)
      inputs_(point, axis) = (coordinates[point * shape.inputs + axis] - map.center[axis]) * map.scale[axis];
}

MatrixView Tile::input_jets() {
  for (int c = 1; c < channels_->size(); ++c) {
    const Channel channel = channels_->channels()[c];
    for (int axis = 0; axis < inputs_.cols; ++axis) {
      const double slope = channel.order == 1 && channel.has(axis) ? network_.map().scale[axis] : 0;
      for (Index point = 0; point < count_; ++point) inputs_(c * count_ + point, axis) = slope;
    }
  }
  return inputs_;
}

RadialSite Tile::site(Index point, int unit) const {
  return {static_cast<int>(inputs_.cols), inputs_.row(point), network_.map().scale.data(),
          network_.center(unit), network_.coefficients(unit)};
}

ConstMatrixView Tile::radial_jets() {
  const Architecture& shape = network_.architecture();
  const Index size = count_ * shape.centers;
  for (Index point = 0; point < count_; ++point) {
    for (int unit = 0; unit < shape.centers; ++unit) {
      const RadialSite here = site(point, unit);
      for (int c = 0; c < channels_->size(); ++c)
        radial_.z(c * count_ + point, unit) = radial_argument(here, channels_->channels()[c]);
      const Derivatives f = radial_derivatives(shape.radial, shape.imq_power, radial_.z(point, unit));
      radial_.y(point, unit) = f.of_order[0];
      for (int k = 0; k <= channels_->order(); ++k)
        radial_.slopes[k * size + point * shape.centers + unit] = f.of_order[k + 1];
    }
  }
  compose(*channels_, radial_.slopes, radial_.z.data, radial_.y.data, size);
  return radial_.y;
}

ConstMatrixView Tile::forward(const double* known_radial_jets) {
  const Architecture& shape = network_.architecture();
  if (shape.centers == 0) {
    first_input_ = input_jets();
  } else if (known_radial_jets == nullptr) {
    first_input_ = radial_jets();
  } else {
    first_input_ = {known_radial_jets, radial_.y.rows, shape.centers, shape.centers};
  }

  ConstMatrixView input = first_input_;
  for (int layer = 0; layer < shape.depth(); ++layer) {
    const ConstMatrixView weights = network_.weights(layer);
    const Stage& stage = dense_[layer];
    multiply(input, weights, stage.z);
    for (Index point = 0; point < count_; ++point)
      add_to(stage.z.row(point), weights.row(weights.rows), weights.cols);
    activate(shape.activation, stage.z.data, stage.y.data, stage.slopes, channels_->order() + 1,
             count_ * weights.cols);
    compose(*channels_, stage.slopes, stage.z.data, stage.y.data, count_ * weights.cols);
    input = stage.y;
  }

  const ConstMatrixView weights = network_.output();
  multiply_nt(weights.block(0, 0, weights.rows, input.cols), input, output_);
  for (Index unknown = 0; unknown < weights.rows; ++unknown)
    for (Index point = 0; point < count_; ++point) output_(unknown, point) += weights(unknown, input.cols);
  return output_;
}

void Tile::reverse_output(const GradientRows& gradient) const {
  const ConstMatrixView features = dense_.back().y;
  const Index width = features.cols, unknowns = output_.rows;
  if (gradient.span >= count_) {
    const MatrixView sum{gradient.rows.data, unknowns, width, width + 1};
    multiply(output_adjoint_, features, sum, Update::add);
    for (Index unknown = 0; unknown < unknowns; ++unknown)
      sum(unknown, width) +=
          std::accumulate(output_adjoint_.row(unknown), output_adjoint_.row(unknown) + count_, 0.0);
    return;
  }
  for (Index point = 0; point < count_; ++point) {
    for (Index unknown = 0; unknown < unknowns; ++unknown) {
      double* sum = gradient.rows.row(point / gradient.span) + unknown * (width + 1);
      sum[width] += output_adjoint_(unknown, point);
      for (Index row = point; row < features.rows; row += count_) {
        const double seed = output_adjoint_(unknown, row);
        if (seed == 0) continue;
        const double* feature = features.row(row);
#pragma omp simd
        for (Index j = 0; j < width; ++j) sum[j] += seed * feature[j];
      }
    }
  }
}

void Tile::reverse_hidden(const GradientRows& gradient, bool with_radial) {
  const Architecture& shape = network_.architecture();
  const Index rows = output_.cols, last_width = shape.widths.back();
  MatrixView adjoint{adjoint_, rows, last_width, last_width};
  multiply_tn(output_adjoint_, network_.output().view().block(0, 0, output_.rows, last_width), adjoint);
  for (int layer = shape.depth() - 1; layer >= 0; --layer) {
    const Stage& stage = dense_[layer];
    reverse_compose(*channels_, stage.slopes, stage.z.data, adjoint.data, count_ * adjoint.cols);
    const ConstMatrixView input = layer > 0 ? dense_[layer - 1].y : first_input_;
    add_weight_gradient(input, adjoint, gradient, shape.offset(layer));
    if (layer == 0 && !with_radial) return;
    const MatrixView below{adjoint.data == adjoint_ ? next_adjoint_ : adjoint_, rows, input.cols, input.cols};
    multiply(adjoint, network_.transposed(layer), below);
    adjoint = below;
  }
  reverse_compose(*channels_, radial_.slopes, radial_.z.data, adjoint.data, count_ * adjoint.cols);
  add_radial_gradient(adjoint, gradient);
}

void Tile::add_weight_gradient(ConstMatrixView input, ConstMatrixView adjoint, const GradientRows& gradient,
                               Index offset) const {
  const Index width = adjoint.cols;
  const auto weights = [&](Index row) {
    return MatrixView{gradient.rows.row(row) + offset, input.cols, width, width};
  };
  if (gradient.span >= count_) {
    multiply_tn(input, adjoint, weights(0), Update::add);
    for (Index point = 0; point < count_; ++point)
      add_to(weights(0).row(input.cols), adjoint.row(point), width);
    return;
  }
  for (Index point = 0; point < count_; ++point) {
    const MatrixView sum = weights(point / gradient.span);
    multiply_tn(rows_of_point(input, point, count_), rows_of_point(adjoint, point, count_), sum, Update::add);
    add_to(sum.row(input.cols), adjoint.row(point), width);
  }
}

void Tile::add_radial_gradient(ConstMatrixView adjoint, const GradientRows& gradient) const {
  const Architecture& shape = network_.architecture();
  for (Index point = 0; point < count_; ++point) {
    double* sum = gradient.rows.row(point / gradient.span);
    for (int unit = 0; unit < shape.centers; ++unit) {
      const RadialSite here = site(point, unit);
      for (int c = 0; c < channels_->size(); ++c) {
        const Channel channel = channels_->channels()[c];
        const double seed = adjoint(c * count_ + point, unit);
        sum[shape.shapes_offset() + unit] += seed * radial_shape_slope(here, channel);
        for (int axis = 0; axis < shape.inputs; ++axis)
          sum[unit * shape.inputs + axis] += seed * radial_center_slope(here, channel, axis);
      }
    }
  }
}

}  // namespace jetspan::detail
