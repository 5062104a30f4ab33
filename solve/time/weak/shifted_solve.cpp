#include "solve/time/weak/shifted_solve.h"

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {
namespace {

using Complex = ShiftedSolver::Complex;

void add(Complex factor, const std::array<Vector, 2>& from, std::array<Vector, 2>& to) {
  const Index size = std::ssize(from[0]), more = std::ssize(from[1]);
  add_multiple(factor.real(), from[0].data(), size, to[0].data());
  add_multiple(-factor.imag(), from[1].data(), more, to[0].data());
  add_multiple(factor.imag(), from[0].data(), more, to[1].data());
  add_multiple(factor.real(), from[1].data(), more, to[1].data());
}

std::array<Vector, 2> zero_like(const std::array<Vector, 2>& x) { return {Vector(x[0].size()), Vector(x[1].size())}; }

}  // namespace

ShiftedSolver::Parts ShiftedSolver::apply(Complex z, const Parts& x) const {
  Parts result = zero_like(x);
  for (int order = 1; order <= order_; ++order)
    add(order == 1 ? z - shift_ : z * z - shift_ * shift_,
        {system_.rate_terms(x[0], order), x[1].empty() ? Vector() : system_.rate_terms(x[1], order)}, result);
  for (Vector& part : result)
    if (!part.empty()) part = system_.precondition(std::move(part));
  add(1, x, result);
  return result;
}

Complex ShiftedSolver::product(const Parts& a, const Parts& b) const {
  const Index size = std::ssize(weights_);
  const double *w = weights_.data(), *ar = a[0].data(), *ai = a[1].data(), *br = b[0].data(), *bi = b[1].data();
  double real = 0, imaginary = 0;
  if (a[1].empty()) {
#pragma omp simd reduction(+ : real)
    for (Index j = 0; j < size; ++j) real += w[j] * ar[j] * br[j];
    return real;
  }
#pragma omp simd reduction(+ : real, imaginary)
  for (Index j = 0; j < size; ++j) {
    real += w[j] * (ar[j] * br[j] + ai[j] * bi[j]);
    imaginary += w[j] * (ar[j] * bi[j] - ai[j] * br[j]);
  }
  return {real, imaginary};
}

// In the form of the generalised conjugate residual method, whose images are orthonormal.
double ShiftedSolver::solve(Complex z, Vector& real, Vector& imaginary, double accuracy) const {
  Parts rest{std::move(real), std::move(imaginary)}, x = zero_like(rest);
  std::vector<Parts> directions, images;
  double error = std::sqrt(product(rest, rest).real());
  while (error > accuracy && std::ssize(images) < policy.steps.most_iterations) {
    Parts direction = rest, image = apply(z, rest);
    for (std::size_t k = 0; k < images.size(); ++k) {
      const Complex overlap = product(images[k], image);
      add(-overlap, images[k], image);
      add(-overlap, directions[k], direction);
    }
    const double norm = std::sqrt(product(image, image).real());
    if (!(norm > 0)) break;
    for (Parts* vector : {&direction, &image})
      for (Vector& part : *vector)
        for (double& entry : part) entry *= 1 / norm;
    const Complex length = product(image, rest);
    add(length, direction, x);
    add(-length, image, rest);
    directions.push_back(std::move(direction));
    images.push_back(std::move(image));
    error = std::sqrt(product(rest, rest).real());
  }
  // The operator is the identity on what has no rate, so that is now exact.
  for (std::size_t part = 0; part < 2; ++part)
    for (std::size_t j = 0; j < x[part].size(); ++j)
      if (j >= weights_.size() || weights_[j] == 0 || images.empty()) x[part][j] += rest[part][j];
  real = std::move(x[0]);
  imaginary = std::move(x[1]);
  return error;
}

}  // namespace jetspan::detail::weak
