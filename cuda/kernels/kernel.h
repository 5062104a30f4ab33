#pragma once

#include <variant>

#include "cuda/kernels/block_sums.h"
#include "cuda/kernels/condensed_solve.h"
#include "cuda/kernels/front_qr.h"
#include "cuda/kernels/front_solve.h"
#include "cuda/kernels/fused.h"
#include "cuda/kernels/layered.h"
#include "cuda/kernels/matrices.h"
#include "cuda/kernels/optimizers.h"
#include "cuda/kernels/tabulated.h"
#include "cuda/kernels/waves.h"

namespace jetspan::detail::gpu {

/// Every kernel. An entry here is all that the card, the emulator and the benchmark need to know of a new
/// one.
using Kernel =
    std::variant<FusedResiduals, FusedGradient, InputJets, Activate, OutputLayer, RunTape, SeedOutputs,
                 ReverseOutputLayer, ReverseActivate, WeightRows, ReverseRadial, Fill, CopyTriangle,
                 SumGroups, ScaleRows, FinishLoss, AdamStep, Dots, Combine, AssembleWaves, PlaceEntries,
                 StartFronts, FactorPanels, UpdateStrips, StartSides, ReflectSides, SubtractKnown, Substitute,
                 PassDown, Transpose, ScalePivots, GatherFronts, GatherPivotRows, ProjectSides, ExpandSides,
                 TriangleResidual, SumBlocks, AddTabulated>;

static_assert(sizeof(Kernel) <= 4096, "the limit on a launch's arguments");

inline const char* name_of(const Kernel& kernel) {
  return std::visit([](const auto& chosen) { return chosen.name; }, kernel);
}

}  // namespace jetspan::detail::gpu
