#pragma once

#include "device/patch_solver.h"

namespace jetspan::detail {

/// Results do not depend on `threads`.
std::unique_ptr<PatchSolver> make_cpu_patch_solver(int threads);

}  // namespace jetspan::detail
