#include "cuda/gpu_accelerator.h"

#include <map>

#include "cuda/gpu_fronts.h"
#include "cuda/parcel.h"

namespace jetspan::detail::gpu {
namespace {

class GpuAccelerator final : public Accelerator {
 public:
  explicit GpuAccelerator(Runtime& runtime) : runtime_(runtime), arenas_(runtime) {}

  bool pays(double flops, int threads) const override {
    return flops > threads * runtime_.limits().least_flops;
  }

  std::unique_ptr<FrontFactors> factorise(const std::shared_ptr<const FrontPlan>& plan,
                                          std::span<const SummedMember* const> members, bool symmetric,
                                          int threads, const std::function<void()>& poll) override try {
    if (!pays(plan->flops(symmetric), threads)) return nullptr;
    const std::scoped_lock lock(runtime_.turn);
    std::erase_if(layouts_, [](const auto& entry) { return entry.first.expired(); });
    std::shared_ptr<const DenseLayout>& layout = layouts_[plan];
    // A mesh that has once needed pivots keeps them, as its next matrix will be much like the last.
    if (!layout && symmetric) layout = std::make_shared<const DenseLayout>(*plan, true, threads);
    if (symmetric && layout->symmetric)
      if (auto factors = factorise_fronts(runtime_, arenas_, layout, members, threads, poll)) return factors;
    if (!layout || layout->symmetric) layout = std::make_shared<const DenseLayout>(*plan, false, threads);
    return factorise_fronts(runtime_, arenas_, layout, members, threads, poll);
  } catch (const OutOfMemory&) {
    return nullptr;
  }

  bool reflect(MatrixView triangle, const TabulatedColumns& leading, const Matrix& rest, int threads,
               Reflection* kept) override try {
    const Index pivots = triangle.rows, width = triangle.cols, rows = rest.rows(), height = pivots + rows;
    if (triangle.stride != width || !pays(qr_flops(rows, width), threads)) return false;
    const std::scoped_lock lock(runtime_.turn);
    const Range range(runtime_, "QR");
    const Index stride = whole_lines(height);
    Index most_sent = std::max(pivots * width, rows * rest.cols());
    for (const TabulatedColumns::Block& block : leading.blocks)
      most_sent = std::max(
          most_sent, std::ssize(block.table.values()) + std::ssize(block.starts) + std::ssize(block.factors));
    auto [memory, scratch] = arenas_.borrow(stride * (width + 2), most_sent);
    const Columns stacked{memory.get(), stride}, transposed{scratch.get(), width};
    place({triangle.data, triangle.data + pivots * width}, width, scratch.get(), stacked, threads);
    place(rest.values(), rest.cols(), scratch.get(), stacked.from(pivots, leading.count), threads);
    if (leading.count > 0) runtime_.launch(Fill{stacked.from(pivots), rows, leading.count});
    for (const TabulatedColumns::Block& block : leading.blocks)
      if (!block.factors.empty()) add(block, scratch.get(), stacked.from(pivots), threads);
    runtime_.factor_qr(height, width, stacked);
    runtime_.launch(Transpose{stacked, transposed, pivots, width, true});
    if (kept != nullptr) {
      runtime_.form_q(height, pivots, stacked);
      *kept = reflection(std::move(memory), stacked, pivots, rows, width);
    }
    runtime_.download(transposed.data, triangle.data, pivots * width);
    return true;
  } catch (const OutOfMemory&) {
    return false;
  }

 private:
  void place(std::span<const double> by_rows, Index width, double* scratch, Columns to, int threads) {
    if (by_rows.empty()) return;
    runtime_.gather_to_device({&by_rows, 1}, scratch, threads);
    runtime_.launch(Transpose{{scratch, width}, to, width, std::ssize(by_rows) / width});
  }

  void add(const TabulatedColumns::Block& block, double* scratch, Columns to, int threads) {
    Parcel lists;
    const Index starts = lists.add(block.starts), factors = lists.add(block.factors),
                rows = block.table.cols();
    runtime_.gather_to_device(std::array{lists.doubles(), block.table.values()}, scratch, threads);
    runtime_.launch(AddTabulated{{scratch + lists.size(), rows},
                                 Parcel::find<int>(scratch, starts),
                                 Parcel::find<int>(scratch, factors),
                                 to.from(block.first_row),
                                 rows,
                                 std::ssize(block.starts) - 1});
  }

  /// `q` holds the leading columns of Q, and has room for two vectors from `spare_column` on.
  Reflection reflection(std::shared_ptr<double> memory, Columns q, Index pivots, Index rows,
                        Index spare_column) {
    const Columns side = q.from(0, spare_column), result = side.from(0, 1);
    return [&runtime = runtime_, memory = std::move(memory), q, side, result, pivots, rows](double* top,
                                                                                            double* bottom) {
      const std::scoped_lock lock(runtime.turn);
      runtime.upload(top, side.data, pivots);
      runtime.upload(bottom, side.data + pivots, rows);
      runtime.multiply({pivots, 1, pivots + rows, q, side, result, true});
      runtime.download(result.data, top, pivots);
    };
  }

  Runtime& runtime_;
  Arenas arenas_;
  std::map<std::weak_ptr<const FrontPlan>, std::shared_ptr<const DenseLayout>, std::owner_less<>> layouts_;
};

}  // namespace

std::unique_ptr<Accelerator> make_gpu_accelerator(Runtime& runtime) {
  return std::make_unique<GpuAccelerator>(runtime);
}

}  // namespace jetspan::detail::gpu
