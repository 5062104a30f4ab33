#include "linalg/multifrontal.h"

#include <doctest/doctest.h>

#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "tests/linalg/grid_system.h"

using namespace jetspan::detail;

TEST_CASE("the tree of fronts solves what the assembled matrix says, on any number of threads") {
  using Kind = GridSystem::Kind;
  for (const Kind kind : {Kind::definite, Kind::indefinite, Kind::general})
    for (const auto& [side, largest_group] : {std::pair{1, 3}, std::pair{5, 7}, std::pair{3, 230}})
      for (const Side way : {Side::plain, Side::transposed}) {
        const GridSystem system(side, largest_group, kind);
        Random random(9);
        const Matrix x = plain::random_matrix(system.whole.rows(), 1, random);
        const Matrix right_side =
            plain::product(way == Side::plain ? system.whole : plain::transpose(system.whole), x);
        const auto solve = [&](int threads) {
          Multifrontal factors(system.groups, system.sizes);
          factors.factorise(system.pointers(), kind != Kind::general, threads);
          std::vector<double> result(right_side.values().begin(), right_side.values().end());
          factors.solve(result, way, threads);
          return result;
        };
        const std::vector<double> found = solve(1);
        CHECK(plain::largest_difference(found, x.values()) < 1e-12);
        CHECK(solve(3) == found);
      }
}

TEST_CASE("dense factors have the same bits wherever the block lies in memory") {
  Random random(4);
  for (const Index n : {7, 21, 50}) {
    const Matrix root = plain::random_matrix(n, n + 3, random),
                 a = plain::product(root, plain::transpose(root));
    std::vector<std::vector<double>> held;  // So that any copy lands somewhere new too.
    const auto factors = [&](Index offset, bool symmetric) {
      held.emplace_back(n * n);
      held.emplace_back(n * n + 2 * offset);
      std::vector<double> memory(offset);
      memory.insert(memory.end(), a.values().begin(), a.values().end());
      const MatrixView block{memory.data() + offset, n, n, n};
      if (symmetric)
        REQUIRE(factorise_cholesky(block));
      else
        factorise_lu(block);
      return std::vector(memory.begin() + offset, memory.end());
    };
    for (const bool symmetric : {true, false})
      for (Index offset = 1; offset < 8; ++offset) CHECK(factors(offset, symmetric) == factors(0, symmetric));
  }
}
