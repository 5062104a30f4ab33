#pragma once

#include "solve/auto/assessment.h"

namespace jetspan::detail::automatic {

/// The richer mesh of the error estimate, and for each of its cells the one that it came from. More waves
/// alone hardly see a singular point, so rough cells are also split.
struct RicherMesh {
  Mesh mesh;
  std::vector<Index> origins;
  bool has_rough_cells = false;
};
RicherMesh enrich(const Discretisation& space, const std::vector<Assessment>& assessments,
                  std::optional<int> slab_axis);

}  // namespace jetspan::detail::automatic
