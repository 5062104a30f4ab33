#include "device/cpu/cpu_device.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/parallel.h"
#include "device/cpu/cpu_patch_solver.h"
#include "device/cpu/normal_matrix.h"
#include "device/cpu/worker.h"
#include "linalg/columns.h"
#include "linalg/product.h"
#include "linalg/ridge_qr.h"
#include "nn/host_objective.h"

namespace jetspan::detail {
namespace {

/// Rows of a tall matrix that are assembled before they are reduced.
constexpr Index batch_rows = 768;
/// Radial jets past this many doubles (512 MB) are computed afresh each time.
constexpr Index radial_cache_limit = Index{1} << 26;

/// Task t always goes to lane t mod lanes, and the lanes' sums are added in order, so results repeat.
struct Lane {
  Worker worker;
  std::vector<double> gradient;
};

class CpuWorkspace final : public Workspace, HostObjective, LeastSquares {
 public:
  CpuWorkspace(const Layout& layout, int threads)
      : HostObjective(layout.size()),
        layout_(layout),
        network_(layout.architecture, layout.map, layout.unknowns),
        threads_(threads),
        normal_(threads) {
    lanes_.reserve(threads);
    for (int lane = 0; lane < threads; ++lane) lanes_.push_back({Worker(layout_, network_), {}});
  }

  Objective& objective() override { return *this; }
  LeastSquares& least_squares() override { return *this; }

  void set_blocks(std::vector<PointBlock> blocks) override {
    blocks_ = std::move(blocks);
    tasks_.clear();
    Index offset = 0;
    for (const PointBlock& block : blocks_) {
      const Index step =
          std::max(Index{1}, network_.tile_points(block.formula->channels) / block.span) * block.span;
      for (Index first = 0; first < block.points.size(); first += step)
        tasks_.push_back({&block, first, std::min(step, block.points.size() - first), offset});
      offset += block.residual_count();
    }
    residuals_.resize(offset);
    radial_jets_wanted_ = layout_.architecture.centers > 0 && !layout_.learn_radial;
  }

  double value_and_gradient(std::span<const double> x, std::span<double> gradient) override {
    load(x);
    keep_radial_jets();
    // With theta = log s, a term is exp(-2 theta) L / 2 + theta.
    const std::span<const double> logs = x.subspan(layout_.balance_offset());
    const auto weight = [&](const PointBlock& block) {
      return logs.empty() ? 1 : 0.5 * std::exp(-2 * logs[block.term]);
    };
    sum_gradients(gradient, [&](Lane& lane, const Task& task) {
      lane.worker.write_residuals(residuals_);
      lane.worker.add_gradient(residuals_, 2 * weight(*task.block), lane.gradient);
    });

    double loss = 0;
    const std::span<double> log_gradient = gradient.subspan(layout_.balance_offset());
    std::fill(log_gradient.begin(), log_gradient.end(), 1.0);
    for (const double log : logs) loss += log;
    const double* next = residuals_.data();
    for (const PointBlock& block : blocks_) {
      const double share = weight(block) * dot(next, next, block.residual_count());
      loss += share;
      if (!logs.empty()) log_gradient[block.term] -= 2 * share;
      next += block.residual_count();
    }
    return loss;
  }

  Index residual_count() const override { return std::ssize(residuals_); }

  void residuals(std::span<const double> x, std::span<double> result) override {
    load(x);
    for_tasks(tasks_, [&](Lane& lane, const Task&) { lane.worker.write_residuals(result); });
  }

  double linearize(std::span<const double> x) override {
    linearized_at_.assign(x.begin(), x.end());
    load(x);
    keep_radial_jets();
    const Index columns = layout_.balance_offset(), first = layout_.first_trained();
    if (is_sharp_) return factorise_jacobian();
    wide_ = residual_count() < columns - first;
    normal_.reset(wide_ ? residual_count() : columns - first);
    if (wide_) {
      const MatrixView jacobian = scratch_rows(residual_count(), columns);
      for_tasks(tasks_, [&](Lane& lane, const Task& task) {
        for (int output = 0; output < task.outputs(); ++output)
          lane.worker.write_jacobian(output, Worker::Columns::all,
                                     jacobian.block(task.offset(output), 0, task.rows(), columns));
      });
      normal_.add_row_products(jacobian.block(0, first, jacobian.rows, columns - first));
    } else {
      stream_jacobian([&](ConstMatrixView rows) { normal_.add_column_products(rows); });
    }
    return normal_.trace();
  }

