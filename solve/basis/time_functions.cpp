#include "solve/basis/time_functions.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/geometry/gauss.h"
#include "linalg/product.h"
#include "solve/basis/polynomials.h"

namespace jetspan::detail {

double TimeFunctions::weight(Index interval) const {
  return std::sqrt((knots[interval + 1] - knots[interval]) / (knots.back() - knots.front()));
}

Matrix TimeFunctions::at(std::span<const double> times, int derivative) const {
  Points places{1};
  std::vector<Index> owners;
  for (const double time : times) {
    const Index k =
        owners.emplace_back(std::upper_bound(knots.begin() + 1, knots.end() - 1, time) - knots.begin() - 1);
    places.coordinates.push_back(2 * (time - knots[k]) / (knots[k + 1] - knots[k]) - 1);
  }
  const Matrix legendre = transposed(Polynomials({.degree = degree, .origin = {0}, .frame = {1}})
                                         .at(places, MultiIndex().plus(0, derivative)));
  Matrix values(count(), places.size());
  for (Index i = 0; i < places.size(); ++i) {
    const Index k = owners[i];
    const double factor = std::pow(2 / (knots[k + 1] - knots[k]), derivative) / weight(k);
    for (Index f = 0; f < count(); ++f)
      values(f, i) = factor * dot(coefficients.row(f) + k * (degree + 1), legendre.row(i), degree + 1);
  }
  return values;
}

TimeFunctions TimeFunctions::refined_by(const TimeFunctions& other) const {
  TimeFunctions result{.degree = degree};
  std::ranges::set_union(knots, other.knots, std::back_inserter(result.knots));
  if (result.knots == knots) return *this;
  const Index size = degree + 1;
  result.coefficients = Matrix(count(), result.intervals() * size);
  const GaussRule& rule = gauss_rule(degree + 1);
  Matrix fine(size, size), coarse(size, size), map(size, size);
  for (Index q = 0; q < size; ++q) {
    legendre_values(rule.nodes[q], {fine.row(q), fine.row(q) + size});
    for (Index j = 0; j < size; ++j) fine(q, j) *= rule.weights[q] / 2;
  }
  for (Index k = 0, from = 0; k < result.intervals(); ++k) {
    while (knots[from + 1] <= result.knots[k]) ++from;
    const double width = knots[from + 1] - knots[from];
    const double first = (result.knots[k] - knots[from]) / width,
                 last = (result.knots[k + 1] - knots[from]) / width;
    for (Index q = 0; q < size; ++q)
      legendre_values(first + last - 1 + (last - first) * rule.nodes[q],
                      {coarse.row(q), coarse.row(q) + size});
    multiply_tn(coarse, fine, map);
    for (double& entry : map.values()) entry *= result.weight(k) / weight(from);
    multiply(coefficients.view().block(0, from * size, count(), size), map,
             result.coefficients.view().block(0, k * size, count(), size));
  }
  return result;
}

Matrix TimeFunctions::constant() const {
  Matrix row(1, intervals() * (degree + 1));
  for (Index k = 0; k < intervals(); ++k) row(0, k * (degree + 1)) = weight(k);
  return row;
}

// The Gram-Schmidt process with pivoting.
Matrix extend_basis(Matrix& basis, Matrix rows, double rest) {
  const Index size = rows.cols();
  Matrix all(basis.rows() + rows.rows(), size), components(all.rows(), rows.rows());
  std::ranges::copy(basis.values(), all.row(0));
  Index count = 0;
  for (std::vector<double> squares(rows.rows()); count < std::min(all.rows(), size); ++count) {
    double* next = all.row(count);
    if (count >= basis.rows()) {
      for (Index i = 0; i < rows.rows(); ++i) squares[i] = dot(rows.row(i), rows.row(i), size);
      if (!(std::reduce(squares.begin(), squares.end()) > rest * rest)) break;
      std::copy_n(rows.row(std::ranges::max_element(squares) - squares.begin()), size, next);
      for (Index k = 0; k < count; ++k) add_multiple(-dot(all.row(k), next, size), all.row(k), size, next);
      const double norm = std::sqrt(dot(next, next, size));
      if (!(norm > 0)) break;
      for (double& entry : std::span(next, size)) entry /= norm;
    }
    for (Index i = 0; i < rows.rows(); ++i)
      add_multiple(-(components(count, i) = dot(rows.row(i), next, size)), next, size, rows.row(i));
  }
  basis = copy_of(all.view().block(0, 0, count, size));
  return copy_of(components.view().block(0, 0, count, rows.rows()));
}

}  // namespace jetspan::detail
