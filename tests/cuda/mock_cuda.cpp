#include "tests/cuda/mock_cuda.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <cstring>
#include <vector>

#include "cuda/card/launch.h"
#include "cuda/card/status.h"
#include "jetspan/errors.h"

using namespace jetspan::detail::gpu;
using Work = std::vector<std::function<void()>>;

// What the libraries' opaque handles point to.
struct CUgraph_st {
  Work work;
};
struct CUgraphExec_st {
  Work work;
};
struct CUstream_st {
  std::unique_ptr<Work> captured;
};
struct CUevent_st {};
struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
};
struct cusolverDnContext {
  cudaStream_t stream = nullptr;
  bool is_deterministic = false;
};
struct cusolverDnParams {};

namespace {

MockMachine* machine = nullptr;  // NOLINT: C functions can reach nothing else

constexpr std::size_t device_workspace = 4096, host_workspace = 96;
constexpr cudaError_t cuda_failure = cudaErrorUnknown;
constexpr cublasStatus_t blas_failure = CUBLAS_STATUS_EXECUTION_FAILED;
constexpr cusolverStatus_t solver_failure = CUSOLVER_STATUS_EXECUTION_FAILED;

/// Does the work, unless it is this call's turn to fail. Success is 0 in all three libraries.
template <class Status, class Body>
Status call(Status failure, const Body& body) {
  if (machine->calls++ == machine->failing_call) return failure;
  body();
  return Status{};
}

template <class Status, class Object>
Status create(Status failure, Object** made) {
  return call(failure, [&] { machine->live.insert(*made = new Object); });
}

template <class Object>
void destroy(Object* object) {
  CHECK(machine->live.erase(object) == 1);
  delete object;
}

void queue(cudaStream_t stream, std::function<void()> work) {
  REQUIRE(machine->live.contains(stream));
  if (stream->captured) return stream->captured->push_back(std::move(work));
  work();
}

Columns matrix(const void* data, int64_t stride) {
  return {static_cast<double*>(const_cast<void*>(data)), stride};
}

/// Writing to the whole of a buffer shows that it is on the device, and large enough.
void overwrite(void* on_device, std::size_t bytes) {
  machine->emulator->copy_to_device(std::vector<std::byte>(bytes).data(), on_device, bytes);
}

/// From a list of addresses on the device.
Stack listed(const double* const* list, int64_t stride, int64_t count) {
  std::vector<const double*> addresses(count);
  machine->emulator->download(list, addresses.data(), count);
  REQUIRE(count > 1);
  const Stack stack{matrix(addresses[0], stride), addresses[1] - addresses[0], static_cast<int>(count)};
  for (int k = 0; k < count; ++k) CHECK(addresses[k] == stack[k].data);
  return stack;
}

Divisor divisor(cublasSideMode_t side, cublasFillMode_t uplo, cublasOperation_t trans, cublasDiagType_t diag,
                const double* alpha) {
  CHECK((side == CUBLAS_SIDE_RIGHT && *alpha == 1));
  if (uplo == CUBLAS_FILL_MODE_UPPER) {
    CHECK((trans == CUBLAS_OP_N && diag == CUBLAS_DIAG_NON_UNIT));
    return Divisor::upper;
  }
  CHECK(trans == CUBLAS_OP_T);
  return diag == CUBLAS_DIAG_UNIT ? Divisor::unit_lower_transposed : Divisor::lower_transposed;
}

/// A call that is never captured.
template <class Body>
cublasStatus_t call_blas(cublasHandle_t handle, const Body& body) {
  REQUIRE(machine->live.contains(handle->stream));
  CHECK_FALSE(handle->stream->captured);
  return call(blas_failure, body);
}

void require_solver(cusolverDnHandle_t handle) {
  REQUIRE(machine->live.contains(handle->stream));
  CHECK(handle->is_deterministic);
  CHECK_FALSE(handle->stream->captured);
}

void require_solver(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                    std::initializer_list<cudaDataType> types) {
  require_solver(handle);
  REQUIRE(machine->live.contains(parameters));
  for (const cudaDataType type : types) CHECK(type == CUDA_R_64F);
}

cusolverStatus_t ask_workspaces(size_t* on_device, size_t* on_host) {
  return call(solver_failure, [&] { *on_device = device_workspace, *on_host = host_workspace; });
}

void use_workspaces(void* on_device, size_t device_bytes, void* on_host, size_t host_bytes) {
  REQUIRE(device_bytes >= device_workspace);
  REQUIRE(host_bytes >= host_workspace);
  overwrite(on_device, device_bytes);
  std::memset(on_host, 0, host_bytes);
}

}  // namespace

