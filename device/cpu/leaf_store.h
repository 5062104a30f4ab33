#pragma once

#include <cstdint>
#include <unordered_map>

#include "device/patch_rows.h"
#include "linalg/elimination.h"

namespace jetspan::detail {

/// Finds the patches whose rows are alike to rounding, so that they are factorised once: those that a
/// refinement left alone, and those of one shape where the coefficients are constant.
class LeafStore {
 public:
  struct Item {
    PatchRows rows;
    std::shared_ptr<const Leaf> leaf;  ///< Empty until the caller has made it.
    int round = 0;                     ///< The last in which it was asked for.
  };

  /// Starts a round, and gives each patch its item. Items of earlier rounds that are not asked for stay only
  /// while they take little memory.
  std::vector<Item*> match(std::vector<PatchRows> patches);

  Index bytes() const;
  void clear() { items_.clear(); }

 private:
  void evict();

  std::unordered_multimap<std::uint64_t, Item> items_;
  int round_ = 0;
};

}  // namespace jetspan::detail
