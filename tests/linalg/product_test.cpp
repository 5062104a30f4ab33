#include "linalg/product.h"

#include <doctest/doctest.h>

#include "tests/linalg/plain.h"

using namespace jetspan::detail;

TEST_CASE("products agree with plain loops on awkward sizes and padded strides") {
  Random random(1);
  const Index sizes[] = {0, 1, 2, 3, 4, 5, 7, 8, 12, 13, 16, 20, 24, 29, 37, 193};
  for (int trial = 0; trial < 300; ++trial) {
    const Index m = sizes[random.below(16)], n = sizes[random.below(16)], k = sizes[random.below(16)];
    CAPTURE(m);
    CAPTURE(n);
    CAPTURE(k);
    const Matrix wide_a = plain::random_matrix(m, k + 3, random),
                 wide_b = plain::random_matrix(k, n + 1, random);
    const ConstMatrixView a = wide_a.view().block(0, 0, m, k), b = wide_b.view().block(0, 0, k, n);
    const Matrix product = plain::product(a, b);
    const Update update = trial % 2 == 0 ? Update::assign : Update::add;
    Matrix actual = plain::random_matrix(m, n + 2, random), expected = actual;
    for (Index i = 0; i < m; ++i)
      for (Index j = 0; j < n; ++j)
        expected(i, j) = product(i, j) + (update == Update::add ? actual(i, j) : 0);
    const MatrixView c = actual.view().block(0, 0, m, n);
    if (trial % 3 == 0) multiply(a, b, c, update);
    if (trial % 3 == 1) multiply_tn(plain::transpose(a), b, c, update);
    if (trial % 3 == 2) multiply_nt(a, plain::transpose(b), c, update);
    // Sums of at most 193 terms below 1 in size.
    CHECK(plain::largest_difference(actual.values(), expected.values()) < 5e-14);
  }
}

TEST_CASE("products with one column match the plain ones, also when subtracted") {
  Random random(2);
  for (const Index rows : {1, 5, 16, 37}) {
    const Matrix a = plain::random_matrix(rows, 29, random), b = plain::random_matrix(29, 1, random);
    const Matrix start = plain::random_matrix(rows, 1, random), product = plain::product(a, b);
    Matrix by_dots = start, by_rows = start, expected = start;
    for (Index i = 0; i < rows; ++i) expected(i, 0) -= product(i, 0);
    multiply_by_dots(a, b, by_dots, Update::subtract);
    multiply_tn(plain::transpose(a), b, by_rows, Update::subtract);
    CHECK(plain::largest_difference(by_dots.values(), expected.values()) < 1e-14);
    CHECK(plain::largest_difference(by_rows.values(), expected.values()) < 1e-14);
  }
}

TEST_CASE("long products of rows match the plain ones, whole or as an upper triangle") {
  Random random(3);
  for (const Index rows : {1, 4, 11, 26})
    for (const Index depth : {9, 64, 131, 1100}) {
      const Matrix a = plain::random_matrix(rows, depth, random),
                   more = plain::random_matrix(3, depth, random);
      const WorkMatrix b(rows + 3, depth);
      for (Index i = 0; i < rows + 3; ++i)
        std::copy_n(i < rows ? a.row(i) : more.row(i - rows), depth, b.view().row(i));
      const Matrix expected = plain::product(a, plain::transpose(b.view()));
      Matrix whole = plain::random_matrix(rows, rows + 3, random), upper = whole;
      multiply_nt(a, b.view(), whole);
      multiply_nt_upper(a, b.view(), upper);
      mirror_upper(upper);
      // Sums of up to 400, whose last place is 6e-14.
      CHECK(plain::largest_difference(whole.values(), expected.values()) < 2e-12);
      CHECK(plain::largest_difference(upper.values(), expected.values()) < 2e-12);
    }
}
