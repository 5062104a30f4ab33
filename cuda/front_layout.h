#pragma once

#include <vector>

#include "cuda/kernels/fronts.h"
#include "device/patch_solver.h"
#include "linalg/merge_tree.h"

namespace jetspan::detail::gpu {

/// The fronts of a `PatchSystem`, one for each cluster of its tree, and their places in the device's memory.
class FrontLayout {
 public:
  explicit FrontLayout(const PatchSystem& system);

  /// The lengths of the arrays of `Fronts`.
  struct Sizes {
    Index rows = 0, couplings = 0, closed_rows = 0, open_rows = 0, values = 0, sides = 0, solution = 0;
  };

  MergeTree tree;
  std::vector<std::vector<int>> levels;
  std::vector<Front> fronts;
  std::vector<RowBlock> blocks;
  std::vector<int> first_blocks;  ///< Of each front, and then the number of blocks.
  std::vector<int> sources;
  Sizes sizes;
  Index patch_rows = 0, patch_sides = 0;  ///< The patches come first in these two arrays, and take this much.
  double patch_flops = 0, merge_flops = 0;

 private:
  Front& add_front(int own);
  void add_patch(const PatchRows& patch, double shared_ridge);
  void add_merge();
  /// Cuts rows of the last front into blocks. `zeros(first, last)` counts the leading columns in which those
  /// of them are zero. Returns the operations that absorbing them takes.
  double add_rows(int count, int width, const std::function<int(int, int)>& zeros);
  void place_open_rows();
};

/// Where a row of a patch lies among `Fronts::rows`. Its own rows come first, and have only its own columns.
struct RowPlace {
  Index start;
  int stride;
};
RowPlace place_of_row(const Front& front, const PatchRows& patch, Index row);

}  // namespace jetspan::detail::gpu
