#include "solve/time/radau.h"

#include <cmath>

#include "core/geometry/gauss.h"
#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "linalg/small_decompositions.h"

namespace jetspan::detail {
namespace {

/// The zeros of P_s - P_(s-1). All but the last lie between those of P_s.
std::vector<double> radau_nodes(int count) {
  const std::vector<double>& gauss = gauss_rule(count).nodes;
  std::vector<double> values(count + 1), nodes;
  const auto is_positive = [&](double x) {
    legendre_values(x, values);
    return values[count] / std::sqrt(2 * count + 1) > values[count - 1] / std::sqrt(2 * count - 1);
  };
  for (int k = 0; k + 1 < count; ++k) {
    double lo = gauss[k], hi = gauss[k + 1];
    const bool starts_positive = is_positive(lo);
    for (int halving = 0; halving < 60; ++halving)
      (is_positive((lo + hi) / 2) == starts_positive ? lo : hi) = (lo + hi) / 2;
    nodes.push_back((1 + lo) / 2);
  }
  nodes.push_back(1);
  return nodes;
}

}  // namespace

// From the leading error of the Pade approximant that a step multiplies by.
double Radau::longest_phase(double radians) const {
  const double s = stages(), loss = 0.2;
  const double constant = std::tgamma(s) * std::tgamma(s + 1) / std::tgamma(2 * s) / std::tgamma(2 * s + 1);
  return std::pow(loss / (constant * radians), 1 / (2 * s - 1));
}

Radau::Radau(int count) : nodes(radau_nodes(count)), rates(count, count) {
  std::vector<double> all{0}, products(count + 1, 1.0);
  all.insert(all.end(), nodes.begin(), nodes.end());
  Matrix values(count + 1, count + 1);
  for (int i = 0; i <= count; ++i) {
    legendre_values(2 * all[i] - 1, {values.row(i), all.size()});
    for (int j = 0; j <= count; ++j) products[i] *= i == j ? 1 : all[i] - all[j];
  }
  legendre = inverse(values);
  for (int i = 1; i <= count; ++i)
    for (int j = 0; j <= count; ++j) {
      if (j == i) continue;
      rates(i - 1, i - 1) += 1 / (all[i] - all[j]);
      if (j > 0) rates(i - 1, j - 1) = products[i] / products[j] / (all[i] - all[j]);
    }

  const Eigenvalues found = eigenvalue_decomposition(rates);
  const Matrix vectors = transposed(found.vectors), back = inverse(vectors);
  Matrix half(count, count), blocks(count, count);
  multiply(rates, vectors, half);
  multiply(back, half, blocks);
  from_columns = Matrix(count, count > 4 ? 8 : 4);
  to_columns = Matrix(from_columns.cols(), count);
  for (int first = 0, column = 0; first < count; column += 2) {
    const int size = found.values[first].imag() == 0 ? 1 : 2;
    // An error in a combination is then at most as large in any stage.
    double largest = 0;
    for (int i = 0; i < count; ++i)
      largest = std::max(largest, std::hypot(vectors(i, first), size == 2 ? vectors(i, first + 1) : 0));
    for (int i = 0; i < count; ++i)
      for (int j = 0; j < size; ++j) {
        from_columns(i, column + j) = vectors(i, first + j) / largest;
        to_columns(column + j, i) = back(first + j, i) * largest;
      }
    shifts.emplace_back(blocks(first, first), size == 2 ? blocks(first + 1, first) : 0);
    mean_shift += size * std::log(std::abs(shifts.back())) / count;
    first += size;
  }
  mean_shift = std::exp(mean_shift);
}

}  // namespace jetspan::detail