namespace jetspan::detail::gpu {

MockMachine::MockMachine() { machine = this; }
MockMachine::~MockMachine() { machine = nullptr; }

cudaError_t load_kernels(int /*shared_bytes*/) {
  return call(cudaErrorNoKernelImageForDevice, [] {});
}

cudaError_t launch_kernel(const Kernel& kernel, cudaStream_t stream) {
  return call(cuda_failure, [&] { queue(stream, [kernel] { machine->emulator->launch(kernel); }); });
}

}  // namespace jetspan::detail::gpu

const char* cudaGetErrorString(cudaError_t /*status*/) { return "mock failure"; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = machine->driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine->driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  return machine->cards == 0 ? cudaErrorNoDevice : call(cuda_failure, [&] { *count = machine->cards; });
}

cudaError_t cudaGetDevice(int* device) {
  return call(cuda_failure, [&] { *device = 0; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int /*device*/) {
  return call(cuda_failure, [&] {
    std::strcpy(card->name, "Mock");
    card->major = machine->major;
    card->multiProcessorCount = machine->emulator->limits().multiprocessors;
    card->sharedMemPerBlockOptin = machine->emulator->limits().shared_doubles * sizeof(double);
    card->totalGlobalMem = std::size_t{80} << 30;
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  *available = 5 << 20;
  *total = 64 << 20;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  // cuBLAS's workspace is never touched, so it need not be there in full.
  const std::size_t kept = bytes == std::size_t{32} << 20 ? 8 : bytes;
  try {
    return call(cuda_failure, [&] { machine->live.insert(*memory = machine->emulator->allocate(kept)); });
  } catch (const jetspan::ResourceError&) {
    return cudaErrorMemoryAllocation;
  }
}

cudaError_t cudaFree(void* memory) {
  CHECK(machine->live.erase(memory) == 1);
  machine->emulator->release(memory);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  CHECK_FALSE(stream->captured);
  return call(cuda_failure, [&] {
    if (kind == cudaMemcpyHostToDevice) return machine->emulator->copy_to_device(from, to, bytes);
    machine->emulator->copy_to_host(from, to, bytes);
  });
}

cudaError_t cudaMallocHost(void** memory, size_t bytes) {
  return call(cuda_failure, [&] { machine->live.insert(*memory = std::malloc(bytes)); });
}

cudaError_t cudaFreeHost(void* memory) {
  CHECK(machine->live.erase(memory) == 1);
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* made, unsigned /*flags*/) {
  return create(cuda_failure, made);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream), cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(cuda_failure, [&] { CHECK_FALSE(stream->captured); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call(cuda_failure, [&] { stream->captured = std::make_unique<Work>(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* made) {
  const std::unique_ptr<Work> work = std::move(stream->captured);
  const cudaError_t status = create(cuda_failure, made);
  if (status == cudaSuccess) (*made)->work = *work;
  return status;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  const cudaError_t status = create(cuda_failure, made);
  if (status == cudaSuccess) (*made)->work = graph->work;
  return status;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return call(cuda_failure, [&] {
    for (const auto& step : graph->work) queue(stream, step);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph), cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) { return destroy(graph), cudaSuccess; }

cudaError_t cudaEventCreate(cudaEvent_t* made) { return create(cuda_failure, made); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event), cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t /*event*/, cudaStream_t stream) {
  return call(cuda_failure, [&] { queue(stream, [] {}); });
}
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) {
  return call(cuda_failure, [] {});
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t /*start*/, cudaEvent_t /*end*/) {
  return call(cuda_failure, [&] { *milliseconds = 250; });
}

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "mock failure"; }
cublasStatus_t cublasCreate(cublasHandle_t* made) { return create(blas_failure, made); }
cublasStatus_t cublasDestroy(cublasHandle_t handle) { return destroy(handle), CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return call(blas_failure, [&] { *handle = {stream, nullptr}; });
}
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t /*bytes*/) {
  return call(blas_failure, [&] { handle->workspace = workspace; });
}
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t /*handle*/, cublasAtomicsMode_t mode) {
  return call(blas_failure, [&] { CHECK(mode == CUBLAS_ATOMICS_NOT_ALLOWED); });
}

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                              int64_t m, int64_t n, int64_t k, const double* alpha, const double* a,
                              int64_t lda, const double* b, int64_t ldb, const double* beta, double* c,
                              int64_t ldc) {
  CHECK(machine->live.contains(handle->workspace));
  CHECK(*alpha == 1);
  const Product product{
      m,         n, k, matrix(a, lda), matrix(b, ldb), {c, ldc}, transa == CUBLAS_OP_T, transb == CUBLAS_OP_T,
      *beta == 1};
  return call(blas_failure,
              [&] { queue(handle->stream, [product] { machine->emulator->multiply(product); }); });
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,
                              int64_t n, int64_t k, const double* alpha, const double* a, int64_t lda,
                              const double* beta, double* c, int64_t ldc) {
  if (uplo == CUBLAS_FILL_MODE_LOWER) {
    CHECK((trans == CUBLAS_OP_N && *alpha == -1 && *beta == 1));
    return call_blas(handle, [&] {
      machine->emulator->subtract_products(n, k, {matrix(a, lda)}, {matrix(a, lda)}, {{c, ldc}});
    });
  }
  CHECK((*alpha == 1 && *beta == 1));
  return call(blas_failure, [&] {
    queue(handle->stream, [=] {
      machine->emulator->add_gram(n, k, matrix(a, lda), trans == CUBLAS_OP_T, {c, ldc});
    });
  });
}

cublasStatus_t cublasDgemmStridedBatched_64(cublasHandle_t handle, cublasOperation_t transa,
                                            cublasOperation_t transb, int64_t m, int64_t n, int64_t k,
                                            const double* alpha, const double* a, int64_t lda,
                                            long long step_a, const double* b, int64_t ldb, long long step_b,
                                            const double* beta, double* c, int64_t ldc, long long step_c,
                                            int64_t batch) {
  CHECK((transa == CUBLAS_OP_N && transb == CUBLAS_OP_T && m == n && *alpha == -1 && *beta == 1));
  const auto count = static_cast<int>(batch);
  return call_blas(handle, [&] {
    machine->emulator->subtract_products(n, k, {matrix(a, lda), step_a, count},
                                         {matrix(b, ldb), step_b, count}, {{c, ldc}, step_c, count});
  });
}

cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,
                              cublasOperation_t trans, cublasDiagType_t diag, int64_t m, int64_t n,
                              const double* alpha, const double* a, int64_t lda, double* b, int64_t ldb) {
  return call_blas(handle, [&] {
    machine->emulator->divide(m, n, {{b, ldb}}, {matrix(a, lda)}, divisor(side, uplo, trans, diag, alpha));
  });
}

cublasStatus_t cublasDtrsmBatched_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,
                                     cublasOperation_t trans, cublasDiagType_t diag, int64_t m, int64_t n,
                                     const double* alpha, const double* const* a, int64_t lda,
                                     double* const* b, int64_t ldb, int64_t count) {
  return call_blas(handle, [&] {
    machine->emulator->divide(m, n, listed(b, ldb, count), listed(a, lda, count),
                              divisor(side, uplo, trans, diag, alpha));
  });
}

cublasStatus_t cublasDgetrfBatched(cublasHandle_t handle, int n, double* const* a, int lda, int* swaps,
                                   int* info, int count) {
  return call_blas(handle, [&] { machine->emulator->factor_lu(n, listed(a, lda, count), swaps, info); });
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* made) { return create(solver_failure, made); }
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return destroy(handle), CUSOLVER_STATUS_SUCCESS;
}
cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* made) { return create(solver_failure, made); }
cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t parameters) {
  return destroy(parameters), CUSOLVER_STATUS_SUCCESS;
}
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return call(solver_failure, [&] { handle->stream = stream; });
}
cusolverStatus_t cusolverDnSetDeterministicMode(cusolverDnHandle_t handle, cusolverDeterministicMode_t mode) {
  return call(solver_failure, [&] { handle->is_deterministic = mode == CUSOLVER_DETERMINISTIC_RESULTS; });
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                             int64_t m, int64_t /*n*/, cudaDataType type_a, const void* /*a*/,
                                             int64_t lda, cudaDataType type_tau, const void* /*tau*/,
                                             cudaDataType compute, size_t* on_device, size_t* on_host) {
  require_solver(handle, parameters, {type_a, type_tau, compute});
  CHECK(lda >= m);
  return ask_workspaces(on_device, on_host);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t parameters, int64_t m,
                                  int64_t n, cudaDataType type_a, void* a, int64_t lda, cudaDataType type_tau,
                                  void* tau, cudaDataType compute, void* on_device, size_t device_bytes,
                                  void* on_host, size_t host_bytes, int* info) {
  require_solver(handle, parameters, {type_a, type_tau, compute});
  use_workspaces(on_device, device_bytes, on_host, host_bytes);
  overwrite(tau, std::min(m, n) * sizeof(double));
  overwrite(info, sizeof(int));
  return call(solver_failure, [&] { machine->emulator->factor_qr(m, n, matrix(a, lda)); });
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                             cublasFillMode_t uplo, int64_t n, cudaDataType type_a,
                                             const void* /*a*/, int64_t lda, cudaDataType compute,
                                             size_t* on_device, size_t* on_host) {
  require_solver(handle, parameters, {type_a, compute});
  CHECK((uplo == CUBLAS_FILL_MODE_LOWER && lda >= n));
  return ask_workspaces(on_device, on_host);
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                  cublasFillMode_t uplo, int64_t n, cudaDataType type_a, void* a, int64_t lda,
                                  cudaDataType compute, void* on_device, size_t device_bytes, void* on_host,
                                  size_t host_bytes, int* info) {
  require_solver(handle, parameters, {type_a, compute});
  use_workspaces(on_device, device_bytes, on_host, host_bytes);
  CHECK(uplo == CUBLAS_FILL_MODE_LOWER);
  return call(solver_failure, [&] { machine->emulator->factor_cholesky(n, {matrix(a, lda)}, info); });
}

