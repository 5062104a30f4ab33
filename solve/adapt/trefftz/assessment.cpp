#include "solve/adapt/trefftz/assessment.h"

#include <utility>

#include "linalg/rows.h"
#include "solve/adapt/estimate.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

/// Squared errors, beside those of the indicators.
struct Others {
  double rough = 0;   ///< The local one of a multiplier, which is a derivative of the other unknowns.
  double corner = 0;  ///< The pollution from corners.
  double balances = 0;
};

Others add_indicators(Equations& equations, const MultipoleSum& solution, std::span<const Batch> fresh,
                      double volume, Assessment& found) {
  const Frame& frame = solution.frame();
  Others sums;
  for (const Batch& batch : fresh) {
    const auto [squares, balances] = squared_residuals(frame, equations, solution, batch);
    sums.balances += balances;
    double in_fit = 0;
    for (const SquaredResidual& own : squares) in_fit += own.weighted;
    const double with_balances = in_fit > 0 ? 1 + balances / in_fit : 1;
    for (Index i = 0; i < batch.points.size(); ++i) {
      const double weight = batch.points.weights[i] * frame.unit / volume, depth = batch.depths[i],
                   share = batch.parts[1] < 0 ? 1 : 0.5;
      const Squares own{squares[i].plain * weight * depth / 2, with_balances * squares[i].weighted};
      found.squares.add(own);
      if (batch.contact == Equations::far) found.far_squares += own.in_fit;
      sums.rough += own.local / (depth * depth);
      if (frame.dimension == 2 && batch.scales[i] < policy.corner_scale)
        sums.corner += own.local / batch.scales[i];
      const Vector3 normal =
          Brick::vector_of(std::span(batch.points.normals).subspan(i * frame.dimension, frame.dimension));
      for (int side = 0; side < 2 && batch.parts[side] >= 0 && batch.contact != Equations::far; ++side)
        found.indicators.push_back({batch.parts[side],
                                    Brick::vector_of(batch.points[i]),
                                    (side == 0 ? 1 : -1) * normal,
                                    {share * own.local, share * own.in_fit},
                                    weight,
                                    squares[i].plain});
    }
  }
  return sums;
}

/// Without the sample furthest from the mean, which may lie beside a spike and would then stand for too much
/// of it.
Moments moments_without_outlier(std::span<const double> values, std::vector<double> weights) {
  const double mean = moments_of(values, weights).mean;
  const auto outlier =
      std::ranges::max_element(values, {}, [&](double value) { return std::abs(value - mean); });
  const double rest = 1 - std::exchange(weights[outlier - values.begin()], 0.0);
  for (double& weight : weights) weight /= rest;
  return moments_of(values, weights);
}

double distance(const NestedFits& fits, int unknown, const Samples& samples) {
  const Matrix &fine = fits.fine.values, &coarse = fits.coarse.values;
  std::vector<double> change;
  for (Index i = 0; i < fine.cols(); ++i) change.push_back(fine(unknown, i) - coarse(unknown, i));
  return samples.root_mean_square(change.data());
}

}  // namespace

Assessment assess(const Model& model, Equations& equations, const NestedFits& fits,
                  std::span<const Batch> fresh, std::span<const Gauge> gauges, const Samples& samples,
                  double tolerance) {
  const auto& [fine, coarse, aliased] = fits;
  Assessment found;
  const auto [rough, corner, balances] =
      add_indicators(equations, *fine.solution, fresh, samples.volume, found);
  const int unknowns = model.unknown_count();
  std::vector<Moments> moments;
  double largest = 0;
  for (int k = 0; k < unknowns; ++k) {
    moments.push_back(moments_without_outlier(row_of(fine.values, k), samples.shares));
    largest = std::max(largest, moments[k].deviation() / equations.scale(k));
  }

  ErrorEstimate estimate(model, tolerance);
  std::vector<double> locals, others;
  for (int k = 0; k < unknowns; ++k) {
    const double scale = equations.scale(k), gain = fine.gains[k] / scale,
                 growth = fine.gains[k] / coarse.gains[k], change = distance(fits, k, samples);
    locals.push_back(policy.local_safety * scale *
                     std::sqrt(equations.operator_of(0).shift(k) > 0 ? rough : found.squares.local));
    const double amplified = policy.gain_safety * scale * std::max(0.0, gain - policy.free_gain) *
                             std::sqrt(found.squares.in_fit * std::max(0.0, 1 - 1 / (growth * growth)));
    const double left = fine.residual / coarse.residual,
                 compared = change > 0 ? change * left / std::sqrt(std::max(1 - left * left, 0.01)) : 0;
    others.push_back(std::max(
        {amplified,
         (balances > 0 ? policy.floating_safety : policy.change_safety) * std::max(compared, aliased[k]),
         policy.corner_safety * scale * std::sqrt(corner), scale * std::sqrt(balances),
         policy.local_safety * equations.particular_error()}));
    for (const Gauge& gauge : gauges)
      if (gauge.unknown == k && gauge.point)
        others[k] += std::abs(level_of(*fine.solution, gauge, {}) - level_of(*coarse.solution, gauge, {}));
    const bool grows = growth > (equations.oscillates() ? policy.wave_growth : policy.gain_growth);
    if (!(gain < (grows ? policy.plain_gain : policy.most_gain))) found.is_gain_settled = false;
    if (balances > 0 &&
        aliased[k] > std::max(locals[k], scale * std::sqrt(found.squares.in_fit)) * policy.free_gain &&
        growth > policy.wave_growth)
      found.lacks_points = true;
    estimate.add(k, moments[k], std::pow(std::max(locals[k], others[k]), 2), largest * scale);
  }
  found.errors = estimate.errors();
  for (int k = 0; k < unknowns; ++k) {
    if (model.waives(k)) continue;
    found.local = std::max(found.local, locals[k] / estimate.norm(k));
    found.amplified = std::max(found.amplified, others[k] / estimate.norm(k));
  }
  return found;
}

}  // namespace jetspan::detail::trefftz
