#include "api/devices.h"

#include "api/modules.h"
#include "core/parallel.h"
#include "device/cpu/cpu_device.h"
#include "device/cuda_module.h"

namespace jetspan::detail {

std::unique_ptr<Device> load_cuda_device(const std::filesystem::path& folder, int threads) {
  void* entry = load_module({"device cuda", "libjetspan_cuda.so", "jetspan_open_cuda_device",
                             "the CUDA toolkit", "cuBLAS and cuSOLVER"},
                            folder);
  return std::unique_ptr<Device>(reinterpret_cast<decltype(&jetspan_open_cuda_device)>(entry)(threads));
}

std::unique_ptr<Device> make_device(const Options& options) {
  const int threads = thread_count(options.threads);
  start_threads(threads);
  return options.device == DeviceKind::cuda ? load_cuda_device(library_folder(), threads)
                                            : make_cpu_device(threads);
}

}  // namespace jetspan::detail