cusolverStatus_t cusolverDnXpotrs(cusolverDnHandle_t handle, cusolverDnParams_t parameters,
                                  cublasFillMode_t uplo, int64_t n, int64_t sides, cudaDataType type_a,
                                  const void* a, int64_t lda, cudaDataType type_b, void* b, int64_t ldb,
                                  int* info) {
  require_solver(handle, parameters, {type_a, type_b});
  CHECK((uplo == CUBLAS_FILL_MODE_LOWER && sides == 1 && ldb >= n));
  overwrite(info, sizeof(int));
  return call(solver_failure,
              [&] { machine->emulator->solve_cholesky(n, matrix(a, lda), static_cast<double*>(b)); });
}

cusolverStatus_t cusolverDnDpotrfBatched(cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, double** a,
                                         int lda, int* info, int count) {
  require_solver(handle);
  CHECK(uplo == CUBLAS_FILL_MODE_LOWER);
  return call(solver_failure, [&] { machine->emulator->factor_cholesky(n, listed(a, lda, count), info); });
}

cusolverStatus_t cusolverDnDgetrf_bufferSize(cusolverDnHandle_t handle, int m, int n, double* /*a*/, int lda,
                                             int* doubles) {
  require_solver(handle);
  CHECK((m == n && lda >= m));
  return call(solver_failure, [&] { *doubles = device_workspace / sizeof(double); });
}

