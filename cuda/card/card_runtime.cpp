#include "cuda/card/card_runtime.h"

#include <algorithm>
#include <vector>

#include "cuda/card/card_queue.h"

namespace jetspan::detail::gpu {
namespace {

using Blas = Owned<cublasHandle_t, cublasDestroy>;
using Solver = Owned<cusolverDnHandle_t, cusolverDnDestroy>;
using SolverParameters = Owned<cusolverDnParams_t, cusolverDnDestroyParams>;

/// What NVIDIA recommends for Hopper. With a workspace of its own, cuBLAS allocates nothing inside a graph.
constexpr Index blas_workspace_bytes = Index{32} << 20;
constexpr cudaDataType real = CUDA_R_64F;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr double zero = 0, one = 1, minus_one = -1;

cublasOperation_t operation(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

/// The sides of a matrix that fits a card fit an int.
int narrow(Index size) { return static_cast<int>(size); }

/// Adds cuBLAS and cuSOLVER, whose handles are made on first use.
class CardRuntime final : public CardQueue {
 public:
  ~CardRuntime() override {
    const auto lock = hold_off_captures();  // Destroying a handle waits for the whole device.
    solver_.reset();
    blas_.reset();
  }

  void multiply(const Product& p) override {
    check(cublasDgemm_64(blas(), operation(p.transpose_a), operation(p.transpose_b), p.rows, p.columns,
                         p.depth, &one, p.a.data, p.a.stride, p.b.data, p.b.stride, p.add ? &one : &zero,
                         p.c.data, p.c.stride),
          "cublasDgemm");
  }

  void add_gram(Index size, Index depth, Columns a, bool transpose, Columns gram) override {
    check(cublasDsyrk_64(blas(), CUBLAS_FILL_MODE_UPPER, operation(transpose), size, depth, &one, a.data,
                         a.stride, &one, gram.data, gram.stride),
          "cublasDsyrk");
  }

  void factor_qr(Index rows, Index columns, Columns a) override {
    const cusolverDnHandle_t handle = solver();
    double* const tau = tau_.reserve(std::min(rows, columns));
    std::size_t on_device = 0, on_host = 0;
    check(cusolverDnXgeqrf_bufferSize(handle, parameters_.get(), rows, columns, real, a.data, a.stride, real,
                                      tau, real, &on_device, &on_host),
          "cusolverDnXgeqrf_bufferSize");
    check(cusolverDnXgeqrf(handle, parameters_.get(), rows, columns, real, a.data, a.stride, real, tau, real,
                           workspace(on_device), on_device, host_workspace(on_host), on_host, unread_info()),
          "cusolverDnXgeqrf");
  }

  void form_q(Index rows, Index columns, Columns a) override {
    const int m = narrow(rows), n = narrow(columns), stride = narrow(a.stride);
    int doubles = 0;
    check(cusolverDnDorgqr_bufferSize(solver(), m, n, n, a.data, stride, tau_.data(), &doubles),
          "cusolverDnDorgqr_bufferSize");
    check(cusolverDnDorgqr(solver(), m, n, n, a.data, stride, tau_.data(),
                           workspace(doubles * sizeof(double)), doubles, unread_info()),
          "cusolverDnDorgqr");
  }

  void factor_cholesky(Index size, const Stack& a, int* failures) override {
    const cusolverDnHandle_t handle = solver();
    const auto [data, stride] = a.first;
    if (a.count > 1)
      return check(cusolverDnDpotrfBatched(handle, lower, narrow(size), addresses({a}), narrow(stride),
                                           failures, a.count),
                   "cusolverDnDpotrfBatched");
    std::size_t on_device = 0, on_host = 0;
    check(cusolverDnXpotrf_bufferSize(handle, parameters_.get(), lower, size, real, data, stride, real,
                                      &on_device, &on_host),
          "cusolverDnXpotrf_bufferSize");
    check(cusolverDnXpotrf(handle, parameters_.get(), lower, size, real, data, stride, real,
                           workspace(on_device), on_device, host_workspace(on_host), on_host, failures),
          "cusolverDnXpotrf");
  }

  void factor_lu(Index size, const Stack& a, int* swaps, int* failures) override {
    const int n = narrow(size), stride = narrow(a.first.stride);
    if (a.count > 1)
      return check(cublasDgetrfBatched(blas(), n, addresses({a}), stride, swaps, failures, a.count),
                   "cublasDgetrfBatched");
    int doubles = 0;
    check(cusolverDnDgetrf_bufferSize(solver(), n, n, a.first.data, stride, &doubles),
          "cusolverDnDgetrf_bufferSize");
    check(cusolverDnDgetrf(solver(), n, n, a.first.data, stride, workspace(doubles * sizeof(double)), swaps,
                           failures),
          "cusolverDnDgetrf");
  }

  void divide(Index rows, Index size, const Stack& b, const Stack& triangles, Divisor which) override {
    const cublasFillMode_t part = which == Divisor::upper ? CUBLAS_FILL_MODE_UPPER : lower;
    const cublasDiagType_t diagonal =
        which == Divisor::unit_lower_transposed ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    if (b.count == 1)
      return check(
          cublasDtrsm_64(blas(), CUBLAS_SIDE_RIGHT, part, operation(part == lower), diagonal, rows, size,
                         &one, triangles.first.data, triangles.first.stride, b.first.data, b.first.stride),
          "cublasDtrsm");
    double** const both = addresses({triangles, b});
    check(
        cublasDtrsmBatched_64(blas(), CUBLAS_SIDE_RIGHT, part, operation(part == lower), diagonal, rows, size,
                              &one, both, triangles.first.stride, both + b.count, b.first.stride, b.count),
        "cublasDtrsmBatched");
  }

  void subtract_products(Index size, Index depth, const Stack& a, const Stack& b, const Stack& c) override {
    if (c.count == 1 && a.first.data == b.first.data)
      return check(cublasDsyrk_64(blas(), lower, CUBLAS_OP_N, size, depth, &minus_one, a.first.data,
                                  a.first.stride, &one, c.first.data, c.first.stride),
                   "cublasDsyrk");
    check(cublasDgemmStridedBatched_64(blas(), CUBLAS_OP_N, CUBLAS_OP_T, size, size, depth, &minus_one,
                                       a.first.data, a.first.stride, a.step, b.first.data, b.first.stride,
                                       b.step, &one, c.first.data, c.first.stride, c.step, c.count),
          "cublasDgemmStridedBatched");
  }

  void solve_cholesky(Index size, Columns factor, double* side) override {
    const cusolverDnHandle_t handle = solver();
    check(cusolverDnXpotrs(handle, parameters_.get(), lower, size, 1, real, factor.data, factor.stride, real,
                           side, size, unread_info()),
          "cusolverDnXpotrs");
  }

 private:
  cublasHandle_t blas() {
    if (!blas_) {
      auto made = make<Blas>(cublasCreate, "cublasCreate");
      // Setting the stream discards the workspace, so it comes first.
      check(cublasSetStream(made.get(), stream()), "cublasSetStream");
      check(
          cublasSetWorkspace(made.get(), blas_workspace_.reserve(blas_workspace_bytes), blas_workspace_bytes),
          "cublasSetWorkspace");
      check(cublasSetAtomicsMode(made.get(), CUBLAS_ATOMICS_NOT_ALLOWED), "cublasSetAtomicsMode");
      blas_ = std::move(made);
    }
    return blas_.get();
  }

  cusolverDnHandle_t solver() {
    if (!solver_) {
      auto made = make<Solver>(cusolverDnCreate, "cusolverDnCreate");
      check(cusolverDnSetStream(made.get(), stream()), "cusolverDnSetStream");
      check(cusolverDnSetDeterministicMode(made.get(), CUSOLVER_DETERMINISTIC_RESULTS),
            "cusolverDnSetDeterministicMode");
      parameters_ = make<SolverParameters>(cusolverDnCreateParams, "cusolverDnCreateParams");
      solver_ = std::move(made);
    }
    return solver_.get();
  }

  /// Batched calls take lists on the device. These follow one another, until the next call.
  double** addresses(std::initializer_list<Stack> stacks) {
    std::vector<double*> list;
    for (const Stack& stack : stacks)
      for (int k = 0; k < stack.count; ++k) list.push_back(stack[k].data);
    return addresses_.assign(list);
  }

  double* workspace(std::size_t bytes) {
    return workspace_.reserve(divide_up(static_cast<Index>(bytes), sizeof(double)));
  }
  void* host_workspace(std::size_t bytes) {
    host_workspace_.resize(std::max(host_workspace_.size(), bytes));
    return host_workspace_.data();
  }
  /// Of a call that can only report a bad argument there, which its status reports too.
  int* unread_info() { return info_.reserve(1); }

  Buffer<std::byte> blas_workspace_{*this};
  Buffer<double> tau_{*this}, workspace_{*this};
  Buffer<double*> addresses_{*this};
  Buffer<int> info_{*this};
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
