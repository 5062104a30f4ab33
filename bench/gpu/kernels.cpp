#include <fmt/format.h>

#include <map>
#include <set>
#include <string>

#include "bench/gpu/benchmarks.h"
#include "bench/gpu/plane.h"
#include "cuda/forwarding_runtime.h"
#include "cuda/gpu_device.h"
#include "nn/lbfgs.h"
#include "nn/levenberg_marquardt.h"

namespace jetspan::detail::gpu {
namespace {

class Rerun final : public Recording {
 public:
  explicit Rerun(std::function<void()> work) : work_(std::move(work)) {}
  void replay() override { work_(); }

 private:
  std::function<void()> work_;
};

/// Times each call by itself, between two events. What would be recorded is run again instead.
class Stopwatch final : public ForwardingRuntime {
 public:
  using Inner = ForwardingRuntime;
  using Inner::Inner;

  struct Total {
    int calls = 0;
    double seconds = 0, flops = 0;
  };
  std::map<std::string, Total> totals;
  std::set<std::size_t> kernels_seen;

  void launch(const Kernel& kernel) override {
    kernels_seen.insert(kernel.index());
    time(name_of(kernel), 0, [&] { Inner::launch(kernel); });
  }
  void multiply(const Product& p) override {
    time(p.transpose_a   ? "gemm, weights' gradient"
         : p.transpose_b ? "gemm, forward"
                         : "gemm, reverse",
         2 * p.rows * p.columns * p.depth, [&] { Inner::multiply(p); });
  }
  void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) override {
    time("syrk", size * size * depth, [&] { Inner::add_gram(size, depth, a, transpose, gram); });
  }
  void factor_qr(Index rows, Index columns, Columns a) override {
    time("geqrf", 2 * columns * columns * (rows - columns / 3), [&] { Inner::factor_qr(rows, columns, a); });
  }
  bool factor_cholesky(Index size, Columns a) override {
    bool is_definite = false;
    time("potrf", size * size * size / 3, [&] { is_definite = Inner::factor_cholesky(size, a); });
    return is_definite;
  }
  void solve_cholesky(Index size, Columns factor, double* side) override {
    time("potrs", 2 * size * size, [&] { Inner::solve_cholesky(size, factor, side); });
  }
  std::unique_ptr<Recording> record(const std::function<void()>& work) override {
    return std::make_unique<Rerun>(work);
  }

  /// Prints the calls in one round of `work`, after a round that does not count.
  void report(std::string_view title, int rounds, const std::function<void()>& work) {
    work();
    totals.clear();
    for (int round = 0; round < rounds; ++round) work();
    fmt::print("\n{:<44}{:>7}{:>11}{:>10}\n", title, "calls", "us in all", "GFLOP/s");
    for (const auto& [name, total] : totals)
      fmt::print("  {:<42}{:>7.1f}{:>11.1f}{}\n", name, 1.0 * total.calls / rounds,
                 1e6 * total.seconds / rounds,
                 total.flops > 0 ? fmt::format("{:>10.0f}", 1e-9 * total.flops / total.seconds) : "");
  }

 private:
  void time(const char* name, Index flops, const std::function<void()>& work) {
    Total& total = totals[name];
    ++total.calls;
    total.seconds += seconds(work);
    total.flops += static_cast<double>(flops);
  }
};

/// A network on Burgers' equation.
class Job {
 public:
  Job(const std::shared_ptr<Stopwatch>& watch, const Architecture& shape, Index points, int rounds)
      : watch_(*watch), points_(points), rounds_(rounds), device_(make_gpu_device(watch)) {
    Layout layout = plain_layout(shape);
    layout.learn_radial = true;
    x_ = random_values(layout.size());
    std::fill_n(x_.begin() + shape.shapes_offset(), shape.centers, 1.0);
    workspace_ = device_->open(layout);
    workspace_->set_blocks({burgers_block(points)});
    position_ = workspace_->objective().new_vector();
    workspace_->objective().write(x_, position_);
  }

  void adam(const char* title) {
    Objective& objective = workspace_->objective();
    AdamState state{position_, objective.new_vector(), objective.new_vector(), objective.new_vector(), 1e-5};
    double loss = 0;
    report(title, [&] { objective.run_adam(state, -1, {&loss, 1}); });
  }
  void lbfgs(const char* title) {
    Lbfgs optimizer(workspace_->objective(), position_);
    report(title, [&] { optimizer.step(); });
  }
  void levenberg_marquardt(const char* title) {
    LevenbergMarquardt optimizer(workspace_->least_squares());
    report(title, [&] { optimizer.step(x_); });
  }
  void output_layer(const char* title) {
    std::vector<double> scales(points_);
    report(title, [&] { workspace_->factor_output_layer(x_, 1e-16, scales); });
  }

 private:
  void report(const char* title, const std::function<void()>& work) {
    watch_.report(fmt::format("{}, {} points", title, points_), rounds_, work);
  }

  Stopwatch& watch_;
  Index points_;
  int rounds_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Workspace> workspace_;
  std::vector<double> x_;
  VectorId position_ = 0;
};

}  // namespace

bool time_kernels(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes) {
  const auto watch = std::make_shared<Stopwatch>(runtime);
  Architecture radial = sizes.narrow;
  radial.centers = 25;
  Job(watch, sizes.narrow, sizes.few_points, sizes.rounds).adam("Adam, narrow");
  Job(watch, sizes.narrow, sizes.many_points, sizes.rounds).adam("Adam, narrow");
  Job(watch, sizes.narrow, sizes.few_points, sizes.rounds).lbfgs("L-BFGS, narrow");
  Job(watch, radial, sizes.few_points, sizes.rounds).levenberg_marquardt("Levenberg-Marquardt, radial");
  Job(watch, sizes.wide, sizes.many_points, sizes.rounds).adam("Adam, wide");
  Job(watch, sizes.wide, sizes.system_rows, sizes.rounds).output_layer("Output layer, wide");
  const std::unique_ptr<Device> device = make_gpu_device(watch);
  Plane plane(*device, sizes.halvings, sizes.tolerance);
  watch->report(fmt::format("auto, {} patches", plane.patches()), 1, [&] { plane.solve(); });
  fmt::print("\n{} of {} kernels timed\n", watch->kernels_seen.size(), std::variant_size_v<Kernel>);
  return watch->kernels_seen.size() == std::variant_size_v<Kernel>;
}

}  // namespace jetspan::detail::gpu
