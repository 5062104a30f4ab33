#include "solve/verify/learned/stability.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/sampling.h"
#include "linalg/columns.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "nn/learned_jets.h"
#include "solve/adapt/learned/terms.h"
#include "solve/discrete/learned/fit.h"
#include "solve/forms/symbol.h"
#include "solve/solution/moments.h"
#include "solve/verify/boundary_count.h"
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

/// Moves the points to one value of a coordinate, as far as they stay on their loci.
void move_to(const Forms& forms, int axis, double place, std::vector<Sample>& samples) {
  for (Sample& sample : samples)
    for (Index i = 0; i < sample.points.size(); ++i)
      if (forms.is_movable(*sample.form, sample.points, i, axis))
        if (const double old = std::exchange(sample.points[i][axis], place);
            !forms.holds(*sample.form, sample.points, i))
          sample.points[i][axis] = old;
}

/// Even points, but for some fixed coordinates.
std::vector<Sample> samples_at(Context& context, std::span<const Locus::Fixed> fixed) {
  std::vector<Sample> samples = draw_all(context, policy.points.survey, {}, Purpose::measure);
  for (const auto [axis, value] : fixed) move_to(context.forms, axis, value, samples);
  return samples;
}

/// Of one function, at new such points.
double gain_of(Context& context, const Approximation& about, const Approximation& function,
               std::span<const Locus::Fixed> fixed) {
  const Collocation collocation(context, samples_at(context, fixed), about);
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
                      std::vector<Sample> samples, std::span<const Locus::Fixed> fixed = {}) {
  normalise(context.forms.map, samples, space.units.features);
  const double gain = largest_gain(Collocation(context, std::move(samples), about), space);
  return gain <= policy.verdict.unconfirmed_gain
             ? gain
             : std::max(policy.verdict.unconfirmed_gain, gain_of(context, about, space, fixed));
}

double gain_at_new_points(Context& context, const Approximation& about, const Approximation& space) {
  const Index size = std::max<Index>(space.term_count(), policy.points.survey);
  return confirmed_gain(context, about, space, draw_all(context, size, space.units.features, Purpose::fit));
}

/// In many dimensions a product is so peaked that a few of any even points outweigh the rest. These differ
/// only in time, and in the side that they are on.
std::vector<Sample> samples_at_peak(Context& context, const Feature& product) {
  const InputMap& map = context.forms.map;
  std::vector<Locus::Fixed> fixed;
  for (int axis = 0; axis < std::ssize(product.series); ++axis)
    if (product.series[axis].size() > 1)
      fixed.push_back({axis, map.center[axis] + peak(product.series[axis]) / map.scale[axis]});
  return samples_at(context, fixed);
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
    // The mode that grows fastest is the smoothest.
    for (int n = 0; n <= policy.modes.radial_degree / 2 && model.time_axis; ++n)
      for (int k = 1; k <= policy.modes.radial_degree; ++k) {
        space.add(owner, {{model.time_axis.value_or(0), k}});
        if (n > 0) space.units.terms.back().push_back({dimension, n});
      }
  }
  return space;
}

/// Each value of the parameters has a problem of its own, whose modes a function of all of them would blur.
/// This is the gain at the worst corner that a search finds, one parameter after another.
double gain_over_parameters(Context& context, const Approximation& about, Approximation space) {
  const Model& model = context.model();
  const Box& bounds = model.domain.bounds();
  const std::vector<int> parameters = parameter_axes(model);
  if (parameters.empty()) return 0;
  std::vector<Locus::Fixed> corner;
  for (const int axis : parameters) corner.push_back({axis, bounds.center(axis)});
  std::vector<Sample> samples = samples_at(context, corner);
  normalise(context.forms.map, samples, space.units.features);
  for (Locus::Fixed& fixed : corner) {
    const auto gain_at = [&](double value) {
      move_to(context.forms, fixed.axis, fixed.value = value, samples);
      return largest_gain(Collocation(context, samples, about), space);
    };
    if (const double low = gain_at(bounds.lo[fixed.axis]); low > gain_at(bounds.hi[fixed.axis]))
      move_to(context.forms, fixed.axis, fixed.value = bounds.lo[fixed.axis], samples);
  }
  return confirmed_gain(context, about, space, std::move(samples), corner);
}

/// With only one coordinate that is no parameter: the polynomials along it, of every unknown.
std::optional<Approximation> ordinary_space(const Model& model) {
  const std::vector<int> parameters = parameter_axes(model);
  if (std::ssize(parameters) != model.dimension() - 1) return std::nullopt;
  int axis = 0;
  while (std::ranges::count(parameters, axis) > 0) ++axis;
  Approximation space{{model.dimension()}};
  for (int owner = 0; owner < model.unknown_count(); ++owner)
    for (int n = 0; n <= policy.modes.growth_degree; ++n) space.add(owner, n > 0 ? Term{{axis, n}} : Term());
  return space;
}

/// The factor by which a long wave would grow over the span, if it were always where it grows fastest.
double fastest_growth(Context& context, const Approximation& about, int time_axis) {
  const Model& model = context.model();
  const Box& bounds = model.domain.bounds();
  const Tape& tape = context.forms.all[0].tape;
  const Points points = sample_interior(model.domain, policy.points.survey, Sampling::random, context.random);
  const Matrix partials = tape.run(points, about.evaluate(context.forms, points, tape.slots()), {}).partials;
  const Symbol symbol(tape, partials);
  const int windows = policy.modes.growth_windows;
  const double span = bounds.width(time_axis);
  std::vector<double> rates(windows);
  for (Index i = 0; i < points.size(); ++i) {
    const auto window = static_cast<int>(windows * (points[i][time_axis] - bounds.lo[time_axis]) / span);
    double& rate = rates[std::min(window, windows - 1)];
    rate = std::fmax(rate, growth_rate(symbol.frozen(i), time_axis == 0 ? 1 : 0, 0, time_axis,
                                       time_direction(model, time_axis) * span));
  }
  return std::exp(span * mean_size(rates));
}

double gain_of_near_modes(Context& context, const Approximation& approximation) {
  const Model& model = context.model();
  const std::optional<Approximation> ordinary = ordinary_space(model);
  if (model.domain.shape())
    return std::max(gain_at_new_points(context, approximation, radial_space(model)),
                    gain_over_parameters(context, approximation, ordinary ? *ordinary : radial_space(model)));
  double gain = ordinary ? gain_over_parameters(context, approximation, *ordinary) : 0;
  for (int unknown = 0; unknown < model.unknown_count(); ++unknown) {
    const Approximation space = separated_space(context, approximation, unknown);
    gain = std::max(
        {gain,
         confirmed_gain(context, approximation, space, samples_at_peak(context, space.units.features[0])),
         ordinary ? 0 : gain_over_parameters(context, approximation, space)});
  }
  return gain;
}

}  // namespace

double gain_of_terms(Context& context, const Approximation& approximation) {
  Approximation space = approximation;
  add_univariate_terms(space, context.model().unknown_count(), 2);
  return gain_at_new_points(context, approximation, space);
}

double gain_of_modes(Context& context, const Approximation& approximation) {
  const double gain = gain_of_near_modes(context, approximation);
  const std::optional<int> axis = context.model().time_axis;
  // A function that is only near to a growing mode shows that it grows, but not how far.
  return axis && gain > policy.modes.growing_gain
             ? std::max(gain, fastest_growth(context, approximation, *axis))
             : gain;
}

}  // namespace jetspan::detail::learned
