#include "cuda/gpu_accelerator.h"

#include <map>

#include "cuda/gpu_fronts.h"

namespace jetspan::detail::gpu {
namespace {

class GpuAccelerator final : public Accelerator {
 public:
  explicit GpuAccelerator(Runtime& runtime) : runtime_(runtime), arenas_(runtime) {}

  std::unique_ptr<FrontFactors> factorise(const std::shared_ptr<const FrontPlan>& plan,
                                          std::span<const Matrix* const> members, bool symmetric, int threads,
                                          const std::function<void()>& poll) override try {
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

  bool reflect(MatrixView triangle, const Matrix& rows, int threads, Reflection* kept) override try {
    const Index pivots = triangle.rows, width = triangle.cols, height = pivots + rows.rows();
    if (triangle.stride != width || !pays(2.0 * static_cast<double>(rows.rows() * width * width), threads))
      return false;
    const std::scoped_lock lock(runtime_.turn);
    const Range range(runtime_, "QR");
    const Index stride = whole_lines(height);
    auto [memory, by_rows] = arenas_.borrow(stride * (width + 2), height * width);
    const Columns stacked{memory.get(), stride}, transposed{by_rows.get(), width};
    const std::span<const double> top(triangle.data, pivots * width);
    runtime_.gather_to_device(std::array{top, rows.values()}, transposed.data, threads);
    runtime_.launch(Transpose{transposed, stacked, width, height});
    runtime_.factor_qr(height, width, stacked);
    runtime_.launch(Transpose{stacked, transposed, pivots, width, true});
    if (kept != nullptr) {
      runtime_.form_q(height, pivots, stacked);
      *kept = reflection(std::move(memory), stacked, pivots, rows.rows(), width);
    }
    runtime_.download(transposed.data, triangle.data, pivots * width);
    return true;
  } catch (const OutOfMemory&) {
    return false;
  }

 private:
  bool pays(double flops, int threads) const { return flops > threads * runtime_.limits().least_flops; }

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
