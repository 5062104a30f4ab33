#pragma once

#include <array>
#include <shared_mutex>

#include "cuda/card/handles.h"
#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

/// The part of a card's runtime that needs no library: memory, copies, kernels and graphs, on one stream.
class CardQueue : public Runtime {
 public:
  CardQueue();

  Limits limits() const override { return limits_; }
  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void copy_to_device(const void* from, void* to, std::size_t bytes) override;
  void gather_to_device(std::span<const std::span<const double>> pieces, double* to, int threads) override;
  void copy_to_host(const void* from, void* to, std::size_t bytes) override;
  void wait() override;
  void launch(const Kernel& kernel) override;
  std::unique_ptr<Recording> record(const std::function<void()>& work) override;
  void begin_range(const char* name) noexcept override;
  void end_range() noexcept override;
  double seconds(const std::function<void()>& work) override;

 protected:
  cudaStream_t stream() const { return stream_.get(); }
  /// Waiting for the whole device breaks any thread's capture of a graph. None goes on while this is held.
  static std::unique_lock<std::shared_mutex> hold_off_captures();

 private:
  /// Pinned memory, and the end of the last copy from it.
  struct Stage {
    Owned<void*, cudaFreeHost> memory;
    Event sent;
  };
  Stage& free_stage();

  Limits limits_;
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  std::array<Stage, 2> stages_;  ///< One is filled while the other is sent.
};

}  // namespace jetspan::detail::gpu