  bool factor(double damping) override {
    if (!is_sharp_) return normal_.factor(damping);
    damped_ = undamped_;
    add_diagonal(std::sqrt(damping), damped_.triangle().cols(), damped_);
    return true;
  }

  // The triangle of a matrix far wider than tall would be far larger than J J'.
  bool sharpen() override {
    is_sharp_ = layout_.balance_offset() - layout_.first_trained() <= 2 * residual_count();
    return is_sharp_;
  }

  // (J'J + d I)^-1 J' = J' (J J' + d I)^-1, and a product with J' is one reverse sweep.
  void solve(std::span<const double> r, std::span<double> step) override {
    std::copy(r.begin(), r.end(), residuals_.begin());
    if (wide_) normal_.solve(residuals_);
    load(linearized_at_);
    sum_gradients(step,
                  [&](Lane& lane, const Task&) { lane.worker.add_gradient(residuals_, -1, lane.gradient); });
    const std::span trained = step.first(layout_.balance_offset()).subspan(layout_.first_trained());
    if (is_sharp_) {
      substitute_forward(damped_.triangle(), trained.data(), 1);
      substitute_back(damped_.triangle(), trained.data(), 1);
    } else if (!wide_) {
      normal_.solve(trained);
    }
  }

  Matrix factor_output_layer(std::span<const double> x, double ridge, std::span<double> row_scales) override {
    load(x);
    const Index unknowns = layout_.balance_offset() - layout_.output_offset();
    RidgeQr qr(unknowns, threads_);
    const auto assemble = [&](Worker& worker, const Task& task, int output, MatrixView rows) {
      if (output == 0) worker.write_residuals(residuals_);
      worker.write_jacobian(output, Worker::Columns::output_layer, rows.block(0, 0, rows.rows, unknowns));
      for (Index i = 0; i < rows.rows; ++i) {
        const Index at = task.offset(output) + i;
        const double norm = std::sqrt(dot(rows.row(i), rows.row(i), unknowns));
        const double scale = row_scales[at] =
            task.block->row_norm > 0 && norm > 0 ? task.block->row_norm / norm : 1;
        rows(i, unknowns) = -residuals_[at];
        for (Index j = 0; j <= unknowns; ++j) rows(i, j) *= scale;
      }
    };
    stream_rows(unknowns + 1, assemble, [&](ConstMatrixView rows) { qr.add_rows(rows); });

    add_diagonal(ridge * qr.norm(), unknowns, qr);
    return qr.triangle();
  }

 private:
  /// Appends a row for each of the first `count` columns.
  void add_diagonal(double diagonal, Index count, RidgeQr& qr) {
    constexpr Index step = 192;  // The QR skips the columns in which a whole batch is zero.
    for (Index first = 0; first < count; first += step) {
      const MatrixView rows = scratch_rows(std::min(step, count - first), qr.triangle().cols());
      std::fill_n(rows.data, rows.rows * rows.stride, 0.0);
      for (Index i = 0; i < rows.rows; ++i) rows(i, first + i) = diagonal;
      qr.add_rows(rows);
    }
  }

  /// Has `use(rows)` take the Jacobian's trained columns, in batches.
  template <class Use>
  void stream_jacobian(const Use& use) {
    const Index columns = layout_.balance_offset(), first = layout_.first_trained();
    stream_rows(
        columns,
        [&](Worker& worker, const Task&, int output, MatrixView rows) {
          worker.write_jacobian(output, Worker::Columns::all, rows);
        },
        [&](ConstMatrixView rows) { use(rows.block(0, first, rows.rows, columns - first)); });
  }

  /// Returns the trace of J'J.
  double factorise_jacobian() {
    wide_ = false;
    normal_ = NormalMatrix(threads_);
    undamped_ =
        RidgeQr(layout_.balance_offset() - layout_.first_trained() - 1, threads_);  // It has no right side.
    stream_jacobian([&](ConstMatrixView rows) { undamped_.add_rows(rows); });
    const std::span<const double> entries = undamped_.triangle().values();
    return dot(entries.data(), entries.data(), std::ssize(entries));
  }
  void load(std::span<const double> x) {
    const Index width = layout_.architecture.basis_size();
    network_.load(x, {x.data() + layout_.output_offset(), layout_.unknowns, width, width});
    scalars_ = x.data() + layout_.scalar_offset();
  }

