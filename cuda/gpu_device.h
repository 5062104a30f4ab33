#pragma once

#include <memory>

#include "device/device.h"

namespace jetspan::detail::gpu {

class Runtime;

/// Results depend on the runtime's limits and libraries in their last bits, and on nothing else. The
/// device's workspaces share one queue, so only one thread at a time may use them. `threads` pack what is
/// sent.
std::unique_ptr<Device> make_gpu_device(std::shared_ptr<Runtime> runtime, int threads = 1);

}  // namespace jetspan::detail::gpu
