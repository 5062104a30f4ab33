#include <fmt/format.h>

#include <map>
#include <set>
#include <string>

#include "bench/even_solve.h"
#include "bench/gpu/benchmarks.h"
#include "bench/gpu/plane.h"
#include "core/parallel.h"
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
  void form_q(Index rows, Index columns, Columns a) override {
    time("orgqr", 2 * columns * columns * (rows - columns / 3), [&] { Inner::form_q(rows, columns, a); });
  }
  void factor_cholesky(Index size, const Stack& a, int* failures) override {
    time(named("potrf", a), a.count * size * size * size / 3,
         [&] { Inner::factor_cholesky(size, a, failures); });
  }
  void factor_lu(Index size, const Stack& a, int* swaps, int* failures) override {
    time(named("getrf", a), a.count * size * size * size * 2 / 3,
         [&] { Inner::factor_lu(size, a, swaps, failures); });
  }
  void divide(Index rows, Index size, const Stack& b, const Stack& triangles, Divisor which) override {
    time(named("trsm", b), b.count * rows * size * size,
         [&] { Inner::divide(rows, size, b, triangles, which); });
  }
  void subtract_products(Index size, Index depth, const Stack& a, const Stack& b, const Stack& c) override {
    time(named("Schur complement", c), c.count * size * size * depth * (a.first.data == b.first.data ? 1 : 2),
         [&] { Inner::subtract_products(size, depth, a, b, c); });
  }
  void gather_to_device(std::span<const std::span<const double>> pieces, double* to, int threads) override {
    time("upload", 0, [&] { Inner::gather_to_device(pieces, to, threads); });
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
  static std::string named(const std::string& call, const Stack& stack) {
    return stack.count > 1 ? call + ", batched" : call;
  }
  void time(const std::string& name, Index flops, const std::function<void()>& work) {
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

Verdict time_kernels(const std::shared_ptr<Runtime>& runtime, const Sizes& sizes) {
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
  const int threads = thread_count(0);
  for (const char* drift : {"", " + u_x"})
    watch->report(fmt::format("a solid, laplace(u){}", drift), 1,
                  [&] { bench::even_solve(3, sizes.side, threads, device->accelerator(), drift); });
  const Index columns = sizes.wide.widths.back();
  constexpr int numbers = 60;
  TabulatedColumns terms{columns, {{.table = Matrix(numbers, sizes.system_rows)}}};
  TabulatedColumns::Block& block = terms.blocks[0];
  std::ranges::copy(random_values(numbers * sizes.system_rows), block.table.values().begin());
  for (Random random(3); std::ssize(block.starts) <= columns;
       block.starts.push_back(static_cast<int>(block.factors.size())))
    for (int k = 1; k <= 15; ++k)  // Three products of four.
      block.factors.push_back(k % 5 == 0 ? TabulatedColumns::end_of_product : random.below(numbers));
  watch->report(fmt::format("a learned layer, {} x {}", sizes.system_rows, columns), 1, [&] {
    Matrix triangle(columns, columns);
    Reflection kept;
    device->accelerator()->reflect(triangle, terms, Matrix(sizes.system_rows, 0), threads, &kept);
  });
  fmt::print("\n{} of {} kernels timed\n", watch->kernels_seen.size(), std::variant_size_v<Kernel>);
  return {.is_right = watch->kernels_seen.size() == std::variant_size_v<Kernel>};
}

}  // namespace jetspan::detail::gpu
