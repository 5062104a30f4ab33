#include "cuda/gpu_least_squares.h"

#include <algorithm>

namespace jetspan::detail::gpu {

GpuLeastSquares::GpuLeastSquares(Evaluator& evaluator)
    : evaluator_(evaluator),
      runtime_(evaluator.resident().runtime()),
      trial_(runtime_),
      linearized_at_(runtime_),
      rows_(runtime_),
      gram_(runtime_),
      factor_(runtime_),
      side_(runtime_),
      step_(runtime_) {}

void GpuLeastSquares::residuals(std::span<const double> x, std::span<double> result) {
  const Range range(runtime_, "residuals");
  evaluator_.write_residuals(trial_.assign(x));
  runtime_.download(evaluator_.resident().values(), result.data(), residual_count());
}

double GpuLeastSquares::linearize(std::span<const double> x) {
  const Range range(runtime_, "Jacobian and Gram matrix");
  linearized_at_.assign(x);
  const Index columns = evaluator_.column_count(Evaluator::Rows::jacobian);
  wide_ = residual_count() < columns;
  size_ = wide_ ? residual_count() : columns;
  if (size_ == 0) return 0;
  form_gram(columns);

  double trace = 0;
  runtime_.launch(sum_of_rows(gram_.data(), size_, size_ + 1, 1, side_.reserve(1), false));
  runtime_.download(side_.data(), &trace, 1);
  return trace;
}

// J J' needs all of J at once, in the order of the residuals. J'J is a sum over blocks of rows.
void GpuLeastSquares::form_gram(Index columns) {
  const Index least = evaluator_.least_room();
  const Index height =
      wide_ ? size_ : std::clamp(runtime_.limits().matrix_doubles / columns, least, residual_count());
  const Index stride = divide_up(height, 4) * 4;
  const Columns rows{rows_.reserve(stride * columns), stride}, gram{gram_.reserve(size_ * size_), size_};
  runtime_.launch(Fill{gram, size_, size_});

  Index filled = 0;
  const auto flush = [&] { runtime_.add_gram(size_, wide_ ? columns : filled, rows, !wide_, gram); };
  evaluator_.for_each_stretch(
      [&] {
        if (!wide_ && height - filled < least) {
          flush();
          filled = 0;
        }
        return height - filled;
      },
      [&](const Stretch& stretch, Index count) {
        evaluator_.write_rows(linearized_at_.data(), Evaluator::Rows::jacobian, stretch, rows.from(filled));
        filled += count;
      });
  flush();
}

bool GpuLeastSquares::factor(double damping) {
  const Range range(runtime_, "Cholesky");
  if (size_ == 0) return true;
  const Columns lower{factor_.reserve(size_ * size_), size_};
  runtime_.launch(CopyTriangle{{gram_.data(), size_}, lower, size_, true, damping});
  int failure = 0;
  runtime_.factor_cholesky(size_, {lower}, failure_.reserve(1));
  runtime_.download(failure_.data(), &failure, 1);
  return failure == 0;
}

// (J'J + d I)^-1 J' = J' (J J' + d I)^-1, and a product with J' is one reverse sweep.
void GpuLeastSquares::solve(std::span<const double> r, std::span<double> step) {
  const Range range(runtime_, "damped step");
  const Resident& resident = evaluator_.resident();
  const Columns lower{factor_.data(), size_};
  double *side = side_.assign(r), *result = step_.reserve(resident.network().sum_count());
  if (wide_ && size_ > 0) runtime_.solve_cholesky(size_, lower, side);
  evaluator_.write_descent(linearized_at_.data(), side, result);
  if (!wide_) runtime_.solve_cholesky(size_, lower, result + resident.layout().first_trained());
  runtime_.download(result, step.data(), std::ssize(step));
}

}  // namespace jetspan::detail::gpu
