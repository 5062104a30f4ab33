#include "cuda/emulator/plain_algebra.h"

#include <cmath>
#include <vector>

namespace jetspan::detail::gpu {
namespace {

double entry(Columns a, bool transpose, Index i, Index j) { return transpose ? a(j, i) : a(i, j); }

}  // namespace

void plain_gemm(const Product& p, double factor) {
  for (Index j = 0; j < p.columns; ++j) {
    for (Index i = 0; i < p.rows; ++i) {
      double sum = 0;
      for (Index k = 0; k < p.depth; ++k)
        sum += entry(p.a, p.transpose_a, i, k) * entry(p.b, p.transpose_b, k, j);
      p.c(i, j) = p.add ? p.c(i, j) + factor * sum : factor * sum;
    }
  }
}

void plain_syrk_upper(Index size, Index depth, Columns a, bool transpose, Columns gram) {
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i <= j; ++i) {
      double sum = 0;
      for (Index k = 0; k < depth; ++k) sum += entry(a, transpose, i, k) * entry(a, transpose, j, k);
      gram(i, j) += sum;
    }
  }
}

// Each reflector is I - tau v v', with v_j = 1 and the rest of v left below the diagonal.
void plain_geqrf(Index rows, Index columns, Columns a) {
  for (Index j = 0; j < columns && j < rows; ++j) {
    double below = 0;
    for (Index i = j + 1; i < rows; ++i) below += a(i, j) * a(i, j);
    if (below == 0) continue;
    const double alpha = a(j, j), beta = -std::copysign(std::sqrt(alpha * alpha + below), alpha);
    const double tau = (beta - alpha) / beta;
    for (Index i = j + 1; i < rows; ++i) a(i, j) /= alpha - beta;
    a(j, j) = beta;
    for (Index k = j + 1; k < columns; ++k) {
      double product = a(j, k);
      for (Index i = j + 1; i < rows; ++i) product += a(i, j) * a(i, k);
      product *= tau;
      a(j, k) -= product;
      for (Index i = j + 1; i < rows; ++i) a(i, k) -= product * a(i, j);
    }
  }
}

void plain_orgqr(Index rows, Index columns, Columns a) {
  for (Index j = columns - 1; j >= 0; --j) {
    std::vector<double> v(rows);
    double below = 0;
    for (Index i = j + 1; i < rows; ++i) v[i] = a(i, j), below += v[i] * v[i];
    v[j] = 1;
    for (Index i = 0; i < rows; ++i) a(i, j) = i == j ? 1 : 0;
    for (Index k = j; k < columns && below > 0; ++k) {
      double product = 0;
      for (Index i = j; i < rows; ++i) product += v[i] * a(i, k);
      for (Index i = j; i < rows; ++i) a(i, k) -= 2 / (1 + below) * product * v[i];
    }
  }
}

bool plain_getrf(Index size, Columns a, int* swaps) {
  bool is_regular = true;
  for (Index j = 0; j < size; ++j) {
    Index pivot = j;
    for (Index i = j; i < size; ++i) pivot = std::abs(a(i, j)) > std::abs(a(pivot, j)) ? i : pivot;
    swaps[j] = static_cast<int>(pivot) + 1;
    for (Index k = 0; k < size; ++k) std::swap(a(j, k), a(pivot, k));
    is_regular = is_regular && a(j, j) != 0;
    for (Index i = j + 1; i < size && a(j, j) != 0; ++i) a(i, j) /= a(j, j);
    for (Index k = j + 1; k < size; ++k)
      for (Index i = j + 1; i < size; ++i) a(i, k) -= a(i, j) * a(j, k);
  }
  return is_regular;
}

void plain_trsm_right(Index rows, Index size, Columns b, Columns triangle, Divisor which) {
  for (Index j = 0; j < size; ++j) {
    for (Index k = 0; k < j; ++k)
      for (Index i = 0; i < rows; ++i) b(i, j) -= b(i, k) * entry(triangle, which != Divisor::upper, k, j);
    for (Index i = 0; i < rows && which != Divisor::unit_lower_transposed; ++i) b(i, j) /= triangle(j, j);
  }
}

bool plain_potrf_lower(Index size, Columns a) {
  for (Index j = 0; j < size; ++j) {
    for (Index k = 0; k < j; ++k)
      for (Index i = j; i < size; ++i) a(i, j) -= a(i, k) * a(j, k);
    if (!(a(j, j) > 0)) return false;
    const double root = std::sqrt(a(j, j));
    for (Index i = j; i < size; ++i) a(i, j) /= root;
  }
  return true;
}

void plain_potrs_lower(Index size, Columns factor, double* side) {
  for (Index j = 0; j < size; ++j) {
    side[j] /= factor(j, j);
    for (Index i = j + 1; i < size; ++i) side[i] -= factor(i, j) * side[j];
  }
  for (Index j = size - 1; j >= 0; --j) {
    for (Index i = j + 1; i < size; ++i) side[j] -= factor(i, j) * side[i];
    side[j] /= factor(j, j);
  }
}

}  // namespace jetspan::detail::gpu
