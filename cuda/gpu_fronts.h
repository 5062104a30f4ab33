#pragma once

#include "cuda/arenas.h"
#include "cuda/dense_layout.h"
#include "linalg/accelerator.h"

namespace jetspan::detail::gpu {

/// Factors that stay on the card. The runtime and the arenas must outlive them. Null if the layout is
/// symmetric and some front is not positive definite.
std::unique_ptr<FrontFactors> factorise_fronts(Runtime& runtime, Arenas& arenas,
                                               std::shared_ptr<const DenseLayout> layout,
                                               std::span<const SummedMember* const> members, int threads,
                                               const std::function<void()>& poll);

}  // namespace jetspan::detail::gpu
