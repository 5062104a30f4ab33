#include "cuda/gpu_device.h"

#include "cuda/gpu_accelerator.h"
#include "cuda/gpu_least_squares.h"
#include "cuda/gpu_objective.h"
#include "cuda/gpu_patch_solver.h"
#include "cuda/output_system.h"

namespace jetspan::detail::gpu {
namespace {

class GpuWorkspace final : public Workspace {
 public:
  GpuWorkspace(Runtime& runtime, const Layout& layout)
      : evaluator_(runtime, layout), objective_(evaluator_), least_squares_(evaluator_), system_(evaluator_) {
    evaluator_.set_blocks({});
  }

  void set_blocks(std::vector<PointBlock> blocks) override {
    objective_.forget_recordings();
    evaluator_.set_blocks(blocks);
  }

  Objective& objective() override { return objective_; }
  LeastSquares& least_squares() override { return least_squares_; }

  Matrix factor_output_layer(std::span<const double> x, double ridge, std::span<double> row_scales) override {
    system_.assemble(x, row_scales);
    return system_.factor(ridge);
  }

 private:
  Evaluator evaluator_;
  GpuObjective objective_;
  GpuLeastSquares least_squares_;
  OutputSystem system_;
};

class GpuDevice final : public Device {
 public:
  GpuDevice(std::shared_ptr<Runtime> runtime, int threads)
      : runtime_(std::move(runtime)), threads_(threads) {}
  std::unique_ptr<Workspace> open(const Layout& layout) override {
    return std::make_unique<GpuWorkspace>(*runtime_, layout);
  }
  std::unique_ptr<PatchSolver> open_patch_solver() override {
    return make_gpu_patch_solver(*runtime_, threads_);
  }
  Accelerator* accelerator() override { return accelerator_.get(); }

 private:
  std::shared_ptr<Runtime> runtime_;
  int threads_;
  std::unique_ptr<Accelerator> accelerator_ = make_gpu_accelerator(*runtime_);
};

}  // namespace

std::unique_ptr<Device> make_gpu_device(std::shared_ptr<Runtime> runtime, int threads) {
  return std::make_unique<GpuDevice>(std::move(runtime), threads);
}

}  // namespace jetspan::detail::gpu
