// The only file that nvcc compiles: one entry point for each alternative of `Kernel`.

#include <limits>
#include <type_traits>

#include "cuda/card/launch.h"

namespace jetspan::detail::gpu {

template <int Count>
struct CardThreads {
  Index index;
  double* shared;

  template <class Work>
  __host__ __device__ void each(int items, const Work& work) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1
    for (int item = threadIdx.x; item < items; item += Count) work(item);
    __syncthreads();
#endif
  }
};

template <class Body, class... Others>
constexpr bool is_among = (std::is_same_v<Body, Others> || ...);

/// How many blocks should fit a multiprocessor, which caps their registers. A few kernels would spill at 4.
template <class Body>
constexpr int resident_blocks = threads_of<Body> != block_size                                            ? 1
                                : is_among<Body, ReverseOutputLayer>                                      ? 3
                                : is_among<Body, SeedOutputs, ReverseRadial, AssembleWaves, UpdateStrips> ? 2
                                                                                                          : 4;

// As a grid constant, the argument's arrays are indexed where they lie, not copied for each thread.
template <class Body>
__global__ void __launch_bounds__(threads_of<Body>, resident_blocks<Body>)
    run(const __grid_constant__ Body body) {
  extern __shared__ double shared[];
  body(CardThreads<threads_of<Body>>{blockIdx.x, shared});
}

namespace {

template <class... Bodies>
cudaError_t allow_shared(const std::variant<Bodies...>*, int bytes) {
  for (const void* entry : {reinterpret_cast<const void*>(run<Bodies>)...}) {
    const cudaError_t status =
        cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

template <class Body>
cudaError_t launch_body(const Body& body, cudaStream_t stream) {
  const Grid grid = body.grid();
  if (grid.blocks > std::numeric_limits<int>::max()) return cudaErrorInvalidConfiguration;
  void* arguments[] = {const_cast<Body*>(&body)};
  return cudaLaunchKernel(reinterpret_cast<const void*>(run<Body>), dim3(static_cast<unsigned>(grid.blocks)),
                          dim3(threads_of<Body>), arguments, grid.shared * sizeof(double), stream);
}

}  // namespace

cudaError_t load_kernels(int shared_bytes) {
  return allow_shared(static_cast<const Kernel*>(nullptr), shared_bytes);
}

cudaError_t launch_kernel(const Kernel& kernel, cudaStream_t stream) {
  return std::visit([&](const auto& body) { return launch_body(body, stream); }, kernel);
}

}  // namespace jetspan::detail::gpu
