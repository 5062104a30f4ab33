#include "core/multi_index.h"

#include <array>
#include <numeric>

#include "core/random.h"
#include "tests/support/front.h"

namespace jetspan::detail {

TEST_CASE("a multi-index counts as an array does, on every axis") {
  Random random(5);
  constexpr std::array axes{0, 1, 2, 31, 32, 63, 64, max_dimensions - 1};
  MultiIndex index;
  std::array<int, axes.size()> counts{};  // From the last axis down, so that they compare as indices do.
  for (int step = 0; step < 2000; ++step) {
    const int k = random.below(axes.size()), order = std::accumulate(counts.begin(), counts.end(), 0);
    const int change = random.below(counts[k] + MultiIndex::capacity - order + 1) - counts[k];
    const MultiIndex next = index.plus(axes[axes.size() - 1 - k], change);
    auto next_counts = counts;
    next_counts[k] += change;
    REQUIRE(next.order() == order + change);
    REQUIRE((next < index) == (next_counts < counts));
    for (std::size_t j = 0; j < axes.size(); ++j) REQUIRE(next[axes[axes.size() - 1 - j]] == next_counts[j]);
    index = next;
    counts = next_counts;
  }
}

TEST_CASE("sets of axes reach the last coordinate") {
  CHECK(axis_count(axes_below(max_dimensions)) == max_dimensions);
  for (const int axis : {0, 31, 32, 64, max_dimensions - 1})
    CHECK(first_axis(axes_below(max_dimensions) & ~axes_below(axis)) == axis);
}

}  // namespace jetspan::detail
