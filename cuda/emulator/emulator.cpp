#include "cuda/emulator/emulator.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cuda/emulator/memory.h"
#include "cuda/emulator/plain_algebra.h"

namespace jetspan::detail::gpu {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(std::string("CUDA requires that ") + rule);
}

struct EmulatedThreads {
  Index index;
  double* shared;
  int count;
  bool backwards;

  template <class Work>
  void each(int items, const Work& work) const {
    const int busy = std::min(count, items);
    for (int turn = 0; turn < busy; ++turn)
      for (int item = backwards ? busy - 1 - turn : turn; item < items; item += count) work(item);
  }
};

template <class Body>
void run_grid(const Body& body, const EmulatorOptions& options) {
  const Grid grid = body.grid();
  require(grid.blocks >= 1 && grid.blocks <= std::numeric_limits<int>::max(),
          "a grid has 1 to 2^31 - 1 blocks");
  require(grid.shared <= options.limits.shared_doubles, "shared memory is within the card's limit");
  constexpr Index gap = 256;
  std::vector<double> memory(grid.shared + 2 * gap, NAN);
  double* shared = memory.data() + gap;
  for (Index turn = 0; turn < grid.blocks; ++turn) {
    std::fill_n(shared, grid.shared, NAN);
    const Index block = options.backwards ? grid.blocks - 1 - turn : turn;
    body(EmulatedThreads{block, shared, threads_of<Body>, options.backwards});
  }
  for (Index i = 0; i < gap; ++i)
    require(std::isnan(memory[i]) && std::isnan(shared[grid.shared + i]),
            "a block stays in its shared memory");
}

using Steps = std::vector<std::function<void()>>;

class EmulatedRecording final : public Recording {
 public:
  explicit EmulatedRecording(std::function<void()> work) : work_(std::move(work)) {}
  void replay() override { work_(); }

 private:
  std::function<void()> work_;
};

class Emulator final : public Runtime {
 public:
  explicit Emulator(const EmulatorOptions& options) : options_(options), memory_(options.memory_bytes) {}

  Limits limits() const override { return options_.limits; }

  void* allocate(std::size_t bytes) override {
    require(!recorded_, "nothing is allocated during a capture");
    return memory_.allocate(bytes);
  }
  void release(void* memory) noexcept override { memory_.release(memory); }

  void copy_to_device(const void* from, void* to, std::size_t bytes) override {
    memory_.require_inside(to, bytes);
    do_now([&] { std::memcpy(to, from, bytes); });
  }
  void gather_to_device(std::span<const std::span<const double>> pieces, double* to,
                        int /*threads*/) override {
    for (const std::span<const double> piece : pieces)
      upload(piece.data(), std::exchange(to, to + piece.size()), std::ssize(piece));
  }
  void copy_to_host(const void* from, void* to, std::size_t bytes) override {
    memory_.require_inside(from, bytes);
    do_now([&] { std::memcpy(to, from, bytes); });
  }
  void wait() override {
    do_now([] {});
  }

  void launch(const Kernel& kernel) override {
    queue([this, kernel] { std::visit([&](const auto& body) { run_grid(body, options_); }, kernel); });
  }

  void multiply(const Product& p) override {
    queue([this, p] {
      require_matrix(p.a, p.rows, p.depth, p.transpose_a);
      require_matrix(p.b, p.depth, p.columns, p.transpose_b);
      require_matrix(p.c, p.rows, p.columns);
      require(p.c.data != p.a.data && p.c.data != p.b.data, "a product does not overwrite its factors");
      plain_gemm(p);
    });
  }

