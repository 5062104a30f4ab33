#pragma once

#include <filesystem>
#include <memory>

#include "device/device.h"
#include "jetspan/options.h"

namespace jetspan::detail {

/// The device that `options` ask for. Throws ResourceError if it cannot be had.
std::unique_ptr<Device> make_device(const Options& options);

/// The device of the CUDA module in that folder. `make_device` looks beside the library.
std::unique_ptr<Device> load_cuda_device(const std::filesystem::path& folder, int threads = 1);

}  // namespace jetspan::detail
