#include "cuda/layered_sweeps.h"

#include <algorithm>

namespace jetspan::detail::gpu {
namespace {

/// A slab's jets take about this much shared memory (16 KB), so that several blocks share a multiprocessor.
constexpr int slab_doubles = 2048, widest_slab = 16, most_tile_rows = 512;
/// Keeps the number of blocks of any launch below 2^31.
constexpr Index most_jet_doubles = Index{1} << 30;

}  // namespace

Index LayeredSweeps::radial_sums() const {
  return resident_.learns_radial() ? resident_.layout().architecture.offset(0) : 0;
}

Index LayeredSweeps::head_sums() const {
  return resident_.network().sum_count() - resident_.network().output_offset;
}

void LayeredSweeps::prepare() {
  const int channels = resident_.most_channels();
  tile_rows_ = std::max(channels, std::min(channels * max_lanes, most_tile_rows));
  slab_ = std::clamp(slab_doubles / tile_rows_, 1, widest_slab);
  layers_.clear();
}

void LayeredSweeps::lay_out() {
  if (!layers_.empty()) return;
  const Architecture& shape = resident_.layout().architecture;
  const int unknowns = resident_.network().unknowns;

  // Each array of jets and its number of units. The adjoints take turns, from the last layer down.
  std::vector<Layer> layers(shape.depth());
  std::vector<std::pair<Columns*, Index>> arrays{{&adjoints_[0], 0},
                                                 {&adjoints_[1], 0},
                                                 {&radial_z_, shape.centers},
                                                 {&outputs_, divide_up(shape.basis_size(), slab_) * unknowns},
                                                 {&output_adjoint_, unknowns}};
  arrays[shape.depth() % 2].second = shape.centers;
  for (int l = 0; l < shape.depth(); ++l) {
    layers[l] = {shape.fan_in(l), shape.widths[l], shape.offset(l)};
    Index& adjoint_units = arrays[(shape.depth() - 1 - l) % 2].second;
    adjoint_units = std::max<Index>(adjoint_units, shape.widths[l]);
    arrays.emplace_back(&layers[l].input, shape.fan_in(l) + 1);
    arrays.emplace_back(&layers[l].z, shape.widths[l]);
  }
  Index units = 0, tiles = 0;
  for (const auto& array : arrays) units += array.second;
  for (const Stretch& whole : resident_.stretches())
    tiles += divide_up(whole.count, resident_.lanes(whole.block, tile_rows_));

  const Index registers = Index{resident_.most_registers()} * max_lanes, sums = radial_sums() + head_sums();
  const Index budget = std::min(runtime_.limits().jet_doubles, most_jet_doubles);
  most_tiles_ = std::max(Index{1}, std::min(tiles, budget / (units * tile_rows_ + registers + sums)));
  const Index stride = divide_up(most_tiles_ * tile_rows_, 32) * 32;
  double* next = memory_.reserve(units * stride + most_tiles_ * (registers + sums));
  for (const auto& [columns, count] : arrays) *columns = {std::exchange(next, next + count * stride), stride};
  registers_ = next;
  partial_sums_ = next + most_tiles_ * registers;
  layers_ = std::move(layers);
}

Pass LayeredSweeps::pass_of(const Batch& batch, const double* x) const {
  return {resident_.network(),
          batch,
          x,
          slab_,
          product_stride(tile_rows_),
          registers_,
          Index{resident_.most_registers()} * max_lanes};
}

void LayeredSweeps::forward(const Pass& pass, double* x, bool outputs_are_zero) {
  runtime_.launch(InputJets{pass, radial_z_, layers_[0].input});
  for (std::size_t l = 0; l < layers_.size(); ++l) {
    const Layer& layer = layers_[l];
    runtime_.multiply({pass.batch.rows, layer.width, layer.fan_in + 1, layer.input, layer.weights(x), layer.z,
                       false, true});
    if (l + 1 < layers_.size()) runtime_.launch(Activate{pass, layer.width, layer.z, layers_[l + 1].input});
  }
  const int parts = outputs_are_zero ? 0 : pass.slabs(pass.network.last_width + 1);
  if (parts > 0) runtime_.launch(OutputLayer{pass, layers_.back().z, outputs_});
  runtime_.launch(RunTape{pass, outputs_, parts, resident_.values()});
}

void LayeredSweeps::reverse_head(const Pass& pass, const Seeds& seeds, const Sink& sink, bool hidden) {
  runtime_.launch(SeedOutputs{pass, seeds, output_adjoint_, sink});
  runtime_.launch(
      ReverseOutputLayer{pass, layers_.back().z, output_adjoint_, hidden ? adjoints_[0] : Columns{}, sink});
}

void LayeredSweeps::reverse_hidden(const Pass& pass, double* x, const Sink& radial_sink,
                                   const std::function<void(const Layer&, Columns)>& use) {
  auto [adjoint, below] = adjoints_;
  for (Index l = std::ssize(layers_) - 1; l >= 0; --l) {
    const Layer& layer = layers_[l];
    use(layer, adjoint);
    if (l == 0 && !resident_.learns_radial()) return;
    runtime_.multiply({pass.batch.rows, layer.fan_in, layer.width, adjoint, layer.weights(x), below});
    std::swap(adjoint, below);
    if (l > 0) runtime_.launch(ReverseActivate{pass, layer.fan_in, layers_[l - 1].z, adjoint});
  }
  runtime_.launch(ReverseRadial{pass, radial_z_, adjoint, radial_sink});
}

void LayeredSweeps::write_values(double* x, std::span<const Stretch> stretches) {
  lay_out();
  for (const Batch& batch : resident_.batches(stretches, tile_rows_, most_tiles_))
    forward(pass_of(batch, x), x);
}

void LayeredSweeps::write_gradient(double* x, const Seeds& seeds, double* sums) {
  lay_out();
  // The dense layers' sums are products. Each tile has a row for the others.
  const Index radial = radial_sums(), width = radial + head_sums(), head = resident_.network().output_offset;
  const Sink radial_sink{partial_sums_, width}, head_sink{partial_sums_ + radial, width, 1, head};
  runtime_.launch(Fill{{sums}, resident_.network().sum_count()});
  for (const Batch& batch : resident_.batches(resident_.stretches(), tile_rows_, most_tiles_)) {
    const Pass pass = pass_of(batch, x);
    forward(pass, x);
    runtime_.launch(Fill{{partial_sums_}, batch.tiles * width});
    reverse_head(pass, seeds, head_sink, true);
    reverse_hidden(pass, x, radial_sink, [&](const Layer& layer, Columns adjoint) {
      runtime_.multiply({layer.width, layer.fan_in + 1, batch.rows, adjoint, layer.input, layer.weights(sums),
                         true, false, true});
    });
    runtime_.launch(sum_of_rows(head_sink.data, batch.tiles, width, head_sums(), sums + head, true));
    if (radial > 0) runtime_.launch(sum_of_rows(radial_sink.data, batch.tiles, width, radial, sums, true));
  }
}

Index LayeredSweeps::column_count(Rows kind) const {
  const Layout& layout = resident_.layout();
  return layout.balance_offset() -
         (kind == Rows::jacobian ? layout.first_trained() : layout.output_offset() - 1);
}

void LayeredSweeps::write_rows(double* x, Rows kind, const Stretch& stretch, Columns rows) {
  lay_out();
  const Layout& layout = resident_.layout();
  const BlockView& block = resident_.blocks()[stretch.block];
  const bool is_jacobian = kind == Rows::jacobian;
  const Index columns = column_count(kind), lanes = resident_.lanes(stretch.block, tile_rows_);
  const Index first_column = is_jacobian ? layout.first_trained() : layout.output_offset();

  // With a longer span, each point's row is written apart, and then they are added up.
  Index most_tiles = most_tiles_;
  Columns point_rows;
  if (block.span > 1) {
    most_tiles = std::clamp(runtime_.limits().jet_doubles / (columns * lanes), Index{1}, most_tiles);
    point_rows.stride = std::min(most_tiles * lanes, stretch.count);
    point_rows.data = point_rows_.reserve(point_rows.stride * columns);
  }
  for (const Batch& batch : resident_.batches({&stretch, 1}, tile_rows_, most_tiles)) {
    const Pass pass = pass_of(batch, x);
    const Index first = batch.segments[0].first, count = batch.segments[0].count;
    forward(pass, x, kind == Rows::system_at_zero);
    for (int output = 0; output < block.outputs.size; ++output) {
      const Columns target = rows.from((output * stretch.count + first - stretch.first) / block.span);
      const Columns written = block.span > 1 ? point_rows : target;
      const Sink sink{written.data, lanes, written.stride, first_column, true};
      const Seeds seeds{is_jacobian ? Seeds::Kind::jacobian : Seeds::Kind::system, resident_.values(),
                        output};
      reverse_head(pass, seeds, sink, is_jacobian);
      if (is_jacobian) {
        reverse_hidden(pass, x, sink, [&](const Layer& layer, Columns adjoint) {
          runtime_.launch(
              WeightRows{pass, layer.fan_in, layer.width, layer.offset, layer.input, adjoint, sink});
        });
      }
      if (block.span > 1)
        runtime_.launch(
            SumGroups{written.data, 1, written.stride, first, count, block.span, columns, target});
    }
  }
}

}  // namespace jetspan::detail::gpu
