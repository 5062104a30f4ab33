#include <doctest/doctest.h>

#include "tests/linalg/random_sum.h"

namespace jetspan::detail {

TEST_CASE("a sum of blocks is what plain products give") {
  for (const int size : {1, 9, 130})
    for (const bool symmetric : {false, true}) {
      const RandomSum random(size, symmetric, size);
      CHECK(plain::largest_difference(random.sum.evaluate().values(), random.expected.values()) < 1e-11);
    }
}

}  // namespace jetspan::detail
