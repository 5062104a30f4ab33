#pragma once

#include <deque>

#include "linalg/block_sum.h"
#include "linalg/product.h"
#include "tests/linalg/plain.h"

namespace jetspan::detail {

/// Terms of every kind, in random places that overlap, on a dominant diagonal. `expected` is their plain sum.
struct RandomSum {
  RandomSum(int size, bool symmetric, std::uint64_t seed) : sum(size, symmetric), expected(size, size) {
    Random random(seed);
    const auto expect = [&](Index row, Index col, double factor, const Matrix& block) {
      add_multiple(factor, block, expected.view().block(row, col, block.rows(), block.cols()));
    };
    for (int count = 0; count < 6; ++count) {
      const int rows = 1 + random.below(size), cols = 1 + random.below(size), depth = 1 + random.below(70),
                row = random.below(size - rows + 1), col = random.below(size - cols + 1);
      const Matrix &left = given.emplace_back(plain::random_matrix(depth, rows, random)),
                   &inner = given.emplace_back(plain::random_matrix(depth, 5, random)),
                   &right = given.emplace_back(plain::random_matrix(5, cols, random));
      const BlockSum::Id partial = sum.start(depth, cols), of_right = sum.refer(right);
      sum.add_product({partial}, sum.refer(inner), of_right);
      sum.add({partial}, 0.5, of_right);
      sum.add({partial}, -2, BlockSum::identity);
      Matrix middle = plain::product(inner, right);
      for (Index i = 0; i < depth; ++i)
        for (Index j = 0; j < cols; ++j) middle(i, j) += (i < 5 ? 0.5 * right(i, j) : 0) - (i == j ? 2 : 0);
      sum.add_product({BlockSum::whole, row, col}, sum.refer(left), partial, Side::transposed);
      expect(row, col, 1, plain::product(plain::transpose(left), middle));
      const Matrix block = plain::random_matrix(rows, cols, random);
      sum.add({BlockSum::whole, col, row}, -3, sum.keep(block), Side::transposed);
      expect(col, row, -3, plain::transpose(block));
    }
    for (const int first : {0, size / 2})
      sum.add({BlockSum::whole, first, first}, 100.0 * size, BlockSum::identity);
    for (Index i = 0; i < size; ++i) expected(i, i) += (i < size / 2 ? 100.0 : 200.0) * size;
    if (symmetric) mirror_upper(expected);
  }

  std::deque<Matrix> given;
  BlockSum sum;
  Matrix expected;
};

}  // namespace jetspan::detail
