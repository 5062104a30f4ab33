#pragma once

#include "device/patch_solver.h"

namespace jetspan::detail::gpu {

class Runtime;

/// The factors stay on the device. The runtime must outlive the solver, and only one thread at a time may use
/// the solver and its factors.
std::unique_ptr<PatchSolver> make_gpu_patch_solver(Runtime& runtime, int threads);

}  // namespace jetspan::detail::gpu
