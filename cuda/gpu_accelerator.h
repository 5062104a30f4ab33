#pragma once

#include "cuda/runtime.h"
#include "linalg/accelerator.h"

namespace jetspan::detail::gpu {

/// The runtime must outlive it. Several threads may use it, and take turns.
std::unique_ptr<Accelerator> make_gpu_accelerator(Runtime& runtime);

}  // namespace jetspan::detail::gpu
