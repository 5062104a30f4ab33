#include "cuda/card/card_runtime.h"
#include "cuda/gpu_device.h"
#include "device/cuda_module.h"

jetspan::detail::Device* jetspan_open_cuda_device(int threads) {
  using namespace jetspan::detail::gpu;
  return make_gpu_device(make_card_runtime(), threads).release();
}
