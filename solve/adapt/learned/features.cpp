#include "solve/adapt/learned/features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "linalg/ridge_qr.h"
#include "linalg/rows.h"
#include "solve/adapt/learned/terms.h"
#include "solve/discrete/learned/fit.h"

namespace jetspan::detail::learned {
namespace {

/// A kind of feature, and how it is read off a function's lines.
struct Family {
  Feature::Kind kind;
  int degree;
  double
      reach;  ///< The share of each line that is read. The gradient of a ridge function gives its direction.
  bool from_peak;  ///< There a product's lines are furthest from zero, but a ridge function's gradient
                   ///< vanishes.
};
constexpr std::array families{Family{Feature::Kind::sum, 1, 0.05, false},
                              Family{Feature::Kind::sum, 2, 1, false},
                              Family{Feature::Kind::product, policy.features.factor_degree, 1, true}};

/// A function on a sample's locus.
struct Clue {
  const Sample* sample = nullptr;
  std::function<std::vector<double>(const Points&)> values;
};

/// The residuals of `subject`: for the equations and for the conditions, the one that `approximation` meets
/// least.
void add_residual_clues(const Collocation& collocation, std::span<const double> residuals,
                        const Approximation& subject, std::vector<Clue>& clues) {
  const Forms& forms = collocation.context().forms;
  for (const bool of_conditions : {false, true}) {
    double largest = 0;
    Clue worst;
    for (std::size_t k = 0; k < collocation.samples().size(); ++k) {
      const Sample& sample = collocation.samples()[k];
      if (sample.form->locus.has_value() != of_conditions || sample.form->periodic_axis) continue;
      const Tape& tape = sample.form->tape;
      for (Index output = 0, count = sample.points.size(); output < tape.output_count(); ++output) {
        const double size = norm(collocation.part(residuals, k).subspan(output * count, count));
        if (!(size > largest)) continue;
        largest = size;
        worst = {&sample, [&forms, &tape, &subject, output](const Points& points) {
                   return copy_of_row(
                       tape.run(points, subject.evaluate(forms, points, tape.slots()), {}).values, output);
                 }};
      }
    }
    if (worst.sample != nullptr) clues.push_back(std::move(worst));
  }
}

/// Chebyshev points on the line through a sample's point along an axis, as far as they are on its locus.
Points line_through(const Forms& forms, const Sample& sample, Index pivot, int axis, const Family& family) {
  Points line{sample.points.dimension}, one = line;
  if (!forms.is_movable(*sample.form, sample.points, pivot, axis)) return line;
  append_point(one, sample.points, pivot);
  const double at = one[0][axis];
  for (const Interval chord : forms.model.domain.chords(one[0], axis)) {
    for (int k = 0, count = 2 * family.degree + 3; k < count && chord.lo <= at && at <= chord.hi; ++k) {
      const double share = (1 - std::cos(std::numbers::pi * (k + 0.5) / count)) / 2;
      one[0][axis] = std::lerp(at, std::lerp(chord.lo, chord.hi, share), family.reach);
      if (forms.holds(*sample.form, one, 0)) line.append(one);
    }
  }
  return line;
}

std::vector<double> legendre_fit(const InputMap& map, const Points& line, int axis,
                                 std::span<const double> values, int degree) {
  Matrix rows(line.size(), degree + 2);
  for (int n = 0; n <= degree; ++n) {
    std::vector<double> unit(n + 1);
    unit[n] = 1;
    for (Index i = 0; i < line.size(); ++i)
      rows(i, n) = legendre_sum(unit, (line[i][axis] - map.center[axis]) * map.scale[axis]);
  }
  for (Index i = 0; i < line.size(); ++i) rows(i, degree + 1) = values[i];
  RidgeQr qr(degree + 1);
  qr.add_rows(rows);
  return qr.solve(1e-5 * qr.norm());  // A short line says nothing of the rest of the axis.
}

std::optional<Feature> read_feature(Context& context, const Clue& clue, const Family& family) {
  const Sample& sample = *clue.sample;
  if (sample.even_count == 0) return std::nullopt;
  Index pivot = context.random.below(static_cast<int>(sample.even_count));
  if (family.from_peak) {
    const std::vector<double> values = clue.values(sample.points);
    pivot =
        std::ranges::max_element(values, {}, [](double value) { return std::abs(value); }) - values.begin();
  }
  std::vector<Points> lines;
  Points all{sample.points.dimension};
  for (int axis = 0; axis < all.dimension; ++axis) {
    lines.push_back(line_through(context.forms, sample, pivot, axis, family));
    all.append(lines.back());
  }
  const std::vector<double> values = clue.values(all);
  const auto [least, most] = std::ranges::minmax_element(values);
  if (values.empty() || !std::isfinite(norm(values)) || *least == *most) return std::nullopt;

  Feature feature{family.kind};
  std::span<const double> rest = values;
  for (int axis = 0; axis < all.dimension; ++axis) {
    const Points& line = lines[axis];
    std::vector<double> series(family.degree + 1);
    if (line.size() > family.degree)
      series = legendre_fit(context.forms.map, line, axis, rest, family.degree);
    if (family.kind == Feature::Kind::sum)
      series[0] = 0;
    else if (norm(series) == 0)
      series[0] = 1;
    feature.series.push_back(std::move(series));
    rest = rest.subspan(line.size());
  }
  return feature;
}

/// Time, and the axes of space if they are fewer than the parameters.
std::vector<int> companion_axes(const Model& model) {
  std::vector<int> axes;
  for (int axis = 0; axis < model.dimension(); ++axis)
    if (std::ranges::any_of(model.orders,
                            [axis](const std::vector<int>& orders) { return orders[axis] > 0; }))
      axes.push_back(axis);
  if (2 * std::ssize(axes) >= model.dimension())
    std::erase_if(axes, [&](int axis) { return axis != model.time_axis; });
  return axes;
}

Approximation with_feature(const Model& model, Approximation approximation, Feature feature) {
  const int variable = approximation.units.dimension + static_cast<int>(approximation.units.features.size());
  const bool is_sum = feature.kind == Feature::Kind::sum;
  approximation.units.features.push_back(std::move(feature));
  for (int owner = 0; owner < model.unknown_count(); ++owner) {
    for (int n = 1; n <= (is_sum ? policy.features.profile_degree : 1); ++n)
      approximation.add(owner, {{variable, n}});
    for (int m = 1; m <= policy.features.history_degree && model.time_axis && !is_sum; ++m)
      approximation.add(owner, {{*model.time_axis, m}, {variable, 1}});
    for (const int axis : companion_axes(model))
      for (int n = 1; n <= policy.features.mixed_profile_degree && is_sum; ++n)
        for (int m = 1; m <= policy.features.companion_degree; ++m)
          approximation.add(owner, {{axis, m}, {variable, n}});
  }
  return approximation;
}

/// The start that fits best before any training.
std::optional<Approximation> best_start(const Collocation& collocation, const Approximation& approximation,
                                        std::span<const Clue> clues, const Family& family) {
  Context& context = collocation.context();
  std::optional<Approximation> best;
  double least = INFINITY;
  for (const Clue& clue : clues) {
    std::optional<Feature> feature = read_feature(context, clue, family);
    if (!feature) continue;
    normalise(context.forms.map, collocation.samples(), {&*feature, 1});
    Approximation trial = with_feature(context.model(), approximation, std::move(*feature));
    const Matrix triangle = factorise(collocation, trial, policy.fit.ridge * context.residual);
    if (const double residual = std::abs(triangle.values().back()); residual < least) {
      least = residual;
      best = std::move(trial);
    }
  }
  return best;
}

}  // namespace

std::optional<Approximation> with_new_feature(Context& context, Approximation approximation, double order) {
  const std::vector<Feature>& features = approximation.units.features;
  if (std::ssize(features) == LearnedUnits::max_features) return std::nullopt;
  const Index size =
      approximation.size() + Index{approximation.units.dimension} * (policy.features.factor_degree + 1);
  Collocation training(context, draw_all(context, size, features, Purpose::fit), approximation);
  const Collocation check(context, draw_all(context, 2 * size, features, Purpose::check), approximation);
  fit(training, approximation, 0);  // What the new points alone bring is no merit of a feature.
  const std::vector<double> residuals = check.residuals(approximation);

  const Approximation zero{{approximation.units.dimension}};
  std::vector<Clue> clues{{check.samples().data(), [&](const Points& points) {
                             return copy_of_row(approximation.values(context.forms, points),
                                                approximation.owners[0]);
                           }}};
  add_residual_clues(check, residuals, approximation, clues);
  add_residual_clues(check, residuals, zero, clues);

  std::optional<Approximation> best;
  double best_order = order;
  for (const Family& family : families) {
    training.linearise(approximation);
    std::optional<Approximation> trial = best_start(training, approximation, clues, family);
    if (!trial) continue;
    const Fit found = fit(training, *trial, policy.features.steps);
    const double left = norm(check.residuals(*trial)) / norm(residuals);
    const double its_order = -std::log(left) / std::log(static_cast<double>(trial->size()) /
                                                        static_cast<double>(approximation.size()));
    if (!(left < policy.features.gain && its_order > best_order)) continue;
    best_order = its_order;
    prune(context, found.triangle, training.rows(), *trial);
    best = std::move(trial);
  }
  return best;
}

}  // namespace jetspan::detail::learned
