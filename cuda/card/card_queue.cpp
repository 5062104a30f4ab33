#include "cuda/card/card_queue.h"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <vector>

#include "core/parallel.h"
#include "cuda/card/launch.h"

namespace jetspan::detail::gpu {
namespace {

using CapturedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using ExecutableGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// A stage takes 16 MB, and a thread copies at most 128 KB at a time.
constexpr std::size_t stage_doubles = std::size_t{1} << 21, share_doubles = std::size_t{1} << 14;

std::shared_mutex& captures() {
  static std::shared_mutex mutex;
  return mutex;
}

Limits limits_of(const cudaDeviceProp& card) {
  const auto doubles = static_cast<Index>(card.totalGlobalMem / sizeof(double));
  return {.multiprocessors = card.multiProcessorCount,
          .shared_doubles = static_cast<Index>(card.sharedMemPerBlockOptin / sizeof(double)),
          .jet_doubles = std::min(doubles / 16, Index{1} << 29),
          .matrix_doubles = std::min(doubles / 8, Index{1} << 30),
          .least_flops = 2e8};
}

class GraphRecording final : public Recording {
 public:
  GraphRecording(cudaGraph_t graph, cudaStream_t stream)
      : graph_(
            make<ExecutableGraph>([&](auto* made) { return cudaGraphInstantiateWithFlags(made, graph, 0); },
                                  "cudaGraphInstantiateWithFlags")),
        stream_(stream) {}
  void replay() override { check(cudaGraphLaunch(graph_.get(), stream_), "cudaGraphLaunch"); }

 private:
  ExecutableGraph graph_;
  cudaStream_t stream_;
};

}  // namespace

CardQueue::CardQueue() : limits_(limits_of(usable_card())) {
  check(load_kernels(static_cast<int>(limits_.shared_doubles * sizeof(double))), "loading the kernels");
  stream_ = make<decltype(stream_)>(
      [](auto* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); },
      "cudaStreamCreateWithFlags");
}

std::unique_lock<std::shared_mutex> CardQueue::hold_off_captures() { return std::unique_lock(captures()); }

void* CardQueue::allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) throw_out_of_memory(bytes);
  check(status, "cudaMalloc");
  return memory;
}

// cudaFree waits for the work that uses the memory.
void CardQueue::release(void* memory) noexcept { cudaFree(memory); }

// The driver has staged memory that is not pinned by the time that it returns.
void CardQueue::copy_to_device(const void* from, void* to, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream()),
        "a copy, or the work queued before it,");
}

CardQueue::Stage& CardQueue::free_stage() {
  std::swap(stages_[0], stages_[1]);
  Stage& stage = stages_[0];
  if (stage.memory) {
    check(cudaEventSynchronize(stage.sent.get()), "queued work");
  } else {
    stage.sent = make<Event>(cudaEventCreate, "cudaEventCreate");
    stage.memory = make<decltype(stage.memory)>(
        [](void** made) { return cudaMallocHost(made, stage_doubles * sizeof(double)); }, "cudaMallocHost");
  }
  return stage;
}

void CardQueue::gather_to_device(std::span<const std::span<const double>> pieces, double* to, int threads) {
  std::vector<std::pair<std::span<const double>, std::size_t>> shares;  // With their places in a stage.
  std::size_t filled = 0;
  const auto send = [&] {
    const Stage& stage = free_stage();
    auto* const pinned = static_cast<double*>(stage.memory.get());
    parallel_for(std::ssize(shares), threads,
                 [&](Index k) { std::ranges::copy(shares[k].first, pinned + shares[k].second); });
    copy_to_device(pinned, to, filled * sizeof(double));
    check(cudaEventRecord(stage.sent.get(), stream()), "cudaEventRecord");
    to += std::exchange(filled, 0);
    shares.clear();
  };
  for (std::span<const double> piece : pieces)
    while (!piece.empty()) {
      const std::size_t count = std::min({piece.size(), share_doubles, stage_doubles - filled});
      shares.emplace_back(piece.first(count), std::exchange(filled, filled + count));
      piece = piece.subspan(count);
      if (filled == stage_doubles) send();
    }
  if (filled > 0) send();
}

void CardQueue::copy_to_host(const void* from, void* to, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()),
        "a copy, or the work queued before it,");
  wait();
}

void CardQueue::wait() { check(cudaStreamSynchronize(stream()), "queued work"); }

void CardQueue::launch(const Kernel& kernel) { check(launch_kernel(kernel, stream()), name_of(kernel)); }

// The thread-local mode leaves a solve on another thread free to allocate meanwhile.
std::unique_ptr<Recording> CardQueue::record(const std::function<void()>& work) {
  const std::shared_lock lock(captures());
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
  const auto end_capture = [&](cudaGraph_t* made) { return cudaStreamEndCapture(stream(), made); };
  try {
    work();
  } catch (...) {
    cudaGraph_t unfinished = nullptr;
    if (end_capture(&unfinished) == cudaSuccess) cudaGraphDestroy(unfinished);
    throw;
  }
  const auto graph = make<CapturedGraph>(end_capture, "cudaStreamEndCapture");
  return std::make_unique<GraphRecording>(graph.get(), stream());
}

void CardQueue::begin_range(const char* name) noexcept { nvtxRangePushA(name); }
void CardQueue::end_range() noexcept { nvtxRangePop(); }

double CardQueue::seconds(const std::function<void()>& work) {
  const auto start = make<Event>(cudaEventCreate, "cudaEventCreate");
  const auto end = make<Event>(cudaEventCreate, "cudaEventCreate");
  check(cudaEventRecord(start.get(), stream()), "cudaEventRecord");
  work();
  check(cudaEventRecord(end.get(), stream()), "cudaEventRecord");
  check(cudaEventSynchronize(end.get()), "queued work");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "cudaEventElapsedTime");
  return 1e-3 * milliseconds;
}

}  // namespace jetspan::detail::gpu
