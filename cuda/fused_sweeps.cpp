#include "cuda/fused_sweeps.h"

#include <algorithm>
#include <limits>

namespace jetspan::detail::gpu {
namespace {

/// Lower tiles leave most threads idle; networks that allow no more go to cuBLAS.
constexpr int least_fused_rows = 32, most_fused_rows = 128;
/// What a tile costs whatever its height (barriers and the tape), as a number of rows. An estimate.
constexpr int tile_overhead = 32;

}  // namespace

FusedPlan FusedSweeps::plan_for(int tile_rows) const {
  const Architecture& shape = resident_.layout().architecture;
  const NetworkView& network = resident_.network();
  FusedPlan plan{.depth = shape.depth(),
                 .stride = product_stride(tile_rows),
                 .x_size = static_cast<int>(resident_.layout().size()),
                 .learn_radial = resident_.learns_radial()};
  const auto take = [&](Index count) {
    return std::exchange(plan.size, plan.size + static_cast<int>(count));
  };
  const auto take_units = [&](Index units) { return take(units * plan.stride); };
  take(plan.x_size);
  plan.sums = take(network.sum_count());
  plan.radial_z = take_units(shape.centers);
  int input = take_units(shape.fan_in(0) + 1), widest = plan.learn_radial ? shape.centers : 0;
  for (int l = 0; l < shape.depth(); ++l) {
    const int width = shape.widths[l];
    plan.layers[l] = {
        shape.fan_in(l),      width, static_cast<int>(shape.offset(l)), input, take_units(width),
        take_units(width + 1)};
    input = plan.layers[l].y;
    widest = std::max(widest, width);
  }
  plan.outputs = take_units(network.unknowns);
  plan.adjoint = take_units(widest);
  plan.next_adjoint = take_units(widest);
  plan.registers = take(Index{resident_.most_registers()} * max_lanes);
  return plan;
}

// Of the heights that fit, takes the one with which the busiest multiprocessor finishes first.
bool FusedSweeps::prepare() {
  const Limits limits = resident_.runtime().limits();
  tile_rows_ = 0;
  if (resident_.blocks().empty() || resident_.layout().architecture.depth() > FusedPlan::max_depth ||
      std::max<Index>(resident_.layout().size(), resident_.most_registers()) > limits.shared_doubles)
    return false;

  Index least_cost = std::numeric_limits<Index>::max();
  for (int rows = std::max(least_fused_rows, resident_.most_channels()); rows <= most_fused_rows; ++rows) {
    const FusedPlan plan = plan_for(rows);
    if (plan.size > limits.shared_doubles) break;
    Index cost = 0;
    for (const Batch& batch : batches(resident_.stretches(), rows))
      cost += divide_up(batch.tiles, limits.multiprocessors) * (rows + tile_overhead);
    if (cost >= least_cost) continue;
    least_cost = cost;
    plan_ = plan;
    tile_rows_ = rows;
  }
  return tile_rows_ > 0;
}

std::vector<Batch> FusedSweeps::batches(std::span<const Stretch> stretches, int tile_rows) const {
  return resident_.batches(stretches, tile_rows, std::numeric_limits<int>::max());
}

int FusedSweeps::blocks_for(const Batch& batch) const {
  return std::min(batch.tiles, resident_.runtime().limits().multiprocessors);
}

void FusedSweeps::write_values(double* x, std::span<const Stretch> stretches) {
  for (const Batch& batch : batches(stretches, tile_rows_))
    resident_.runtime().launch(FusedResiduals{
        {resident_.network(), plan_, batch, blocks_for(batch), x, resident_.values(), {}, nullptr}});
}

void FusedSweeps::write_gradient(double* x, const Seeds& seeds, double* sums) {
  Runtime& runtime = resident_.runtime();
  const Index count = resident_.network().sum_count();
  double* partial_sums = partial_sums_.reserve(count * runtime.limits().multiprocessors);
  bool add = false;
  for (const Batch& batch : batches(resident_.stretches(), tile_rows_)) {
    const int blocks = blocks_for(batch);
    runtime.launch(FusedGradient{
        {resident_.network(), plan_, batch, blocks, x, resident_.values(), seeds, partial_sums}});
    runtime.launch(sum_of_rows(partial_sums, blocks, count, count, sums, std::exchange(add, true)));
  }
}

}  // namespace jetspan::detail::gpu