cusolverStatus_t cusolverDnDgetrf(cusolverDnHandle_t handle, int m, int n, double* a, int lda,
                                  double* workspace, int* swaps, int* info) {
  require_solver(handle);
  CHECK(m == n);
  overwrite(workspace, device_workspace);
  return call(solver_failure, [&] { machine->emulator->factor_lu(n, {{a, lda}}, swaps, info); });
}

cusolverStatus_t cusolverDnDorgqr_bufferSize(cusolverDnHandle_t handle, int m, int n, int k,
                                             const double* /*a*/, int lda, const double* /*tau*/,
                                             int* doubles) {
  require_solver(handle);
  CHECK((m >= n && n == k && lda >= m));
  return call(solver_failure, [&] { *doubles = device_workspace / sizeof(double); });
}

cusolverStatus_t cusolverDnDorgqr(cusolverDnHandle_t handle, int m, int n, int k, double* a, int lda,
                                  const double* tau, double* workspace, int doubles, int* info) {
  require_solver(handle);
  CHECK((n == k && doubles * sizeof(double) >= device_workspace));
  overwrite(const_cast<double*>(tau), k * sizeof(double));
  overwrite(workspace, device_workspace);
  overwrite(info, sizeof(int));
  return call(solver_failure, [&] { machine->emulator->form_q(m, n, {a, lda}); });
}
