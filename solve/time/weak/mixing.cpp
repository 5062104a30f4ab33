#include "solve/time/weak/mixing.h"

#include <cmath>
#include <utility>

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

double Mixing::product(const Matrix& a, const Matrix& b) const {
  double sum = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    const double *left = a.row(i), *right = b.row(i), *weights = weights_.data();
#pragma omp simd reduction(+ : sum)
    for (Index j = 0; j < a.cols(); ++j) sum += weights[j] * left[j] * right[j];
  }
  return sum;
}

// With x' = x - step and the successor g = x - f, a difference is  f' - f  and  g' - g = -step - (f' - f).
Matrix Mixing::step(const Matrix& correction) {
  if (last_.correction.rows() > 0) {
    Pair next = std::move(last_);
    add_multiple(-1, correction, next.correction);
    add_multiple(-1, next.correction, next.step);
    const double whole = product(next.correction, next.correction);
    for (const Pair& other : differences_) {
      const double overlap = product(other.correction, next.correction);
      add_multiple(-overlap, other.correction, next.correction);
      add_multiple(-overlap, other.step, next.step);
    }
    if (const double square = product(next.correction, next.correction);
        square > policy.steps.least_novelty * whole && std::isnormal(square)) {
      for (Matrix* matrix : {&next.correction, &next.step})
        for (double& entry : matrix->values()) entry /= std::sqrt(square);
      differences_.push_back(std::move(next));
    }
  }
  last_ = {correction, correction};
  for (const Pair& other : differences_)
    add_multiple(product(other.correction, correction), other.step, last_.step);
  return last_.step;
}

}  // namespace jetspan::detail::weak
