#pragma once

#include <algorithm>

#include "core/parallel.h"

namespace jetspan::detail {

/// Divides `count` items into one range for each thread, or fewer if the job has few `operations`, and calls
/// `work(first, end)` for each.
inline void parallel_ranges(Index count, double operations, int threads,
                            const std::function<void(Index first, Index end)>& work) {
  constexpr double least_operations = 1e6;  // About what it costs to wake a thread.
  const Index shares =
      std::min(count, static_cast<Index>(std::min<double>(threads, 1 + operations / least_operations)));
  parallel_for(shares, threads, [&](Index k) { work(k * count / shares, (k + 1) * count / shares); });
}

}  // namespace jetspan::detail
