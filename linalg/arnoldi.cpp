#include "linalg/arnoldi.h"

#include <algorithm>
#include <numeric>

#include "linalg/product.h"
#include "linalg/small_decompositions.h"

namespace jetspan::detail {
namespace {

using Vector = KrylovVector;

/// Values that differ by more than this share are never one. Their vectors need not be orthogonal.
constexpr double most_twin_gap = 1e-3;

double product(const Vector& a, const Vector& b) {
  return dot(a.values.data(), b.values.data(), std::ssize(a.values));
}

void add_multiple(Vector& total, double factor, const Vector& more) {
  total.amplitudes.resize(more.amplitudes.size());
  total.values.resize(more.values.size());
  detail::add_multiple(factor, more.amplitudes.data(), std::ssize(more.amplitudes), total.amplitudes.data());
  detail::add_multiple(factor, more.values.data(), std::ssize(more.values), total.values.data());
}

Vector combination(const std::vector<Vector>& vectors, const double* factors) {
  Vector total;
  for (std::size_t j = 0; j < vectors.size(); ++j) add_multiple(total, factors[j], vectors[j]);
  return total;
}

}  // namespace

double orthonormalise(Vector& vector, const std::vector<Vector>& others) {
  const double before = std::sqrt(product(vector, vector));
  for (int sweep = 0; sweep < 2; ++sweep)
    for (const Vector& other : others) add_multiple(vector, -product(vector, other), other);
  const double norm = std::sqrt(product(vector, vector));
  if (!(norm > 0)) return 0;
  for (double& entry : vector.amplitudes) entry /= norm;
  for (double& entry : vector.values) entry /= norm;
  return norm / before;
}

Vector projection(const Vector& vector, const std::vector<Vector>& onto) {
  Vector total;
  for (const Vector& other : onto) add_multiple(total, product(vector, other), other);
  return total;
}

std::vector<Eigenpair> distinct_modes(
    const std::vector<Eigenpair>& pairs, const std::function<Vector(const Vector&)>& times_i,
    const std::function<bool(std::complex<double>, std::complex<double>)>& are_equal) {
  std::vector<Eigenpair> distinct;
  for (Eigenpair pair : pairs) {
    std::vector<Vector> taken;
    for (const Eigenpair& other : distinct)
      if (are_equal(pair.value, other.value))
        taken.insert(taken.end(), {other.vector, times_i(other.vector)});
    if (orthonormalise(pair.vector, taken) > 0.3) distinct.push_back(std::move(pair));
  }
  return distinct;
}

std::vector<Eigenpair> nearest_pairs(const ShiftInverted& inverse, std::vector<Vector> block, Index spare,
                                     double accuracy) {
  const Index count = std::ssize(block);
  std::vector<Eigenpair> pairs;
  double last_residual = INFINITY;
  for (int restart = 0; restart < 200; ++restart) {
    std::vector<Vector> basis, images;
    // Much deeper, and the amplitudes of what is left after orthogonalising drown its values in rounding.
    for (int depth = 0; depth < std::min(3 + restart, 5); ++depth) {
      const Index first = std::ssize(basis);
      for (Vector& vector : block) {
        if (!(orthonormalise(vector, basis) > 1e-13)) continue;
        // Cancellation has parted the values from the amplitudes, so take them anew.
        inverse.revalue(vector);
        orthonormalise(vector, basis);
        images.push_back(inverse.apply(vector));
        basis.push_back(std::move(vector));
      }
      block.assign(images.begin() + first, images.end());
    }

    Matrix projected(std::ssize(basis), std::ssize(basis));
    for (Index i = 0; i < projected.rows(); ++i)
      for (Index j = 0; j < projected.cols(); ++j) projected(i, j) = product(basis[i], images[j]);
    Eigenvalues ritz = eigenvalue_decomposition(projected);
    std::vector<Index> order(basis.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return std::abs(ritz.values[a]) > std::abs(ritz.values[b]); });
    order.resize(std::min(count, std::ssize(order)));
    // An operator of low rank has no more eigenvalues. What is left of them is rounding.
    while (!order.empty() && std::abs(ritz.values[order.back()]) < 1e-12 * std::abs(ritz.values[order[0]]))
      order.pop_back();

    pairs.clear();
    block.clear();
    double residual = 0;
    for (const Index j : order) {
      Vector image = combination(images, ritz.vectors.row(j));
      // Among real vectors, a complex factor and its conjugate act alike on a plane. Only i tells which it
      // is.
      if (inverse.times_i)
        ritz.values[j].imag(std::copysign(
            ritz.values[j].imag(), product(inverse.times_i(combination(basis, ritz.vectors.row(j))), image)));
      Vector rest = image;
      const double outside = orthonormalise(rest, basis);
      if (std::ssize(pairs) < count - spare) residual = std::max(residual, outside);
      std::vector<Vector> twins;
      for (std::size_t i = 0; i < pairs.size(); ++i)
        if (std::abs(ritz.values[order[i]] - ritz.values[j]) <
            std::min(100 * accuracy, most_twin_gap) * std::abs(ritz.values[j]))
          twins.push_back(pairs[i].vector);
      orthonormalise(image, twins);
      block.push_back(image);
      pairs.push_back({inverse.shift + 1.0 / ritz.values[j], std::move(image)});
    }
    if (residual < accuracy || (residual > 0.9 * last_residual && (residual < 1e-11 || restart > 9))) break;
    last_residual = residual;
  }
  return pairs;
}

}  // namespace jetspan::detail
