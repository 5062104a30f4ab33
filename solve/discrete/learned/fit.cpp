#include "solve/discrete/learned/fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/product.h"
#include "nn/levenberg_marquardt.h"
#include "solve/solution/factorise.h"

namespace jetspan::detail::learned {
namespace {

double ridge_of(const Context& context) {
  return std::max(policy.fit.least_ridge, policy.fit.ridge * std::min(1.0, context.residual));
}

void reflect(Context& context, MatrixView triangle, Matrix& rows, Reflection* kept = nullptr) {
  detail::reflect(context.budget, triangle, rows, context.budget.threads, kept);
  context.budget.check_time();
}

/// Takes the rows that `assemble` gives into a triangle. An accelerator makes the terms' columns itself.
void absorb(const Collocation& collocation, MatrixView triangle,
            const std::function<Matrix(TabulatedColumns*)>& assemble, Reflection* kept = nullptr) {
  Budget& budget = collocation.context().budget;
  if (pays_on_card(budget, qr_flops(collocation.rows(), triangle.cols))) {
    TabulatedColumns terms;
    const Matrix rest = assemble(&terms);
    if (reflect_on_card(budget, triangle, terms, rest, budget.threads, kept)) return budget.check_time();
  }
  Matrix rows = assemble(nullptr);
  reflect(collocation.context(), triangle, rows, kept);
}

Matrix ridge_triangle(const Context& context, const Approximation& approximation, double ridge, Index size) {
  Matrix triangle(size, size);
  for (Index j = 0; j < approximation.term_count(); ++j)
    triangle(j, j) = ridge / context.scales[approximation.owners[j]];
  return triangle;
}

/// The residuals as a function of x = [weights | hidden numbers]. Only the hidden numbers are damped, so a
/// step is Kaufman's for the problem from which the weights are eliminated.
class Separable final : public LeastSquares {
 public:
  Separable(Collocation& collocation, Approximation& approximation)
      : collocation_(collocation),
        context_(collocation.context()),
        own_(approximation),
        terms_(own_.term_count()),
        size_(own_.size()) {}

  std::vector<double> position() const {
    std::vector<double> x = own_.weights;
    for (const double value : own_.units.hidden()) x.push_back(value);
    return x;
  }
  void move_to(std::span<const double> x) {
    std::copy_n(x.begin(), terms_, own_.weights.begin());
    own_.units.set_hidden(hidden(x));
  }
  /// Of the last projection, which may have been a rejected one.
  Matrix& projection() { return projection_; }

  Index residual_count() const override { return collocation_.rows(); }
  std::span<const double> hidden(std::span<const double> x) const override { return x.subspan(terms_); }

  void residuals(std::span<const double> x, std::span<double> result) override {
    move_to(x);
    std::ranges::copy(collocation_.residuals(own_), result.begin());
  }

  double linearize(std::span<const double> x) override {
    move_to(x);
    collocation_.linearise(own_);
    triangle_ = ridge_triangle(context_, own_, ridge_of(context_), size_);
    absorb(
        collocation_, triangle_,
        [&](TabulatedColumns* terms) { return collocation_.assemble(own_, true, 0, terms); }, &reflection_);
    // Marquardt's scaling: the columns of high degrees are far the longest.
    squares_.assign(size_ - terms_, 0);
    for (Index i = 0; i < size_; ++i)
      for (Index j = terms_; j < size_; ++j) squares_[j - terms_] += triangle_(i, j) * triangle_(i, j);
    return 1;
  }

  bool factor(double damping) override {
    const Index count = size_ - terms_;
    damped_ = copy_of(triangle_.view().block(terms_, terms_, count, count));
    Matrix rows(count, count);
    for (Index i = 0; i < count; ++i) rows(i, i) = std::sqrt(damping * squares_[i]);
    reflect(context_, damped_, rows, &damping_reflection_);
    return true;
  }

  void solve(std::span<const double> r, std::span<double> step) override {
    std::vector<double> bottom(r.begin(), r.end());
    for (double& value : bottom) value = -value;
    std::ranges::fill(step, 0.0);
    reflection_(step.data(), bottom.data());
    bottom.assign(size_ - terms_, 0);
    damping_reflection_(&step[terms_], bottom.data());
    back_substitute(damped_, &step[terms_]);
    back_substitute(triangle_.view().block(0, 0, terms_, size_), step.data());
  }

