#include "cuda/gpu_fronts.h"

#include <algorithm>

#include "cuda/member_sums.h"

namespace jetspan::detail::gpu {
namespace {

/// The most right sides of a solve.
constexpr int most_sides = 8;

class GpuFronts final : public FrontFactors {
 public:
  GpuFronts(Runtime& runtime, std::shared_ptr<const DenseLayout> layout)
      : runtime_(runtime), layout_(std::move(layout)) {}

  /// Returns the work array, with the members in it.
  Arenas::Loan send(Arenas& arenas, const MemberSums& members, int threads,
                    const std::function<void()>& poll) {
    Parcel plan;
    const Index fronts = plan.add(layout_->fronts), indices = plan.add(layout_->indices),
                strips = plan.add(layout_->strips), failures = plan.add(std::vector<int>(count())),
                factors = whole_lines(plan.size()), values = factors + layout_->factor_doubles,
                x = values + most_sides * layout_->value_count;
    Arenas::Loan work;
    // Until the first front, all that follows the members is free.
    const Index scratch = layout_->member_starts.back();
    std::tie(memory_, work) =
        arenas.borrow(x + most_sides * layout_->unknown_count,
                      std::max(layout_->work_doubles, scratch + members.scratch_doubles()));
    double* const start = memory_.get();
    all_ = {Parcel::find<DenseFront>(start, fronts), Parcel::find<int>(start, indices), start + factors,
            work.get(), layout_->symmetric};
    strips_ = Parcel::find<Strip>(start, strips);
    failures_ = reinterpret_cast<int*>(start + failures);
    values_ = start + values;
    x_ = start + x;
    runtime_.gather_to_device(std::array{plan.doubles()}, start, threads);
    members.add_up(work.get(), work.get() + scratch, poll);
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
    const auto on = [&](DenseLayout::Strips strips, bool upwards, bool again = false) {
      return Substitution{all_,
                          {strips_ + strips.first, strips.count},
                          x_,
                          values_,
                          layout_->value_count,
                          width,
                          side == Side::transposed,
                          upwards,
                          again};
    };
    // The plain system takes inverse(U) on the way down, and the transposed one on the way up.
    const auto corrects = [&](const DenseLayout::Level& level, Side which) {
      return level.closed.count > 0 && layout_->fronts[level.batches[0].first].keeps_corner &&
             (all_.symmetric || side == which);
    };
    for (const DenseLayout::Level& level : layout_->levels) {
      if (level.closed.count > 0) runtime_.launch(ProjectSides{on(level.closed, true)});
      if (corrects(level, Side::transposed)) {
        runtime_.launch(TriangleResidual{on(level.closed, true)});
        runtime_.launch(ProjectSides{on(level.closed, true, true)});
      }
      if (level.open.count > 0) runtime_.launch(ExpandSides{on(level.open, true)});
    }
    for (auto level = layout_->levels.rbegin(); level != layout_->levels.rend(); ++level) {
      if (level->closed.count == 0) continue;
      runtime_.launch(ProjectSides{on(level->closed, false)});
      runtime_.launch(ExpandSides{on(level->closed, false)});
      if (!corrects(*level, Side::plain)) continue;
      runtime_.launch(TriangleResidual{on(level->closed, false)});
      runtime_.launch(ExpandSides{on(level->closed, false, true)});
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
    const Stack corners = stack(all_.corner(front).data, pivots, pivots),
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
                                               std::span<const SummedMember* const> members, int threads,
                                               const std::function<void()>& poll) {
  const MemberSums sums(runtime, members, layout->member_starts, threads);
  auto fronts = std::make_unique<GpuFronts>(runtime, std::move(layout));
  const Arenas::Loan work = fronts->send(arenas, sums, threads, poll);
  return fronts->factorise(poll) ? std::move(fronts) : nullptr;
}

}  // namespace jetspan::detail::gpu
