#include "linalg/normal_equations.h"

#include <doctest/doctest.h>

#include "core/random.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "linalg/ridge_qr.h"

namespace jetspan::detail {

TEST_CASE("the normal equations give the fit of a QR, and decline columns that are nearly dependent") {
  Random random(5);
  Matrix columns(101, 173);
  for (double& entry : columns.values()) entry = random.uniform(-1, 1);
  for (double& entry : std::span(columns.row(7), columns.cols())) entry *= 1e-12;  // Units do not matter.
  RidgeQr qr(100);
  Matrix rows = transposed(columns);
  qr.add_rows(rows);
  const std::vector<double> expected = qr.solve(0);
  const std::vector<double> found =
      least_squares_solution(triangle_by_normal_equations(columns, 1e-6).value_or(Matrix(1, 1)));
  REQUIRE(found.size() == expected.size());
  for (std::size_t j = 0; j < found.size(); ++j)
    CHECK(found[j] == doctest::Approx(expected[j]).epsilon(1e-9));

  for (Index i = 0; i < columns.cols(); ++i)
    columns(50, i) = columns(3, i) - columns(90, i) + 3e-7 * columns(50, i);
  CHECK(!triangle_by_normal_equations(columns, 1e-6));
}

}  // namespace jetspan::detail
