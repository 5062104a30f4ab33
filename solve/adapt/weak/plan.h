#pragma once

// hp refinement: a higher degree where the coefficients fall quickly, and otherwise smaller patches, graded
// towards singular edges and layers.

#include "solve/adapt/weak/indicators.h"
#include "solve/forms/weak/policy.h"
#include "solve/mesh/weak/first_mesh.h"

namespace jetspan::detail::weak {

/// That the operator's free waves need on a patch, or 0.
int wave_degree(const PatchIndicator& indicator);

/// The degree of the first patches.
int first_degree(int dimension, double tolerance);
/// The same in time. For `is_higher`, see `StepPolicy::travel_degrees`.
int marching_degree(int dimension, double tolerance, bool is_higher);

/// Patches on which the indicators' total should fall to about `target`, and which hold the operator's free
/// waves. Degrees and splits are weighed by what they will cost at `last_target`. Nothing if no patch can
/// change.
std::optional<std::vector<PlannedPatch>> plan_refinement(Mesh& mesh, const Indicators& indicators,
                                                         double target, double last_target,
                                                         const WeakPolicy::Limits& limits);

/// Whether every patch holds the operator's free waves, and the layers that show only in a slope. One that
/// does not may fit the values perfectly.
bool holds_waves(const Mesh& mesh, const Indicators& indicators);

/// The patches of a reference solution: all have a higher degree, and those that are singular are split. A
/// mode that may resonate can be singular at edges where the solution is not, so all of them are graded for
/// it. Where that would leave the indicators' total above `target`, patches are refined further.
std::vector<PlannedPatch> plan_reference(Mesh& mesh, const Indicators& indicators, int dimension,
                                         bool may_resonate = false, double target = INFINITY);

/// As `plan_refinement`, but no patch loses a degree, so that a reference solution stays one.
std::optional<std::vector<PlannedPatch>> plan_sharpening(Mesh& mesh, const Indicators& indicators,
                                                         int dimension, double target);

/// Halves each patch along the axes of its entry, which has a bit for each. Nothing if no patch can change.
std::optional<std::vector<PlannedPatch>> plan_halving(Mesh& mesh, std::span<const unsigned> axes);

}  // namespace jetspan::detail::weak
