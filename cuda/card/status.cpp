#include "cuda/card/status.h"

#include <fmt/format.h>

#include <cstdlib>

#include "cuda/runtime.h"

namespace jetspan::detail::gpu {
namespace {

constexpr std::string_view no_memory = "the GPU has too little free memory";

[[noreturn]] void fail(std::string_view call, std::string_view cause) {
  throw ResourceError(fmt::format("{} failed on the GPU: {}", call, cause));
}

[[noreturn]] void refuse(std::string_view cause) {
  throw ResourceError(fmt::format("device cuda cannot be used: {}", cause));
}

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

void require_driver_and_card() {
  int driver = 0, count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return;
  if (status == cudaErrorStubLibrary || cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
    refuse("no NVIDIA driver is installed, so no GPU was found");
  if (status == cudaErrorInsufficientDriver)
    refuse(fmt::format("the NVIDIA driver is too old: it supports CUDA {}, and this build needs {}",
                       version_text(driver), version_text(CUDART_VERSION)));
  if (status == cudaSuccess || status == cudaErrorNoDevice)
    refuse("the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  refuse(cudaGetErrorString(status));
}

}  // namespace

void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess)
    fail(call, status == cudaErrorMemoryAllocation ? no_memory : cudaGetErrorString(status));
}

void check(cublasStatus_t status, std::string_view call) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(call, status == CUBLAS_STATUS_ALLOC_FAILED ? no_memory : cublasGetStatusString(status));
}

void check(cusolverStatus_t status, std::string_view call) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail(call, no_memory);
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(call, fmt::format("cuSOLVER status {}", static_cast<int>(status)));
}

cudaDeviceProp usable_card() {
  // This variable overrides the handle's math mode, and nothing in the results would show it.
  const char* emulation = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
  if (emulation != nullptr && std::strtol(emulation, nullptr, 10) != 0)
    refuse("CUBLAS_EMULATE_DOUBLE_PRECISION makes cuBLAS use arithmetic that is not IEEE double; unset it");
  require_driver_and_card();

  int device = 0;
  cudaDeviceProp card{};
  check(cudaGetDevice(&device), "cudaGetDevice");
  check(cudaGetDeviceProperties(&card, device), "cudaGetDeviceProperties");
  if (card.major < 8)
    refuse(fmt::format("the {} has compute capability {}.{}, and 8.0 or later is needed", card.name,
                       card.major, card.minor));
  return card;
}

void throw_out_of_memory(std::size_t bytes) {
  std::size_t available = 0, total = 0;
  check(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
  throw OutOfMemory(
      fmt::format("{}: {} MiB more are needed, and {} of its {} MiB are free; ask for a looser tolerance, "
                  "fewer points or a smaller network",
                  no_memory, (bytes + (1 << 20) - 1) >> 20, available >> 20, total >> 20));
}

}  // namespace jetspan::detail::gpu
