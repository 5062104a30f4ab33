#include "solve/discrete/trefftz/wave_source.h"

#include "autodiff/tape.h"
#include "linalg/norm.h"
#include "linalg/product.h"
#include "linalg/reflectors.h"
#include "nn/harmonics.h"
#include "solve/discrete/trefftz/samples.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

/// Formulas x points.
Matrix values_of(const Graph& graph, std::span<const NodeId> formulas, const Points& points) {
  return Tape(graph, formulas, Tape::Derivatives::none).run(points, Matrix(0, points.size()), {}).values;
}

/// The symbol's variables are the derivatives along the frame's axes.
NodeId applied(Graph& graph, const Polynomial& symbol, NodeId formula, const Frame& frame,
               double factor = 1) {
  NodeId sum = graph.constant(0);
  for (const auto& term : symbol.terms) {
    NodeId own = formula;
    for (const int axis : all_axes)
      for (int k = 0; k < term.key[axis]; ++k) own = graph.derivative(own, axis);
    const double coefficient = factor * term.value * std::pow(frame.unit, degree(term.key));
    sum = graph.make(Op::add, sum, graph.make(Op::multiply, graph.constant(coefficient), own));
  }
  return sum;
}

/// Their mu, in the frame.
double eigenvalue_of(Graph& graph, std::span<const NodeId> sources, const Frame& frame,
                     const Points& points) {
  std::vector<NodeId> laplacians;
  for (const NodeId source : sources)
    laplacians.push_back(applied(graph, squared_norm(frame.dimension), source, frame));
  const Matrix values = values_of(graph, sources, points);
  Matrix rest = values_of(graph, laplacians, points);
  const double size = norm(values.values()),
               mu = dot(rest.row(0), values.row(0), std::ssize(values.values())) / size / size;
  add_multiple(-mu, values, rest);
  if (!(norm(rest.values()) < policy.wave_miss * std::abs(mu) * size))
    throw Declined{"a source is neither a polynomial nor made of waves of one length"};
  return mu;
}

/// Gives the expansion its terms up to an order, from the first half of the points. Returns the root mean
/// square of what they miss on the second half.
double fit_to(const Matrix& values, const Points& points, int order, Expansion& expansion) {
  const Index count = first_harmonic(points.dimension, order + 1), half = points.size() / 2;
  Matrix offsets(points.dimension, points.size()), rows(points.size(), count + values.rows());
  expansion.offsets(points, 0, offsets);
  MultipoleTable table;
  table.fill(expansion.family, {order}, offsets);
  std::vector<double> scales;
  for (int j = 0; j < rows.cols(); ++j) {
    const double* column = j < count ? table[{j}] : values.row(j - count);
    scales.push_back(j < count ? 1 / norm({column, column + half}) : 1);
    for (Index i = 0; i < points.size(); ++i) rows(i, j) = scales[j] * column[i];
  }
  Matrix triangle(count, rows.cols());
  for (Index j = 0; j < count; ++j) triangle(j, j) = policy.ridge;
  const Reflectors factors(triangle, rows.view().block(0, 0, half, rows.cols()));

  double missed = 0;
  expansion.unknowns.assign(values.rows(), {});
  for (Index k = 0; k < values.rows(); ++k) {
    std::vector<double> weights(count);
    for (Index j = 0; j < count; ++j) weights[j] = triangle(j, count + k);
    back_substitute(triangle.view().block(0, 0, count, count), weights.data());
    for (int j = 0; j < count; ++j) expansion.unknowns[k].terms.push_back({{j}, scales[j] * weights[j], 0});
    for (Index i = half; i < points.size(); ++i)
      missed = std::hypot(missed, dot(rows.row(i), weights.data(), count) - values(k, i));
  }
  return missed / std::sqrt(static_cast<double>(half));
}

}  // namespace

WaveResponse response_to_waves(Graph& graph, const Operator& system, const Skeleton& skeleton, int part) {
  const Frame& frame = skeleton.frame();
  const std::vector<NodeId>& sources = system.other_sources();
  const double mu = eigenvalue_of(graph, sources, frame, points_in(skeleton, part, policy.samples[0]));
  for (const Operator::Root& root : system.roots())
    if (std::abs(root.lambda - mu) < policy.same_root * std::abs(mu))
      throw Declined{"a source has the wavelength of its own material"};
  std::vector<NodeId> response(system.size(), graph.constant(0));
  for (int k = 0; k < system.size(); ++k)
    for (int i = 0; i < system.size(); ++i)
      response[k] = graph.make(Op::add, response[k],
                               applied(graph, system.adjugate(k, i), sources[i], frame,
                                       -system.scale(k) * system.factor(i) / system.determinant_at(mu)));

  const Brick bounds = skeleton.bounds_of(part);
  const double radius = bounds.width(bounds.widest_axis()) / 2;
  Expansion expansion{MultipoleFamily{frame.dimension, mu, true}.in_units_of(radius / frame.unit),
                      bounds.center(), radius};
  const double phase = std::sqrt(std::abs(expansion.family.lambda));
  for (auto order = static_cast<int>(phase + 10 * std::cbrt(phase) + 4);
       order <= policy.most_wave_order[frame.dimension - 2]; order += 1 + order / 5) {
    const Points points =
        points_in(skeleton, part, policy.wave_points * first_harmonic(frame.dimension, order + 1));
    const Matrix values = values_of(graph, response, points);
    const double miss = fit_to(values, points, order, expansion);
    if (miss * std::sqrt(static_cast<double>(points.size())) <= policy.wave_miss * norm(values.values()))
      return {std::move(expansion), miss};
  }
  throw Declined{"the waves of a source are too short for the size of its body"};
}

}  // namespace jetspan::detail::trefftz
