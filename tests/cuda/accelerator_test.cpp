#include <doctest/doctest.h>

#include <numeric>

#include "cuda/gpu_accelerator.h"
#include "linalg/dense_factors.h"
#include "linalg/multifrontal.h"
#include "linalg/reflectors.h"
#include "tests/cuda/runtimes.h"
#include "tests/linalg/grid_system.h"
#include "tests/linalg/random_sum.h"

namespace jetspan::detail::gpu {
namespace {

using Kind = GridSystem::Kind;

struct Card {
  explicit Card(bool backwards = false) : probe(Path::fused, backwards) {}

  Probe probe;
  std::unique_ptr<Accelerator> accelerator = make_gpu_accelerator(probe);
};

std::vector<double> solved(const Multifrontal& factors, const Matrix& sides, Side way = Side::plain) {
  std::vector<double> x(sides.values().begin(), sides.values().end());
  factors.solve(x, way, 1, static_cast<int>(sides.cols()));
  return x;
}

/// Checks both systems, with one right side and with several, against the assembled matrix.
void check_fronts(const GridSystem& system, bool symmetric) {
  const Card card, backwards(true);
  Multifrontal factors(system.groups, system.sizes), reversed = factors;
  REQUIRE(factors.factorise(*card.accelerator, system.pointers(), symmetric, 2));
  REQUIRE(reversed.factorise(*backwards.accelerator, system.pointers(), symmetric, 1));
  Random random(9);
  for (const auto& [way, width] : {std::pair(Side::plain, 1), {Side::transposed, 4}, {Side::plain, 8}}) {
    const Matrix x = plain::random_matrix(system.whole.rows(), width, random),
                 sides =
                     plain::product(way == Side::plain ? system.whole : plain::transpose(system.whole), x);
    CHECK(plain::largest_difference(solved(factors, sides, way), x.values()) < 1e-12);
    CHECK(solved(reversed, sides, way) == solved(factors, sides, way));
  }
}

TEST_CASE("fronts in every kernel solve what the assembled matrix says") {
  for (const Kind kind : {Kind::definite, Kind::indefinite, Kind::general})
    for (const auto& [side, largest_group] : {std::pair{1, 3}, {5, 7}, {3, 70}})
      check_fronts(GridSystem(side, largest_group, kind), kind != Kind::general);
}

TEST_CASE("fronts exchange rows where the diagonal vanishes") {
  GridSystem system(4, 9, Kind::general);
  // Moving each group's equations on by one leaves a well-conditioned matrix whose diagonal is small.
  const auto rotate = [&](Matrix& matrix, const std::vector<int>& groups) {
    for (Index first = 0; const int group : groups) {
      std::rotate(matrix.row(first), matrix.row(first + 1), matrix.row(first + system.sizes[group]));
      first += system.sizes[group];
    }
  };
  for (std::size_t id = 0; id < system.members.size(); ++id) rotate(system.members[id], system.groups[id]);
  std::vector<int> all(system.sizes.size());
  std::iota(all.begin(), all.end(), 0);
  rotate(system.whole, all);
  check_fronts(system, false);
}

TEST_CASE("fronts of members that share nothing, or have nothing") {
  GridSystem system(1, 1, Kind::definite);
  system.sizes = {2, 1};
  system.groups = {{}, {0}, {}, {1}};
  system.whole = Matrix(3, 3);
  system.members = {Matrix(), Matrix(2, 2), Matrix(), Matrix(1, 1)};
  for (Index i = 0; i < 2; ++i) system.whole(i, i) = system.members[1](i, i) = 3;
  system.whole(2, 2) = system.members[3](0, 0) = 5;
  for (const bool symmetric : {true, false}) check_fronts(system, symmetric);
}

TEST_CASE("a mesh that has needed pivots does not try Cholesky again") {
  const GridSystem system(3, 5, Kind::indefinite);
  Card card;
  Multifrontal factors(system.groups, system.sizes);
  const auto gatherings = [&] {
    card.probe.calls.clear();
    REQUIRE(factors.factorise(*card.accelerator, system.pointers(), true, 1));
    return card.probe.calls["GatherFronts"];
  };
  const int first = gatherings();
  CHECK(gatherings() < first);
}

TEST_CASE("sums of blocks in every kernel are the members that plain products give") {
  for (const int size : {3, 70, 131})
    for (const bool symmetric : {false, true}) {
      // Two members are one sum, and each leaves out a row of it.
      std::array sums{RandomSum(size, symmetric, size), RandomSum(size, symmetric, 1)};
      std::vector<Index> order(size - 1);
      std::iota(order.rbegin(), order.rend(), 1);
      const SummedMember twice{std::move(sums[0].sum), order}, once{std::move(sums[1].sum), order};
      Random random(9);
      const Matrix x = plain::random_matrix(size - 1, 1, random);
      Matrix sides(size - 1, 1);
      for (Index i = 0; i < size - 1; ++i)
        for (Index j = 0; j < size - 1; ++j)
          sides(i, 0) +=
              (2 * sums[0].expected(order[i], order[j]) + sums[1].expected(order[i], order[j])) * x(j, 0);
      const auto solved_on = [&](const Card& card) {
        Multifrontal factors({{0}, {0}, {0}}, {size - 1});
        REQUIRE(factors.factorise(*card.accelerator, std::array{&twice, &once, &twice}, symmetric, 2));
        return solved(factors, sides);
      };
      const std::vector<double> found = solved_on(Card());
      CHECK(plain::largest_difference(found, x.values()) < 1e-13);
      CHECK(solved_on(Card(true)) == found);
    }
}

TEST_CASE("tabulated columns in every kernel give the triangle that their entries do") {
  Random random(4);
  constexpr Index height = 300, count = 17;
  const Matrix rest = plain::random_matrix(height, 2, random);
  Matrix rows(height, count + 2);
  add_multiple(1, rest, rows.view().block(0, count, height, 2));
  TabulatedColumns columns{count};
  for (const auto& [first, length] : {std::pair(0, 257), {250, 49}}) {
    TabulatedColumns::Block& block = columns.blocks.emplace_back();
    block.first_row = first;
    block.table = plain::random_matrix(30, length, random);
    for (Index j = 0; j < count; ++j) {
      for (int products = random.below(4); products > 0; --products) {
        std::vector<double> product(length, 1);
        for (int factors = random.below(4); factors > 0; --factors) {
          const double* numbers = block.table.row(block.factors.emplace_back(random.below(30)));
          for (Index i = 0; i < length; ++i) product[i] *= numbers[i];
        }
        block.factors.push_back(TabulatedColumns::end_of_product);
        for (Index i = 0; i < length; ++i) rows(first + i, j) += product[i];
      }
      block.starts.push_back(static_cast<int>(block.factors.size()));
    }
  }
  const auto triangle_of = [](const TabulatedColumns& leading, const Matrix& others) {
    Matrix triangle = identity(count + 2);
    REQUIRE(Card().accelerator->reflect(triangle, leading, others, 1, nullptr));
    return triangle;
  };
  CHECK(plain::largest_difference(triangle_of(columns, rest).values(), triangle_of({}, rows).values()) <
        1e-12);
}

TEST_CASE("a layer's QR in every kernel solves as the host's does") {
  Random random(3);
  for (const auto& [height, pivots, width] : {std::array{70, 33, 33}, {5, 40, 43}, {1, 1, 3}}) {
    const Card card;
    Matrix rows = plain::random_matrix(height, width, random), triangle(pivots, width);
    for (Index i = 0; i < pivots; ++i)
      for (Index j = i; j < width; ++j) triangle(i, j) = random.uniform(-1, 1) + (i == j ? 4 : 0);
    Matrix on_host = triangle;
    Reflection reflection;
    REQUIRE(card.accelerator->reflect(triangle, {}, rows, 2, &reflection));
    const Reflectors reflectors(on_host, rows);

    Matrix side = plain::random_matrix(1, pivots + height, random), expected = side;
    reflection(side.row(0), side.row(0) + pivots);
    reflectors.apply(expected.row(0), expected.row(0) + pivots);
    for (Index i = 0; i < pivots; ++i) {
      const double sign = triangle(i, i) * on_host(i, i) < 0 ? -1 : 1;
      CHECK(std::abs(sign * side(0, i) - expected(0, i)) < 1e-12);
      add_multiple(-sign, triangle.row(i), width, on_host.row(i));
    }
    CHECK(plain::largest_difference(on_host.values(), Matrix(pivots, width).values()) < 1e-12);
  }
}

}  // namespace
}  // namespace jetspan::detail::gpu
