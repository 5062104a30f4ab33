#include "nn/levenberg_marquardt.h"

#include <algorithm>
#include <cmath>

#include "linalg/product.h"

namespace jetspan::detail {
namespace {

/// Below the first, rounding in J'J outweighs the damping. Above the second, steps are lost in rounding.
constexpr double least_damping = 1e-17, most_damping = 1e8;

double squared_norm(std::span<const double> values) {
  return dot(values.data(), values.data(), std::ssize(values));
}

}  // namespace

bool LevenbergMarquardt::step(std::span<double> x) {
  for (auto* vector : {&residuals_, &ahead_, &behind_}) vector->resize(problem_.residual_count());
  for (auto* vector : {&velocity_, &acceleration_, &trial_}) vector->resize(x.size());
  problem_.residuals(x, residuals_);
  loss_ = squared_norm(residuals_);
  const double trace = problem_.linearize(x), first_damping = relative_damping_, first_loss = loss_;
  if (!(loss_ > 0 && trace > 0 && std::isfinite(loss_ + trace))) return false;

  for (double growth = 2; relative_damping_ < most_damping; growth *= 2) {
    ++factorizations_;
    if (problem_.factor(relative_damping_ * trace) && try_step(x)) {
      std::copy(trial_.begin(), trial_.end(), x.begin());
      // Damping that falls as the loss does keeps the convergence quadratic (Yamashita and Fukushima).
      if (relative_damping_ == first_damping)
        relative_damping_ =
            std::max(relative_damping_ * std::min(1.0 / 3, loss_ / first_loss), least_damping);
      return true;
    }
    relative_damping_ *= growth;
  }
  relative_damping_ = first_damping;
  return false;
}

double LevenbergMarquardt::try_point(std::span<const double> x, double along, double across,
                                     std::vector<double>& residuals) {
  for (std::size_t i = 0; i < x.size(); ++i)
    trial_[i] = x[i] + along * velocity_[i] + (across == 0 ? 0 : across * acceleration_[i]);
  problem_.residuals(trial_, residuals);
  return squared_norm(residuals);
}

// The path x + t v + t^2 a / 2 has v = -H^-1 J' r and a = -H^-1 J' r_vv, with H the damped matrix.
bool LevenbergMarquardt::try_step(std::span<const double> x) {
  constexpr double h = 0.1;
  problem_.solve(residuals_, velocity_);
  try_point(x, h, 0, ahead_);
  try_point(x, -h, 0, behind_);
  for (std::size_t i = 0; i < ahead_.size(); ++i)
    ahead_[i] = (ahead_[i] - 2 * residuals_[i] + behind_[i]) / (h * h);
  problem_.solve(ahead_, acceleration_);

  // A correction as large as the step means that the expansion has failed.
  const bool accelerate =
      squared_norm(problem_.hidden(acceleration_)) <= squared_norm(problem_.hidden(velocity_));
  double loss = try_point(x, 1, accelerate ? 0.5 : 0, ahead_);
  if (std::isfinite(loss) && problem_.project(trial_)) {
    problem_.residuals(trial_, ahead_);
    loss = squared_norm(ahead_);
  }
  if (!(loss < loss_)) return false;
  loss_ = loss;
  return true;
}

}  // namespace jetspan::detail
