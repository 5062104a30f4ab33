#include "cuda/gpu_fronts.h"

#include <algorithm>

#include "cuda/parcel.h"

namespace jetspan::detail::gpu {
namespace {

/// The most right sides of a solve.
constexpr int most_sides = 8;

class GpuFronts final : public FrontFactors {
 public:
  GpuFronts(Runtime& runtime, std::shared_ptr<const DenseLayout> layout)
      : runtime_(runtime), layout_(std::move(layout)) {}

  /// Returns the work array, with the members in it.
  Arenas::Loan send(Arenas& arenas, std::span<const Matrix* const> members, int threads) {
    const Range range(runtime_, "upload leaves");
    Parcel plan;
    const Index fronts = plan.add(layout_->fronts), indices = plan.add(layout_->indices),
                strips = plan.add(layout_->strips), failures = plan.add(std::vector<int>(count())),
                factors = whole_lines(plan.size()), values = factors + layout_->factor_doubles,
                x = values + most_sides * layout_->value_count;
    Arenas::Loan work;
    std::tie(memory_, work) = arenas.borrow(x + most_sides * layout_->unknown_count, layout_->work_doubles);
    double* const start = memory_.get();
    all_ = {Parcel::find<DenseFront>(start, fronts), Parcel::find<int>(start, indices), start + factors,
            work.get(), layout_->symmetric};
    strips_ = Parcel::find<Strip>(start, strips);
    failures_ = reinterpret_cast<int*>(start + failures);
    values_ = start + values;
    x_ = start + x;
    plan.send(runtime_, start);
    std::vector<std::span<const double>> pieces;
    for (const Matrix* member : members) pieces.push_back(member->values());
    runtime_.gather_to_device(pieces, work.get(), threads);
    return work;
  }

  bool factorise(const std::function<void()>& poll) {
    const Range range(runtime_, "fronts");
    for (const DenseLayout::Level& level : layout_->levels) {
      if (level.batches.empty()) continue;
      if (poll) poll();
      for (const DenseLayout::Batch& batch : level.batches) condense(batch);
      const int first = level.batches.front().first;
      std::vector<int> failures(level.batches.back().first + level.batches.back().count - first);
      runtime_.download(failures_ + first, failures.data(), std::ssize(failures));
      if (layout_->symmetric && std::ranges::any_of(failures, [](int row) { return row != 0; })) return false;
    }
    return true;
  }

  void solve(std::span<double> x, Side side, int /*threads*/, int width) const override {
    const std::scoped_lock lock(runtime_.turn);
    const Range range(runtime_, "substitute");
    runtime_.upload(x.data(), x_, layout_->unknown_count * width);
    const auto on = [&](DenseLayout::Strips strips, bool upwards) {
      return Substitution{all_,
                          {strips_ + strips.first, strips.count},
                          x_,
                          values_,
                          layout_->value_count,
                          width,
                          side == Side::transposed,
                          upwards};
    };
    for (const DenseLayout::Level& level : layout_->levels) {
      if (level.closed.count > 0) runtime_.launch(ProjectSides{on(level.closed, true)});
      if (level.open.count > 0) runtime_.launch(ExpandSides{on(level.open, true)});
    }
    for (auto level = layout_->levels.rbegin(); level != layout_->levels.rend(); ++level) {
      if (level->closed.count == 0) continue;
      runtime_.launch(ProjectSides{on(level->closed, false)});
      runtime_.launch(ExpandSides{on(level->closed, false)});
    }
    runtime_.download(x_, x.data(), layout_->unknown_count * width);
  }

 private:
  std::size_t count() const { return layout_->fronts.size(); }

  void condense(const DenseLayout::Batch& batch) {
    const DenseFront& front = layout_->fronts[batch.first];
    const Index pivots = front.pivots, height = front.height();
    const FrontBatch fronts{all_, batch.first, batch.count, front.pivots, front.rest};
    if (pivots > 0 && !all_.symmetric) runtime_.launch(ScalePivots{fronts});
    runtime_.launch(GatherFronts{fronts});
    if (pivots == 0) return;
    const auto stack = [&](double* first, Index rows, Index columns) {
      return Stack{{first, rows}, rows * columns, batch.count};
    };
    const Stack corners = stack(all_.work + front.corner, pivots, pivots),
                left = stack(all_.factors + front.left, height, pivots),
                right = stack(all_.factors + front.right, height, pivots);
    if (all_.symmetric) {
      runtime_.factor_cholesky(pivots, corners, failures_ + batch.first);
      runtime_.divide(height, pivots, left, corners, Divisor::lower_transposed);
    } else {
      runtime_.factor_lu(pivots, corners, reinterpret_cast<int*>(all_.work) + front.swaps,
                         failures_ + batch.first);
      runtime_.launch(GatherPivotRows{fronts});
      runtime_.divide(height, pivots, left, corners, Divisor::upper);
      runtime_.divide(height, pivots, right, corners, Divisor::unit_lower_transposed);
    }
    if (front.rest > 0)
      runtime_.subtract_products(front.rest, pivots, left.from(pivots), right.from(pivots),
                                 stack(all_.work + front.complement, front.rest, front.rest));
  }

  Runtime& runtime_;
  std::shared_ptr<const DenseLayout> layout_;
  Arenas::Loan memory_;
  DenseFronts all_;  ///< Its work array is given back after the factorisation.
  const Strip* strips_ = nullptr;
  int* failures_ = nullptr;
  double *values_ = nullptr, *x_ = nullptr;
};

}  // namespace

std::unique_ptr<FrontFactors> factorise_fronts(Runtime& runtime, Arenas& arenas,
                                               std::shared_ptr<const DenseLayout> layout,
                                               std::span<const Matrix* const> members, int threads,
                                               const std::function<void()>& poll) {
  auto fronts = std::make_unique<GpuFronts>(runtime, std::move(layout));
  const Arenas::Loan work = fronts->send(arenas, members, threads);
  return fronts->factorise(poll) ? std::move(fronts) : nullptr;
}

}  // namespace jetspan::detail::gpu
