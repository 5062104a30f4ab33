#include "cuda/card/card_runtime.h"

#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <type_traits>
#include <vector>

#include "cuda/card/launch.h"
#include "cuda/card/status.h"
#include "jetspan/errors.h"

namespace jetspan::detail::gpu {
namespace {

/// A failure to destroy is ignored: it can only repeat an error that a call before it has thrown.
template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    Destroy(handle);
  }
};
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

/// Owns what `create(&handle)` makes.
template <class Owner, class Create>
Owner make(const Create& create, std::string_view call) {
  typename Owner::pointer handle = nullptr;
  check(create(&handle), call);
  return Owner(handle);
}

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using CapturedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using ExecutableGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using Blas = Owned<cublasHandle_t, cublasDestroy>;
using Solver = Owned<cusolverDnHandle_t, cusolverDnDestroy>;
using SolverParameters = Owned<cusolverDnParams_t, cusolverDnDestroyParams>;
using Memory = Owned<void*, cudaFree>;

/// What NVIDIA recommends for Hopper. With a workspace of its own, cuBLAS allocates nothing inside a graph.
constexpr std::size_t blas_workspace_bytes = std::size_t{32} << 20;
constexpr cudaDataType real = CUDA_R_64F;
constexpr double zero = 0, one = 1;

cublasOperation_t operation(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

Limits limits_of(const cudaDeviceProp& card) {
  const auto doubles = static_cast<Index>(card.totalGlobalMem / sizeof(double));
  return {.multiprocessors = card.multiProcessorCount,
          .shared_doubles = static_cast<Index>(card.sharedMemPerBlockOptin / sizeof(double)),
          .jet_doubles = std::min(doubles / 16, Index{1} << 29),
          .matrix_doubles = std::min(doubles / 8, Index{1} << 30)};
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

class CardRuntime final : public Runtime {
 public:
  CardRuntime() : limits_(limits_of(usable_card())) {
    check(load_kernels(static_cast<int>(limits_.shared_doubles * sizeof(double))), "loading the kernels");
    stream_ = make<Stream>([](auto* made) { return cudaStreamCreateWithFlags(made, cudaStreamNonBlocking); },
                           "cudaStreamCreateWithFlags");
    blas_workspace_.reset(allocate(blas_workspace_bytes));
    blas_ = make<Blas>(cublasCreate, "cublasCreate");
    // Setting the stream discards the workspace, so it comes first.
    check(cublasSetStream(blas_.get(), stream()), "cublasSetStream");
    check(cublasSetWorkspace(blas_.get(), blas_workspace_.get(), blas_workspace_bytes), "cublasSetWorkspace");
    check(cublasSetAtomicsMode(blas_.get(), CUBLAS_ATOMICS_NOT_ALLOWED), "cublasSetAtomicsMode");

    solver_ = make<Solver>(cusolverDnCreate, "cusolverDnCreate");
    check(cusolverDnSetStream(solver_.get(), stream()), "cusolverDnSetStream");
    check(cusolverDnSetDeterministicMode(solver_.get(), CUSOLVER_DETERMINISTIC_RESULTS),
          "cusolverDnSetDeterministicMode");
    parameters_ = make<SolverParameters>(cusolverDnCreateParams, "cusolverDnCreateParams");
    info_.reset(allocate(sizeof(int)));
  }

  Limits limits() const override { return limits_; }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) throw_out_of_memory(bytes);
    check(status, "cudaMalloc");
    return memory;
  }

  /// cudaFree waits for the work that uses the memory.
  void release(void* memory) noexcept override { cudaFree(memory); }

  void copy_to_device(const void* from, void* to, std::size_t bytes) override {
    copy(from, to, bytes, cudaMemcpyHostToDevice);
  }
  void copy_to_host(const void* from, void* to, std::size_t bytes) override {
    copy(from, to, bytes, cudaMemcpyDeviceToHost);
  }
  void wait() override { check(cudaStreamSynchronize(stream()), "queued work"); }

  void launch(const Kernel& kernel) override { check(launch_kernel(kernel, stream()), name_of(kernel)); }

  void multiply(const Product& p) override {
    check(cublasDgemm_64(blas_.get(), operation(p.transpose_a), operation(p.transpose_b), p.rows, p.columns,
                         p.depth, &one, p.a.data, p.a.stride, p.b.data, p.b.stride, p.add ? &one : &zero,
                         p.c.data, p.c.stride),
          "cublasDgemm");
  }

  void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) override {
    check(cublasDsyrk_64(blas_.get(), CUBLAS_FILL_MODE_UPPER, operation(transpose), size, depth, &one, a.data,
                         a.stride, &one, gram.data, gram.stride),
          "cublasDsyrk");
  }

  void factor_qr(Index rows, Index columns, Columns a) override {
    void* tau = tau_.reserve(*this, std::min(rows, columns) * sizeof(double));
    std::size_t on_device = 0, on_host = 0;
    check(cusolverDnXgeqrf_bufferSize(solver_.get(), parameters_.get(), rows, columns, real, a.data, a.stride,
                                      real, tau, real, &on_device, &on_host),
          "cusolverDnXgeqrf_bufferSize");
    check(cusolverDnXgeqrf(solver_.get(), parameters_.get(), rows, columns, real, a.data, a.stride, real, tau,
                           real, solver_workspace_.reserve(*this, on_device), on_device,
                           host_workspace(on_host), on_host, cleared_info()),
          "cusolverDnXgeqrf");
    read_info("cusolverDnXgeqrf");
  }

  bool factor_cholesky(Index size, Columns a) override {
    std::size_t on_device = 0, on_host = 0;
    check(cusolverDnXpotrf_bufferSize(solver_.get(), parameters_.get(), CUBLAS_FILL_MODE_LOWER, size, real,
                                      a.data, a.stride, real, &on_device, &on_host),
          "cusolverDnXpotrf_bufferSize");
    check(cusolverDnXpotrf(solver_.get(), parameters_.get(), CUBLAS_FILL_MODE_LOWER, size, real, a.data,
                           a.stride, real, solver_workspace_.reserve(*this, on_device), on_device,
                           host_workspace(on_host), on_host, cleared_info()),
          "cusolverDnXpotrf");
    return read_info("cusolverDnXpotrf") == 0;
  }

  void solve_cholesky(Index size, Columns factor, double* side) override {
    check(cusolverDnXpotrs(solver_.get(), parameters_.get(), CUBLAS_FILL_MODE_LOWER, size, 1, real,
                           factor.data, factor.stride, real, side, size, cleared_info()),
          "cusolverDnXpotrs");
    read_info("cusolverDnXpotrs");
  }

  // The thread-local mode leaves a solve on another thread free to allocate meanwhile.
  std::unique_ptr<Recording> record(const std::function<void()>& work) override {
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

  void begin_range(const char* name) noexcept override { nvtxRangePushA(name); }
  void end_range() noexcept override { nvtxRangePop(); }

  double seconds(const std::function<void()>& work) override {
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

 private:
  /// As `Buffer`, which cannot be used here: it would call a runtime that is being destroyed.
  class Scratch {
   public:
    void* reserve(Runtime& runtime, std::size_t bytes) {
      if (bytes > bytes_) {
        bytes_ = 0;
        memory_.reset();
        memory_.reset(runtime.allocate(bytes));
        bytes_ = bytes;
      }
      return memory_.get();
    }

   private:
    Memory memory_;
    std::size_t bytes_ = 0;
  };

  cudaStream_t stream() const { return stream_.get(); }

  void copy(const void* from, void* to, std::size_t bytes, cudaMemcpyKind kind) {
    check(cudaMemcpyAsync(to, from, bytes, kind, stream()), "a copy, or the work queued before it,");
    wait();
  }

  void* host_workspace(std::size_t bytes) {
    host_workspace_.resize(std::max(host_workspace_.size(), bytes));
    return host_workspace_.data();
  }

  int* cleared_info() {
    check(cudaMemsetAsync(info_.get(), 0, sizeof(int), stream()), "cudaMemsetAsync");
    return static_cast<int*>(info_.get());
  }

  int read_info(std::string_view call) {
    int info = 0;
    copy_to_host(info_.get(), &info, sizeof(int));
    if (info < 0) throw ResourceError(fmt::format("{} rejected its argument {}", call, -info));
    return info;
  }

  Limits limits_;
  Stream stream_;
  Memory blas_workspace_, info_;
  Scratch tau_, solver_workspace_;
  std::vector<std::byte> host_workspace_;
  Blas blas_;
  Solver solver_;
  SolverParameters parameters_;
};

}  // namespace

bool has_card() {
  int count = 0, driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) return false;
  return cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
}

std::shared_ptr<Runtime> make_card_runtime() { return std::make_shared<CardRuntime>(); }

}  // namespace jetspan::detail::gpu
