#include "solve/verify/misfit_pattern.h"

namespace jetspan::detail {
namespace {

/// So many readings of each table are compared with their neighbours.
constexpr Index most_samples = 400;
/// The correlation must reach the first number, and the second in units of what chance gives.
constexpr double least_correlation = 0.6, least_significance = 4;

Index nearest_other(const Points& points, Index own, const Box& bounds) {
  std::pair<double, Index> best{INFINITY, own};
  for (Index i = 0; i < points.size(); ++i) {
    double square = 0;
    for (int axis = 0; axis < points.dimension; ++axis) {
      const double share = (points[i][axis] - points[own][axis]) / bounds.width(axis);
      square += share * share;
    }
    if (i != own) best = std::min(best, {square, i});
  }
  return best.second;
}

}  // namespace

bool have_pattern(const Model& model, std::span<const double> misfits) {
  double products = 0, squares = 0, count = 0;
  for (const Observations& table : model.observations) {
    const Index size = table.points.size();
    for (Index i = 0; i < size && size > 1; i += 1 + size / most_samples) {
      const double own = misfits[i], other = misfits[nearest_other(table.points, i, model.domain.bounds())];
      products += own * other;
      squares += (own * own + other * other) / 2;
      ++count;
    }
    misfits = misfits.subspan(size);
  }
  return products > squares * std::max(least_correlation, least_significance / std::sqrt(count));
}

}  // namespace jetspan::detail
