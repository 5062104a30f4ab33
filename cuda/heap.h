#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "core/points.h"

namespace jetspan::detail::gpu {

/// First fit in an array that grows as it must.
class Heap {
 public:
  Index size() const { return size_; }

  Index take(Index count) {
    const auto gap = std::ranges::find_if(gaps_, [&](const auto& free) { return free.second >= count; });
    if (gap == gaps_.end()) {
      if (const auto last = gaps_.rbegin(); last != gaps_.rend() && last->first + last->second == size_)
        size_ = gaps_.extract(last->first).key();
      return std::exchange(size_, size_ + count);
    }
    const auto [start, length] = *gap;
    gaps_.erase(gap);
    if (length > count) gaps_[start + count] = length - count;
    return start;
  }

  void give_back(Index start, Index count) {
    if (count == 0) return;
    if (const auto after = gaps_.extract(start + count)) count += after.mapped();
    const auto next = gaps_.lower_bound(start);
    if (next != gaps_.begin() && std::prev(next)->first + std::prev(next)->second == start) {
      std::prev(next)->second += count;
    } else {
      gaps_[start] = count;
    }
  }

 private:
  std::map<Index, Index> gaps_;  ///< Lengths by start.
  Index size_ = 0;
};

}  // namespace jetspan::detail::gpu
