#pragma once

#include "device/device.h"
#include "jetspan/export.h"

/// The one function that the CUDA module exports. The caller owns the device. Throws ResourceError if there
/// is no GPU that can be used.
extern "C" JETSPAN_API jetspan::detail::Device* jetspan_open_cuda_device(int threads);
