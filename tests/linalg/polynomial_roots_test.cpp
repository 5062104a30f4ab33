#include "linalg/polynomial_roots.h"

#include <doctest/doctest.h>

#include <algorithm>

using namespace jetspan::detail;

TEST_CASE("roots of very different sizes are found, and those at zero are left out") {
  using Complex = std::complex<double>;
  const std::vector<Complex> all{{-1e8, 0}, {0, 3}, {0.5, -2}, {40, 1}, {-7, 0}};
  std::vector<Complex> coefficients{0, 1};
  for (std::size_t count = 1; count <= all.size(); ++count) {
    coefficients.insert(coefficients.begin(), 0);
    for (std::size_t k = 0; k + 1 < coefficients.size(); ++k)
      coefficients[k] -= all[count - 1] * coefficients[k + 1];
    const std::vector<Complex> roots = nonzero_roots(coefficients);
    REQUIRE(roots.size() == count);
    for (std::size_t k = 0; k < count; ++k)
      CHECK(std::ranges::any_of(roots, [&](Complex root) { return std::abs(root / all[k] - 1.0) < 1e-6; }));
  }
  CHECK(nonzero_roots({0, 0}).empty());
}
