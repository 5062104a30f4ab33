#pragma once

#include <vector>

#include "cuda/kernels/condensed_solve.h"
#include "linalg/front_plan.h"

namespace jetspan::detail::gpu {

/// How the fronts of a plan are batched, and where they lie on the card. It holds for any values.
struct DenseLayout {
  DenseLayout(const FrontPlan& plan, bool is_symmetric, int threads);

  /// Fronts of one height in the tree and one padded shape. Their like blocks follow one another.
  struct Batch {
    int first = 0, count = 0;
  };
  struct Strips {
    int first = 0, count = 0;
  };
  /// Fronts of one height, which are independent.
  struct Level {
    std::vector<Batch> batches;
    Strips closed, open;
  };

  bool symmetric;
  std::vector<DenseFront> fronts;
  std::vector<int> indices;
  std::vector<Strip> strips;
  std::vector<Level> levels;
  /// The work array starts with the members, column by column. This has the place of each, and their end.
  std::vector<Index> member_starts{0};
  Index factor_doubles = 0, work_doubles = 0;
  Index unknown_count = 0, value_count = 0;  ///< For one right side.
};

}  // namespace jetspan::detail::gpu
