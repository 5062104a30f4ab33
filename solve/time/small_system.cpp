// With P = K + s^q B and H = inverse(P) B, the equations are  a + H (a^(q) - s^q a) = inverse(P) F g.  Unlike
// K, H keeps the slow modes to rounding. In its Hessenberg form, a solve for any step length takes one pass
// over it.
#include "solve/time/small_system.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "linalg/dense_factors.h"
#include "linalg/product.h"
#include "linalg/small_decompositions.h"
#include "solve/forms/policy.h"
#include "solve/time/radau.h"

namespace jetspan::detail {
namespace {

using Complex = std::complex<double>;

class Integrator {
 public:
  Integrator(const SmallSystem& system, const Forcing& forcing)
      : forcing_(forcing),
        order_(system.order),
        size_(system.stiffness.rows()),
        span_(forcing.knots.back() - forcing.knots.front()),
        shift_(std::pow(policy.krylov.small_shift / span_, order_)),
        signals_(radau_.stages() + 1, system.loads.rows()) {
    Matrix shifted = system.stiffness;
    add_multiple(shift_, system.capacity, shifted);
    // In the unknowns `scaling` a, a symmetric system's H is symmetric too, and so becomes tridiagonal.
    Matrix scaling = shifted;
    const bool is_symmetric = system.is_symmetric && factorise_cholesky(scaling);
    for (Index i = 0; i < size_; ++i) {
      std::fill_n(scaling.row(i), is_symmetric ? i : size_, 0.0);
      if (!is_symmetric) scaling(i, i) = 1;
    }
    const Matrix right = inverse(scaling),
                 left = is_symmetric ? transposed(right) : inverse(std::move(shifted));
    form_ = hessenberg_form(product(product(left, system.capacity), right));
    loads_ = product(system.loads, transposed(product(form_.basis, left)));
    state_ = product(system.starts, transposed(product(form_.basis, scaling)));
    form_.basis = product(form_.basis, transposed(right));
    root_ = product(form_.basis, transposed(system.root));
    band_ = is_symmetric ? std::min<Index>(3, size_) : size_;
    triangle_.resize(size_ * band_);
  }

  TimeFunctions run(const StepAccuracy& accuracy, const std::function<void()>& poll) {
    const int stages = radau_.stages();
    TimeFunctions result{{forcing_.knots[0]}, stages};
    std::vector<double> own, given;
    double length = span_, scale = accuracy.scale;
    for (std::size_t k = 0; k + 1 < forcing_.knots.size(); ++k) {
      const double first = forcing_.knots[k], last = forcing_.knots[k + 1];
      for (double time = first; time < last;) {
        poll();
        length = std::min(length, forcing_.longest_steps[k]);
        const double end = last - time < 1.1 * length ? last : time + std::min(length, (last - time) / 2);
        const Matrix polynomial = step(time, end);
        const Matrix weighted = product(polynomial, root_);
        const auto norm = [&](int j) { return std::sqrt(dot(weighted.row(j), weighted.row(j), size_)); };
        if (accuracy.scale == 0) scale = std::max(scale, std::hypot(norm(0), norm(1)));
        const double lasting =
            accuracy.errors_last ? 1
                                 : std::min(1.0, policy.krylov.persistence * (end - first) / (last - first));
        const double allowed =
            std::max(accuracy.share * scale / std::sqrt(lasting), 100 * DBL_EPSILON * norm(0));
        const double error = std::max(norm(stages), 0.3 * norm(stages - 1));
        const double factor = error > 0 ? 0.8 * std::pow(allowed / error, 1.0 / stages) : INFINITY;
        if (error > allowed &&
            end - time > policy.steps.shortest * std::max(span_ * DBL_EPSILON, std::abs(time))) {
          length = (end - time) * std::clamp(factor * factor, 1 / policy.steps.most_shrinkage, 0.7);
          continue;
        }
        // A step that a knot cut short says nothing against the length that was planned.
        length = std::max((end - time) * std::clamp(factor, 0.5, policy.steps.most_growth),
                          end == last ? length : 0);
        accept(end - time);
        const Matrix signals = product(radau_.legendre, signals_);
        own.insert(own.end(), polynomial.values().begin(), polynomial.values().end());
        given.insert(given.end(), signals.values().begin(), signals.values().end());
        result.knots.push_back(time = end);
      }
    }
    const Index columns = result.intervals() * (stages + 1), count = signals_.cols();
    Matrix all(columns, size_ + count);
    multiply({own.data(), columns, size_, size_}, form_.basis, all.view().block(0, 0, columns, size_));
    add_multiple(1, {given.data(), columns, count, count}, all.view().block(0, size_, columns, count));
    for (Index j = 0; j < columns; ++j)
      for (const double weight = result.weight(j / (stages + 1));
           double& entry : std::span(all.row(j), all.cols()))
        entry *= weight;
    result.coefficients = transposed(all);
    return result;
  }

