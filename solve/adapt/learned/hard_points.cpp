#include "solve/adapt/learned/hard_points.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "solve/discrete/learned/fit.h"

namespace jetspan::detail::learned {
namespace {

/// For each sample, its share of the `count` rows with the largest residuals.
std::vector<Points> worst_points(const Collocation& check, std::span<const double> residuals, Index count) {
  std::vector<std::tuple<double, std::size_t, Index>> rows;
  std::vector<Points> worst;
  for (std::size_t k = 0; k < check.samples().size(); ++k) {
    const Points& points = check.samples()[k].points;
    const std::span<const double> own = check.part(residuals, k);
    for (Index i = 0; i < std::ssize(own); ++i) rows.emplace_back(-std::abs(own[i]), k, i % points.size());
    worst.push_back({points.dimension});
  }
  count = std::min(count, std::ssize(rows));
  std::partial_sort(rows.begin(), rows.begin() + count, rows.end());
  for (const auto& [size, k, i] : std::span(rows).first(count))
    append_point(worst[k], check.samples()[k].points, i);
  return worst;
}

/// The newest come first.
void remember(Points& kept, Points newest, Index most) {
  for (Index i = 0; i < kept.size() && newest.size() < most; ++i) append_point(newest, kept, i);
  kept = std::move(newest);
}

}  // namespace

void refit_at_hard_points(Context& context, std::vector<Sample> samples, Approximation& approximation) {
  const Index size = approximation.size() + policy.points.spare / 2;
  const auto count = static_cast<Index>(policy.points.hard * static_cast<double>(size));
  double seen = norm(Collocation(context, samples, approximation).residuals(approximation));
  for (int refit = 0; refit < policy.points.refits; ++refit) {
    const Collocation check(
        context,
        draw_all(context, policy.points.checking * size, approximation.units.features, Purpose::check),
        approximation);
    const std::vector<double> residuals = check.residuals(approximation);
    const double unseen = norm(residuals);
    if (!std::isfinite(unseen) || unseen <= std::max(policy.points.overfit * seen, policy.verdict.rounding))
      return;
    std::vector<Points> worst = worst_points(check, residuals, count);
    for (std::size_t k = 0; k < samples.size(); ++k) {
      samples[k].points.append(worst[k]);
      remember(context.hard_points[k], std::move(worst[k]), size);
    }
    Collocation training(context, samples, approximation);
    seen = fit(training, approximation, 1).residual;
  }
}

}  // namespace jetspan::detail::learned
