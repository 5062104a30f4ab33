#include "solve/verify/learned/stability.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/columns.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "nn/learned_jets.h"
#include "solve/adapt/learned/terms.h"
#include "solve/discrete/learned/fit.h"
#include "solve/verify/learned/separation.h"

namespace jetspan::detail::learned {
namespace {

/// Terms x points, relative to the unknowns' scales.
Matrix values_of_terms(const Context& context, const Approximation& space, const Points& points) {
  LearnedJets jets(space.units, context.forms.map, value_slots(1));
  Matrix values(space.term_count(), points.size());
  const Pack one = broadcast(1);
  for (Index first = 0; first < points.size(); first += pack_size) {
    jets.move_to(points, first);
    jets.set_operator({&one, 1});
    for (Index j = 0; j < space.term_count(); ++j)
      store_some(&values(j, first), jets.apply(j) / context.scales[space.owners[j]],
                 std::min(pack_size, points.size() - first));
  }
  return values;
}

/// By inverse iteration on  R'R w = V'V w / gain^2.  It leaves that function's weights in `space`.
double largest_gain(const Collocation& collocation, Approximation& space) {
  constexpr int iterations = 6;

  Context& context = collocation.context();
  const Index count = space.term_count();
  const Matrix values = values_of_terms(context, space, even_points(collocation.samples()[0]));
  // Terms that are dependent to rounding have no value either, and must not pass for a free function.
  double largest = 0;
  for (Index j = 0; j < count; ++j)
    largest = std::max(largest, norm(values.values().subspan(j * values.cols(), values.cols())) *
                                    context.scales[space.owners[j]]);
  const Matrix triangle =
      factorise(collocation, space, 1e-14 * largest / std::sqrt(static_cast<double>(values.cols())));
  const ConstMatrixView upper = triangle.view().block(0, 0, count, count);
  std::vector<double>& w = space.weights;
  for (double& weight : w) weight = context.random.uniform(-1, 1);
  double gain = 0;
  for (int iteration = 1;; ++iteration) {
    const double size = norm(w);
    for (double& weight : w) weight /= size;
    substitute_back(upper, w.data(), 1);
    Matrix function(context.model().unknown_count(), values.cols());
    for (Index j = 0; j < count; ++j)
      add_multiple(w[j], values.row(j), values.cols(), function.row(space.owners[j]));
    gain = norm(function.values()) / std::sqrt(static_cast<double>(values.cols()));
    if (iteration == iterations) return std::isnan(gain) ? 0 : gain;
    for (Index j = 0; j < count; ++j) w[j] = dot(values.row(j), function.row(space.owners[j]), values.cols());
    substitute_forward(upper, w.data(), 1);
  }
}

/// Of one function, at even points.
double gain_of(Context& context, const Approximation& about, const Approximation& function) {
  const Collocation collocation(context, draw_all(context, policy.points.survey, {}, Purpose::measure),
                                about);
  const Matrix rows = collocation.assemble(function, false);
  std::vector<double> residuals(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i)
    residuals[i] = dot(rows.row(i), function.weights.data(), function.term_count());
  Matrix values = function.values(context.forms, collocation.samples()[0].points);
  for (Index k = 0; k < values.rows(); ++k)
    for (Index i = 0; i < values.cols(); ++i) values(k, i) /= context.scales[k];
  const double gain = norm(values.values()) / std::sqrt(static_cast<double>(values.cols())) / norm(residuals);
  return std::isnan(gain) ? 0 : gain;
}

double confirmed_gain(Context& context, const Approximation& about, Approximation space,
                      std::vector<Sample> samples) {
  normalise(context.forms.map, samples, space.units.features);
  const double gain = largest_gain(Collocation(context, std::move(samples), about), space);
  return gain <= policy.verdict.unconfirmed_gain
             ? gain
             : std::max(policy.verdict.unconfirmed_gain, gain_of(context, about, space));
}

double gain_at_new_points(Context& context, const Approximation& about, const Approximation& space) {
  const Index size = std::max<Index>(space.term_count(), policy.points.survey);
  return confirmed_gain(context, about, space, draw_all(context, size, space.units.features, Purpose::fit));
}

/// In many dimensions a product is so peaked that a few of any even points outweigh the rest. These differ
/// only in time, and in the side that they are on.
std::vector<Sample> samples_at_peak(Context& context, const Feature& product) {
  const Forms& forms = context.forms;
  std::vector<Sample> samples = draw_all(context, policy.points.survey, {}, Purpose::measure);
  for (int axis = 0; axis < forms.model.dimension(); ++axis) {
    const double place = forms.map.center[axis] + peak(product.series[axis]) / forms.map.scale[axis];
    for (Sample& sample : samples)
      for (Index i = 0; i < sample.points.size() && product.series[axis].size() > 1; ++i)
        if (forms.is_movable(*sample.form, sample.points, i, axis))
          if (const double old = std::exchange(sample.points[i][axis], place);
              !forms.holds(*sample.form, sample.points, i))
            sample.points[i][axis] = old;
  }
  return samples;
}

/// The nearest mode of a box, times any function of time.
Approximation separated_space(Context& context, const Approximation& about, int unknown) {
  const Model& model = context.model();
  Approximation space{{model.dimension(), {nearest_mode(context, about, unknown)}}};
  for (int owner = 0; owner < model.unknown_count(); ++owner) {
    space.add(owner, {{model.dimension(), 1}});
    if (const std::optional<int> axis = model.time_axis)
      for (int n = 1; n <= policy.modes.radial_degree; ++n)
        space.add(owner, {{*axis, n}, {model.dimension(), 1}});
  }
  return space;
}

/// On a ball, a mode is a radial function times a harmonic polynomial, and one of each degree stands for all.
Approximation radial_space(const Model& model) {
  constexpr int most_harmonic = 4;
  const int dimension = model.dimension(), shaped = model.domain.shape_dimension();
  Approximation space{{dimension, {{Feature::Kind::sum}}}};
  for (int axis = 0; axis < dimension; ++axis)
    space.units.features[0].series.push_back({0, 0, axis < shaped ? 1.0 : 0.0});
  for (int owner = 0; owner < model.unknown_count(); ++owner) {
    Term harmonic;
    for (int axis = 0; axis <= std::min(most_harmonic, shaped); ++axis) {
      for (int n = 0; n <= policy.modes.radial_degree; ++n) {
        space.add(owner, harmonic);
        if (n > 0) space.units.terms.back().push_back({dimension, n});
      }
      harmonic.push_back({axis, 1});
    }
  }
  return space;
}

}  // namespace

double gain_of_terms(Context& context, const Approximation& approximation) {
  Approximation space = approximation;
  add_univariate_terms(space, context.model().unknown_count(), 2);
  return gain_at_new_points(context, approximation, space);
}

double gain_of_modes(Context& context, const Approximation& approximation) {
  const Model& model = context.model();
  if (model.domain.shape()) return gain_at_new_points(context, approximation, radial_space(model));
  double gain = 0;
  for (int unknown = 0; unknown < model.unknown_count(); ++unknown) {
    const Approximation space = separated_space(context, approximation, unknown);
    gain = std::max(gain, confirmed_gain(context, approximation, space,
                                         samples_at_peak(context, space.units.features[0])));
  }
  return gain;
}

}  // namespace jetspan::detail::learned
