#include "linalg/multifrontal.h"

#include <doctest/doctest.h>

#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "tests/linalg/plain.h"

using namespace jetspan::detail;

namespace {

enum class Kind { definite, indefinite, general };

/// Members on a grid, with a group on each edge between two, and one that all have.
struct GridSystem {
  GridSystem(int side, Index largest_group, Kind kind) : groups(static_cast<std::size_t>(side) * side) {
    Random random(5);
    for (int id = 0; id < side * side; ++id)
      for (const int step : {1, side}) {
        if (id + step >= side * side || (step == 1 && id % side == side - 1)) continue;
        for (const int member : {id, id + step}) groups[member].push_back(static_cast<int>(sizes.size()));
        sizes.push_back(1 + random.below(static_cast<int>(largest_group)));
      }
    for (std::vector<int>& own : groups) own.insert(own.begin(), static_cast<int>(sizes.size()));
    sizes.push_back(2);
    std::vector<Index> starts{0};
    for (const Index size : sizes) starts.push_back(starts.back() + size);
    whole = Matrix(starts.back(), starts.back());

    for (const std::vector<int>& own : groups) {
      std::vector<Index> places;
      for (const int group : own)
        for (Index j = 0; j < sizes[group]; ++j) places.push_back(starts[group] + j);
      Matrix& member =
          members.emplace_back(plain::random_matrix(std::ssize(places), std::ssize(places), random));
      if (kind != Kind::general) mirror_upper(member);
      for (Index i = 0; i < member.rows(); ++i) {
        member(i, i) += (kind == Kind::definite || places[i] % 3 > 0 ? 3 : -3) * std::sqrt(member.rows());
        for (Index j = 0; j < member.cols(); ++j) whole(places[i], places[j]) += member(i, j);
      }
    }
  }

  std::vector<double> solve(const Matrix& right_side, bool symmetric, int threads, Side side) const {
    std::vector<const Matrix*> pointers;
    for (const Matrix& member : members) pointers.push_back(&member);
    Multifrontal factors(groups, sizes);
    factors.factorise(pointers, symmetric, threads);
    std::vector<double> x(right_side.values().begin(), right_side.values().end());
    factors.solve(x, side, threads);
    return x;
  }

  std::vector<std::vector<int>> groups;
  std::vector<Index> sizes;
  std::vector<Matrix> members;
  Matrix whole;
};

}  // namespace

TEST_CASE("the tree of fronts solves what the assembled matrix says, on any number of threads") {
  for (const Kind kind : {Kind::definite, Kind::indefinite, Kind::general})
    for (const auto& [side, largest_group] : {std::pair{1, 3}, std::pair{5, 7}, std::pair{3, 230}})
      for (const Side way : {Side::plain, Side::transposed}) {
        const GridSystem system(side, largest_group, kind);
        Random random(9);
        const Matrix x = plain::random_matrix(system.whole.rows(), 1, random);
        const Matrix right_side =
            plain::product(way == Side::plain ? system.whole : plain::transpose(system.whole), x);
        const std::vector<double> found = system.solve(right_side, kind != Kind::general, 1, way);
        CHECK(plain::largest_difference(found, x.values()) < 1e-12);
        CHECK(system.solve(right_side, kind != Kind::general, 3, way) == found);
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