 private:
  std::vector<double> times_inverse(const double* x) const {
    std::vector<double> result(size_);
    for (Index i = 0; i < size_; ++i) {
      const Index first = std::max<Index>(i - 1, 0);
      result[i] = dot(form_.upper.row(i) + first, x + first, std::min(band_, size_ - first));
    }
    return result;
  }

  /// Solves (1 + factor H) x = b by elimination with pivoting. Row k of the triangle starts at column k.
  void solve_shifted(Complex factor, std::vector<Complex>& x) {
    const auto fill = [&](Index i, Index first) {
      Complex* row = &triangle_[i * band_];
      for (Index j = 0; j < std::min(band_, size_ - first); ++j) row[j] = factor * form_.upper(i, first + j);
      row[i - first] += 1;
      return row;
    };
    fill(0, 0);
    for (Index k = 0; k + 1 < size_; ++k) {
      Complex *pivot = &triangle_[k * band_], *next = fill(k + 1, k);
      const Index width = std::min(band_, size_ - k);
      if (std::norm(next[0]) > std::norm(pivot[0])) {
        std::swap_ranges(pivot, pivot + width, next);
        std::swap(x[k], x[k + 1]);
      }
      const Complex ratio = next[0] * std::conj(pivot[0]) / std::norm(pivot[0]);
      for (Index j = 1; j < width; ++j) next[j - 1] = next[j] - ratio * pivot[j];
      next[width - 1] = 0;
      x[k + 1] -= ratio * x[k];
    }
    for (Index k = size_ - 1; k >= 0; --k) {
      const Complex* row = &triangle_[k * band_];
      for (Index j = 1; j < std::min(band_, size_ - k); ++j) x[k] -= row[j] * x[k + j];
      x[k] *= std::conj(row[0]) / std::norm(row[0]);
    }
  }

  /// The Legendre coefficients of the solution, a row for each degree.
  Matrix step(double from, double to) {
    const int stages = radau_.stages();
    const double length = to - from,
                 inset = std::min(32 * DBL_EPSILON * std::max(std::abs(from), std::abs(to)), length / 64);
    for (int i = 0; i <= stages; ++i)  // Signals may switch just at the ends.
      forcing_.signals(
          std::lerp(from + std::max(inset, 1e-14 * length), to - inset, i == 0 ? 0 : radau_.nodes[i - 1]),
          signals_.row(i));
    Matrix right = product(signals_.view().block(1, 0, stages, signals_.cols()), loads_);
    const std::vector<double> of_value = times_inverse(state_.row(0)), of_rate = times_inverse(state_.row(1));
    for (int i = 0; i < stages; ++i) {
      add_multiple(-1, state_.row(0), size_, right.row(i));
      add_multiple(shift_, of_value.data(), size_, right.row(i));
      if (order_ == 2)
        add_multiple(std::reduce(radau_.rates.row(i), radau_.rates.row(i) + stages) / length, of_rate.data(),
                     size_, right.row(i));
    }
    Matrix columns = product(radau_.to_columns, right);
    std::vector<Complex> x(size_);
    for (Index k = 0; k < std::ssize(radau_.shifts); ++k) {
      for (Index j = 0; j < size_; ++j) x[j] = {columns(2 * k, j), columns(2 * k + 1, j)};
      const Complex rate = radau_.shifts[k] / length;
      solve_shifted((order_ == 2 ? rate * rate : rate) - shift_, x);
      for (Index j = 0; j < size_; ++j)
        std::tie(columns(2 * k, j), columns(2 * k + 1, j)) = std::pair(x[j].real(), x[j].imag());
    }
    changes_ = product(radau_.from_columns, columns);
    Matrix polynomial = product(radau_.legendre.view().block(0, 1, stages + 1, stages), changes_);
    add_multiple(1, state_.row(0), size_, polynomial.row(0));
    return polynomial;
  }

  void accept(double length) {
    const int last = radau_.stages() - 1;
    add_multiple(1, changes_.row(last), size_, state_.row(0));
    std::fill_n(state_.row(1), size_, 0.0);
    for (int i = 0; i <= last; ++i)
      add_multiple(radau_.rates(last, i) / length, changes_.row(i), size_, state_.row(1));
  }

  const Forcing& forcing_;
  const Radau radau_{Radau::most_stages};
  int order_;
  Index size_, band_ = 0;  ///< The latter counts the entries of a row of H that are not zero.
  double span_, shift_;
  Hessenberg form_;              ///< Its basis takes rows back to the system's unknowns.
  Matrix loads_, state_, root_;  ///< In that basis.
  Matrix signals_, changes_;     ///< At the start and the stages of the last step; the stages less the start.
  std::vector<Complex> triangle_;
};

}  // namespace

TimeFunctions integrate(const SmallSystem& system, const Forcing& forcing, const StepAccuracy& accuracy,
                        const std::function<void()>& poll) {
  return Integrator(system, forcing).run(accuracy, poll);
}

}  // namespace jetspan::detail