  void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) override {
    queue([=, this] {
      require_matrix(a, size, depth, transpose);
      require_matrix(gram, size, size);
      plain_syrk_upper(size, depth, a, transpose, gram);
    });
  }

  void factor_qr(Index rows, Index columns, Columns a) override {
    require_matrix(a, rows, columns);
    do_now([&] { plain_geqrf(rows, columns, a); });
  }

  void form_q(Index rows, Index columns, Columns a) override {
    require(rows >= columns, "Q is not wide");
    require_matrix(a, rows, columns);
    do_now([&] { plain_orgqr(rows, columns, a); });
  }

  void factor_cholesky(Index size, const Stack& a, int* failures) override {
    memory_.require_inside(failures, a.count * sizeof(int));
    for_each_of(a, size, size, [&](int k) { failures[k] = plain_potrf_lower(size, a[k]) ? 0 : 1; });
  }

  void factor_lu(Index size, const Stack& a, int* swaps, int* failures) override {
    memory_.require_inside(swaps, a.count * size * sizeof(int));
    memory_.require_inside(failures, a.count * sizeof(int));
    for_each_of(a, size, size,
                [&](int k) { failures[k] = plain_getrf(size, a[k], swaps + k * size) ? 0 : 1; });
  }

  void divide(Index rows, Index size, const Stack& b, const Stack& triangles, Divisor which) override {
    for_each_of(b, rows, size, [&](int k) {
      require_matrix(triangles[k], size, size);
      plain_trsm_right(rows, size, b[k], triangles[k], which);
    });
  }

  void subtract_products(Index size, Index depth, const Stack& a, const Stack& b, const Stack& c) override {
    for_each_of(c, size, size, [&](int k) {
      require_matrix(a[k], size, depth);
      require_matrix(b[k], size, depth);
      plain_gemm({size, size, depth, a[k], b[k], c[k], false, true, true}, -1);
      for (Index j = 0; j < size && a.first.data == b.first.data; ++j) std::fill_n(&c[k](0, j), j, NAN);
    });
  }

  void solve_cholesky(Index size, Columns factor, double* side) override {
    require_matrix(factor, size, size);
    require_matrix({side, size}, size, 1);
    do_now([&] { plain_potrs_lower(size, factor, side); });
  }

  std::unique_ptr<Recording> record(const std::function<void()>& work) override {
    require(!recorded_, "captures do not nest");
    recorded_.emplace();
    try {
      work();
    } catch (...) {
      recorded_.reset();
      throw;
    }
    return std::make_unique<EmulatedRecording>([this, steps = *std::exchange(recorded_, std::nullopt)] {
      do_now([&] {
        for (const auto& step : steps) step();
      });
    });
  }

  void begin_range(const char* /*name*/) noexcept override {}
  void end_range() noexcept override {}

  double seconds(const std::function<void()>& work) override {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  /// op(a) is `rows` x `columns`.
  void require_matrix(Columns a, Index rows, Index columns, bool transpose = false) const {
    if (transpose) std::swap(rows, columns);
    require(rows > 0 && columns > 0, "a matrix is not empty");
    require(a.stride >= rows, "a leading dimension is at least the number of rows");
    memory_.require_inside(a.data, ((columns - 1) * a.stride + rows) * sizeof(double));
  }

  void for_each_of(const Stack& stack, Index rows, Index columns, const std::function<void(int)>& work) {
    require(stack.count > 0, "a batch is not empty");
    do_now([&] {
      for (int k = 0; k < stack.count; ++k) {
        require_matrix(stack[k], rows, columns);
        work(k);
      }
    });
  }

  void do_now(const std::function<void()>& work) {
    require(!recorded_, "nothing waits for the device during a capture");
    const EmulatedMemory::Access access(memory_);
    work();
  }

  void queue(std::function<void()> work) {
    if (recorded_) {
      recorded_->push_back(std::move(work));
    } else {
      do_now(work);
    }
  }

  EmulatorOptions options_;
  EmulatedMemory memory_;
  std::optional<Steps> recorded_;  ///< During a capture.
};

}  // namespace

std::shared_ptr<Runtime> make_emulator(const EmulatorOptions& options) {
  return std::make_shared<Emulator>(options);
}

}  // namespace jetspan::detail::gpu
