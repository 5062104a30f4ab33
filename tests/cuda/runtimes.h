#pragma once

#include <map>
#include <string>

#include "cuda/forwarding_runtime.h"
#include "cuda/gpu_device.h"

namespace jetspan::detail::gpu {

/// The card, or the emulator: each test program defines it. Only the emulator can run threads `backwards`.
std::shared_ptr<Runtime> runtime_under_test(bool backwards = false);

/// Limits that send a small problem down each path.
enum class Path {
  fused,    ///< On three multiprocessors, so that each takes several tiles.
  layered,  ///< There is too little shared memory to fuse.
  cramped,  ///< The same, in batches of a tile or two and blocks of few rows.
};
constexpr Path all_paths[] = {Path::fused, Path::layered, Path::cramped};  // NOLINT: its size is deduced

/// The runtime under test with those limits. It counts what is asked of it.
class Probe final : public ForwardingRuntime {
 public:
  explicit Probe(Path path, bool backwards = false)
      : ForwardingRuntime(runtime_under_test(backwards)), path_(path) {}

  Limits limits() const override {
    Limits result = ForwardingRuntime::limits();
    result.multiprocessors = 3;
    result.least_flops = least_flops;
    if (path_ != Path::fused) result.shared_doubles = 0;
    if (path_ == Path::cramped) result.jet_doubles = 20'000, result.matrix_doubles = 1'500;
    return result;
  }
  void launch(const Kernel& kernel) override {
    ++calls[name_of(kernel)];
    ForwardingRuntime::launch(kernel);
  }
  void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) override {
    ++calls[transpose ? "J'J" : "JJ'"];
    ForwardingRuntime::add_gram(size, depth, a, transpose, gram);
  }
  void factor_qr(Index rows, Index columns, Columns a) override {
    ++calls["QR"];
    ForwardingRuntime::factor_qr(rows, columns, a);
  }

  void* allocate(std::size_t bytes) override {
    if (is_full) throw OutOfMemory("the GPU has too little free memory");
    return ForwardingRuntime::allocate(bytes);
  }

  std::map<std::string, int> calls;
  double least_flops = 0;
  bool is_full = false;

 private:
  Path path_;
};

}  // namespace jetspan::detail::gpu
