#include "solve/discrete/learned/draw.h"

#include <algorithm>
#include <cmath>

#include "core/sampling.h"

namespace jetspan::detail::learned {
namespace {

/// Where in [-1, 1] a series is least and where it is largest, to the spacing of a grid.
std::pair<double, double> extremes(std::span<const double> series) {
  constexpr int half = 16;
  std::pair<double, double> least{INFINITY, 0}, most{-INFINITY, 0};
  for (int k = -half; k <= half; ++k) {
    const double x = static_cast<double>(k) / half;
    const std::pair here(legendre_sum(series, x), x);
    least = std::min(least, here);
    most = std::max(most, here);
  }
  return {least.second, most.second};
}

/// The centre, and the extremes of each feature.
Points anchors_of(const Forms& forms, std::span<const Feature> features) {
  const int dimension = forms.model.dimension();
  Points anchors{dimension, forms.map.center};
  for (const Feature& feature : features) {
    for (int end = 0; end < (feature.kind == Feature::Kind::sum ? 2 : 1); ++end) {
      for (int axis = 0; axis < dimension; ++axis) {
        const auto [low, high] = extremes(feature.series[axis]);
        const double x = feature.kind == Feature::Kind::product ? peak(feature.series[axis])
                         : end == 0                             ? low
                                                                : high;
        anchors.coordinates.push_back(forms.map.center[axis] + x / forms.map.scale[axis]);
      }
    }
  }
  return anchors;
}

/// Appends point `i` of `from`, moved by up to `share` of the way to the target along its locus.
void append_moved(const Forms& forms, Sample& sample, const Points& from, Index i,
                  std::span<const double> target, double share) {
  Points one{from.dimension};
  append_point(one, from, i);
  for (int tries = 0; tries < 8; ++tries, share *= 0.7) {
    for (int axis = 0; axis < one.dimension; ++axis)
      if (forms.is_movable(*sample.form, from, i, axis))
        one[0][axis] = std::lerp(from[i][axis], target[axis], share);
    if (!forms.holds(*sample.form, one, 0)) continue;
    if (sample.points.normals.empty()) one.normals.clear();
    sample.points.append(one);
    return;
  }
}

bool is_on_shape(const Forms& forms, const Points& points, Index i) {
  const int shaped = forms.model.domain.shape_dimension();
  return !points.normals.empty() &&
         std::any_of(&points.normals[i * points.dimension], &points.normals[i * points.dimension] + shaped,
                     [](double part) { return part != 0; });
}

}  // namespace

double peak(std::span<const double> series) {
  const auto [low, high] = extremes(series);
  return -legendre_sum(series, low) > legendre_sum(series, high) ? low : high;
}

Sample draw(Context& context, const Form& form, Index count, std::span<const Feature> features,
            Purpose purpose) {
  const Model& model = context.model();
  const Box& bounds = model.domain.bounds();
  Random& random = context.random;
  const Points even = form.locus ? sample_locus(model, *form.locus, count, Sampling::random, random)
                                 : sample_interior(model.domain, count, Sampling::random, random);
  Sample sample{&form, even, even.size()};
  const auto weigh = [&points = sample.points](double total) {
    const auto added = static_cast<double>(points.size() - std::ssize(points.weights));
    points.weights.resize(points.size(), total / std::sqrt(std::max(added, 1.0)));
  };
  weigh(1);
  if (purpose == Purpose::measure) return sample;
  const Points anchors = anchors_of(context.forms, features);
  const Points& witnesses = form.witnesses;
  const auto leading = static_cast<Index>(policy.points.leading * static_cast<double>(even.size()));
  std::vector<double> corner(even.dimension);
  for (Index i = 0; i < leading; ++i) {
    const Index choice = i % (anchors.size() + 1);
    for (int axis = 0; axis < even.dimension && choice == anchors.size(); ++axis)
      corner[axis] = (random.below(2) == 0 ? bounds.lo : bounds.hi)[axis];
    append_moved(context.forms, sample, even, i, choice < anchors.size() ? anchors[choice] : corner,
                 random.uniform());
  }
  weigh(policy.points.leading_weight);
  for (Index i = 0; i < leading && !witnesses.empty(); ++i)
    if (const Index choice = random.below(static_cast<int>(witnesses.size()));
        !is_on_shape(context.forms, witnesses, choice))
      append_moved(context.forms, sample, witnesses, choice, even[i],
                   std::pow(policy.points.nearest, std::pow(random.uniform(), 3)));
  for (Index i = 0; i < witnesses.size() && purpose == Purpose::verify && !even.empty(); ++i)
    append_moved(context.forms, sample, witnesses, i, witnesses[i], 0);

  weigh(policy.points.witness_weight);
  return sample;
}

std::vector<Sample> draw_all(Context& context, Index size, std::span<const Feature> features,
                             Purpose purpose) {
  const double each = static_cast<double>(size) / context.model().unknown_count();
  std::vector<Sample> samples;
  for (std::size_t k = 0; k < context.forms.all.size(); ++k) {
    const Form& form = context.forms.all[k];
    const double count = form.share * (policy.points.density * each + policy.points.spare);
    samples.push_back(draw(context, form, std::lround(count), features, purpose));
    if (purpose == Purpose::fit) samples.back().points.append(context.hard_points[k]);
  }
  return samples;
}

Points even_points(const Sample& sample) {
  Points points{sample.points.dimension};
  points.push_back(std::span(sample.points.coordinates).first(sample.even_count * points.dimension));
  return points;
}

void normalise(const InputMap& map, std::span<const Sample> samples, std::span<Feature> features) {
  if (features.empty()) return;
  LearnedUnits units{static_cast<int>(map.center.size())};
  for (Feature& feature : features) {
    const auto scale = [](std::vector<double>& series, double factor) {
      for (double& coefficient : series) coefficient *= std::isnormal(factor) ? factor : 1;
    };
    if (feature.kind == Feature::Kind::product)
      for (std::vector<double>& series : feature.series)
        scale(series, 1 / legendre_sum(series, peak(series)));
    units.features = {feature};
    units.terms = {{{units.dimension, 1}}};
    const double one = 1;
    Interval range{INFINITY, -INFINITY};
    for (const Sample& sample : samples) {
      const Matrix values = evaluate_units(units, map, {&one, 1, 1, 1}, sample.points, value_slots(1));
      for (const double value : values.values())
        range = {std::min(range.lo, value), std::max(range.hi, value)};
    }
    if (feature.kind == Feature::Kind::sum) feature.series[0][0] -= (range.lo + range.hi) / 2;
    const double factor = feature.kind == Feature::Kind::sum
                              ? 2 / range.width()
                              : std::pow(std::max(-range.lo, range.hi), -1.0 / units.dimension);
    for (std::vector<double>& series : feature.series) scale(series, factor);
  }
}

}  // namespace jetspan::detail::learned