  /// Calls `work(lane, task)` for each task, with the lane's worker on it.
  template <class Work>
  void for_tasks(std::span<const Task> tasks, const Work& work) {
    const auto run_lane = [&](Index lane) {
      for (Index t = lane; t < std::ssize(tasks); t += threads_) {
        lanes_[lane].worker.begin(tasks[t], scalars_);
        work(lanes_[lane], tasks[t]);
      }
    };
    parallel_for(threads_, threads_,
                 std::cref(run_lane));  // A reference fits std::function without allocating.
  }

  template <class Work>
  void sum_gradients(std::span<double> gradient, const Work& work) {
    for (Lane& lane : lanes_) lane.gradient.assign(gradient.size(), 0.0);
    for_tasks(tasks_, work);
    std::copy(lanes_[0].gradient.begin(), lanes_[0].gradient.end(), gradient.begin());
    for (int lane = 1; lane < threads_; ++lane)
      for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] += lanes_[lane].gradient[i];
  }

  MatrixView scratch_rows(Index rows, Index columns) {
    const Index stride = AlignedBuffer::padded(columns);
    rows_.reserve(rows * stride);
    return {rows_.data(), rows, columns, stride};
  }

  /// Has `fill(worker, task, output, rows)` write a row for every residual, and hands them to `use` in
  /// batches.
  template <class Fill, class Use>
  void stream_rows(Index columns, const Fill& fill, const Use& use) {
    std::vector<Index> starts;
    for (std::span<const Task> rest = tasks_; !rest.empty(); rest = rest.subspan(starts.size())) {
      starts.clear();
      Index height = 0;
      for (std::size_t t = 0; t < rest.size() && height < batch_rows; ++t) {
        starts.push_back(height);
        height += rest[t].outputs() * rest[t].rows();
      }
      const MatrixView batch = scratch_rows(height, columns);
      for_tasks(rest.first(starts.size()), [&](Lane& lane, const Task& task) {
        for (int output = 0; output < task.outputs(); ++output)
          fill(lane.worker, task, output,
               batch.block(starts[&task - rest.data()] + output * task.rows(), 0, task.rows(), columns));
      });
      use(batch);
    }
  }

  /// Computes the jets of a frozen radial layer, once for each set of points.
  void keep_radial_jets() {
    if (!std::exchange(radial_jets_wanted_, false)) return;
    const auto size = [&](const Task& task) {
      const Channels& channels = task.block->formula->channels;
      const bool is_one_tile = task.count <= network_.tile_points(channels);
      return is_one_tile ? AlignedBuffer::padded(task.count * channels.size() * layout_.architecture.centers)
                         : 0;
    };
    Index total = 0;
    for (const Task& task : tasks_) total += size(task);
    if (total > radial_cache_limit) return;
    radial_jets_.reserve(total);
    double* next = radial_jets_.data();
    for (Task& task : tasks_) {
      if (size(task) > 0) task.radial_jets = next;
      next += size(task);
    }
    for_tasks(tasks_, [&](Lane& lane, const Task& task) {
      if (task.radial_jets == nullptr) return;
      const ConstMatrixView jets = lane.worker.radial_jets(task);
      std::copy_n(jets.data, jets.rows * jets.cols,
                  radial_jets_.data() + (task.radial_jets - radial_jets_.data()));
    });
  }

  Layout layout_;
  PackedNetwork network_;
  const double* scalars_ = nullptr;
  int threads_;
  std::vector<Lane> lanes_;
  std::vector<PointBlock> blocks_;
  std::vector<Task> tasks_;
  std::vector<double> residuals_;
  AlignedBuffer radial_jets_, rows_;
  bool radial_jets_wanted_ = false;
  NormalMatrix normal_;
  bool is_sharp_ = false;  ///< The triangles of QR take the place of `normal_`.
  RidgeQr undamped_{0}, damped_{0};
  std::vector<double> linearized_at_;
  bool wide_ = false;  ///< J has fewer rows than columns, so `normal_` is J J'.
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : threads_(threads) {}
  std::unique_ptr<Workspace> open(const Layout& layout) override {
    return std::make_unique<CpuWorkspace>(layout, threads_);
  }
  std::unique_ptr<PatchSolver> open_patch_solver() override { return make_cpu_patch_solver(threads_); }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace jetspan::detail
