#include "solve/networks/output_layer.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "linalg/ridge_qr.h"

namespace jetspan::detail::networks {
namespace {

constexpr int max_newton_steps = 60;

/// b = R'^-1 b, with R the leading part of the triangle.
void solve_upper_transposed(const Matrix& triangle, std::vector<double>& b) {
  for (Index i = 0; i < std::ssize(b); ++i) {
    b[i] = triangle(i, i) == 0 ? 0 : b[i] / triangle(i, i);
    for (Index j = i + 1; j < std::ssize(b); ++j) b[j] -= triangle(i, j) * b[i];
  }
}

}  // namespace

OutputLayer::OutputLayer(Run& run, std::vector<PointBlock> blocks)
    : run_(run),
      workspace_(run.device.open(run.layout)),
      columns_(run.layout.balance_offset() - run.layout.output_offset()) {
  const auto columns = static_cast<double>(columns_);

  Index rows = 0;
  for (const PointBlock& block : blocks) {
    rows += block.residual_count();
    if (block.row_norm == 0) data_rows_ += block.residual_count();
  }
  flops_ = run.forward_flops(blocks) + 2 * static_cast<double>(rows + columns_) * columns * columns;
  row_scales_.resize(rows);
  residuals_.resize(rows);
  workspace_->set_blocks(std::move(blocks));
}

void OutputLayer::factor(std::span<const double> x, double ridge) {
  const PhaseTimer timer(run_.monitor, "least squares", flops_);
  triangle_ = workspace_->factor_output_layer(x, ridge, row_scales_);
  double square = 0;
  for (Index i = 0; i < columns_; ++i) square += dot(triangle_.row(i), triangle_.row(i), columns_);
  ridge_ = ridge * std::sqrt(square);
}

// The triangle's ridge holds down the step d. To hold down the new weights w + d instead, so that large
// amplitudes from early steps do not stay, solve R d = c - ridge^2 R'^-1 w.
std::vector<double> OutputLayer::whole_amplitude_step(std::span<const double> x) const {
  std::vector<double> step(x.begin() + run_.layout.output_offset(), x.begin() + run_.layout.scalar_offset());
  step.resize(columns_);
  solve_upper_transposed(triangle_, step);
  for (Index i = 0; i < columns_; ++i) step[i] = triangle_(i, columns_) - ridge_ * ridge_ * step[i];
  back_substitute(triangle_.view().block(0, 0, std::ssize(step), std::ssize(step)), step.data());
  return step;
}

void OutputLayer::solve_linear(std::vector<double>& x, double ridge) {
  const Layout& layout = run_.layout;
  std::vector<double> zeroed = x;
  std::fill(zeroed.begin() + layout.output_offset(), zeroed.begin() + layout.scalar_offset(), 0.0);
  factor(zeroed, ridge);
  const std::vector<double> step = whole_amplitude_step(zeroed);
  if (!std::isfinite(norm(step))) return;
  x = std::move(zeroed);
  for (Index i = 0; i < columns_; ++i) x[layout.output_offset() + i] += step[i];
}

double OutputLayer::misfit(std::span<const double> x) {
  workspace_->least_squares().residuals(x, residuals_);
  for (std::size_t i = 0; i < residuals_.size(); ++i) residuals_[i] *= row_scales_[i];
  return norm(residuals_);
}

bool OutputLayer::try_step(std::vector<double>& x, std::span<const double> step, double fraction,
                           double& best) {
  std::vector<double> trial = x;
  for (Index i = 0; i < columns_; ++i) trial[run_.layout.output_offset() + i] += fraction * step[i];
  const double value = misfit(trial);
  if (!(value < best)) return false;
  best = value;
  x = std::move(trial);
  return true;
}

// Shorter steps first, and then steps that a heavier ridge turns towards the gradient.
bool OutputLayer::descend(std::vector<double>& x, double& best) {
  const std::vector<double> step = whole_amplitude_step(x);
  for (const double fraction : {1.0, 0.5, 0.25, 0.125})
    if (try_step(x, step, fraction, best)) return true;
  if (best < 2 * std::abs(triangle_(columns_, columns_))) return false;  // Little is left to gain.
  RidgeQr damped(columns_, thread_count(run_.options.threads));
  damped.add_rows(triangle_);
  for (const double ridge : {1e-13, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3, 1e-1})
    if (try_step(x, damped.solve(ridge * damped.norm()), 1, best)) return true;
  return false;
}

bool OutputLayer::solve_nonlinear(std::vector<double>& x, double time_share) {
  for (int step = 1; step <= max_newton_steps; ++step) {
    factor(x, least_ridge);
    // The last entry of the triangle is the misfit that the linearised problem is left with.
    const double before = misfit(x), promised = std::abs(triangle_(columns_, columns_));
    double after = before;
    const bool moved = descend(x, after);
    run_.monitor.report({.stage = "Gauss-Newton", .step = step, .loss = after * after});
    const double rounding = 10 * ridge_ * norm(std::span(x).subspan(run_.layout.output_offset(), columns_));
    // Fitted constants still move when the misfit, which is mostly the data's noise, has all but settled.
    const bool settled = after > (data_rows_ > 0 ? 1 - 1e-6 : 0.9) * before;
    if (settled && after <= 2 * promised + rounding) return true;
    if (!moved || run_.out_of_time(time_share)) return false;
  }
  return false;
}

// The covariance is variance (R'R)^-1, where the variance is that of the noise in a row.
double OutputLayer::standard_error(std::span<const double> x, int parameter) {
  std::vector<double> column(columns_);
  column[columns_ - run_.layout.scalars + parameter] = 1;
  solve_upper_transposed(triangle_, column);
  const double sensitivity = norm(column);
  if (!(sensitivity * ridge_ < 1e-3)) return HUGE_VAL;  // Only the ridge holds the constant.

  const std::vector<Observations>& data = run_.model.observations;
  const double total = misfit(x);
  if (data_rows_ == 0) return sensitivity * total;
  if (std::none_of(data.begin(), data.end(), [](const Observations& set) { return set.sigmas.empty(); }))
    return sensitivity * run_.terms.data_scale() *
           std::sqrt(run_.settings.loss_weights[static_cast<int>(Term::data)]);
  const auto fitted =
      std::count_if(run_.model.parameters.begin(), run_.model.parameters.end(),
                    [](const Parameter& other) { return other.kind == Parameter::Kind::fitted; });
  return sensitivity * total / std::sqrt(static_cast<double>(std::max<Index>(1, data_rows_ - fitted)));
}

}  // namespace jetspan::detail::networks