  /// Of a nonlinear problem, it is one damped Gauss-Newton step.
  bool project(std::span<double> x) override {
    move_to(x);
    collocation_.linearise(own_);
    projection_ = factorise(collocation_, own_, ridge_of(context_));
    const std::vector<double> best = least_squares_solution(projection_);
    const double before = context_.model().linear ? 0 : norm(collocation_.residuals(own_));
    for (int halvings = 0; halvings <= policy.fit.halvings; ++halvings) {
      for (Index j = 0; j < terms_; ++j)
        own_.weights[j] = std::lerp(x[j], best[j], std::ldexp(1.0, -halvings));
      if (!context_.model().linear && !(norm(collocation_.residuals(own_)) < before)) continue;
      std::ranges::copy(own_.weights, x.begin());
      return true;
    }
    move_to(x);
    return false;
  }

 private:
  Collocation& collocation_;
  Context& context_;
  Approximation& own_;
  Index terms_, size_;
  Matrix triangle_, damped_, projection_;
  std::vector<double> squares_;
  Reflection reflection_, damping_reflection_;
};

}  // namespace

Matrix factorise(const Collocation& collocation, const Approximation& approximation, double ridge) {
  Matrix triangle =
      ridge_triangle(collocation.context(), approximation, ridge, approximation.term_count() + 1);
  absorb(collocation, triangle, [&](TabulatedColumns* terms) {
    Matrix rows = collocation.assemble(approximation, false, 1, terms);
    for (Index i = 0; i < rows.rows(); ++i) rows(i, rows.cols() - 1) = -collocation.offset()[i];
    return rows;
  });
  return triangle;
}

void project_out(const Collocation& collocation, const Approximation& approximation, Matrix& vectors) {
  Context& context = collocation.context();
  const Index size = approximation.size(), count = vectors.cols();
  Matrix rows = collocation.assemble(approximation, true, count);
  add_multiple(1, vectors, rows.view().block(0, size, rows.rows(), count));
  // Random vectors would call for huge weights under the ridge of a fit.
  Matrix triangle = ridge_triangle(context, approximation, policy.fit.projection_ridge, size + count);
  for (Index j = approximation.term_count(); j < size; ++j) triangle(j, j) = policy.fit.projection_ridge;
  reflect(context, triangle.view().block(0, 0, size, size + count), rows);
  Matrix weights(count, size);
  for (Index k = 0; k < count; ++k) {
    for (Index j = 0; j < size; ++j) weights(k, j) = triangle(j, size + k);
    back_substitute(triangle.view().block(0, 0, size, size), weights.row(k));
  }
  multiply_nt(rows.view().block(0, 0, rows.rows(), size), weights, vectors, Update::subtract);
}

Fit fit(Collocation& collocation, Approximation& approximation, int steps) {
  const Context& context = collocation.context();
  Fit result{.triangle = factorise(collocation, approximation, ridge_of(context))};
  approximation.weights = least_squares_solution(result.triangle);
  result.residual = norm(collocation.residuals(approximation));

  Separable problem(collocation, approximation);
  std::vector<double> x = problem.position();
  const auto is_slow = [&](double residual) {
    const double before = std::exchange(result.residual, residual);
    result.triangle = std::move(problem.projection());
    return !(residual * residual < policy.fit.slow * before * before);
  };
  for (int step = 0; step < policy.fit.newton_steps && !context.model().linear; ++step)
    if (!problem.project(x) || is_slow(norm(collocation.residuals(approximation)))) break;

  LevenbergMarquardt optimizer(
      problem, {.damping = std::clamp(policy.fit.damping * result.residual * result.residual, 1e-16, 1.0),
                .corrections = policy.fit.corrections});
  for (int step = 0; step < steps && !approximation.units.features.empty(); ++step) {
    if (result.residual < policy.verdict.rounding / 10 || !optimizer.step(x)) break;
    if (is_slow(std::sqrt(optimizer.loss()))) break;
  }
  problem.move_to(x);
  return result;
}

}  // namespace jetspan::detail::learned
