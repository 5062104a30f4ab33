#include "solve/solution/mode_size.h"

#include <fmt/format.h>

#include <complex>

#include "autodiff/tape.h"
#include "jetspan/errors.h"
#include "linalg/product.h"
#include "solve/solution/describe.h"
#include "solve/solution/integral.h"

namespace jetspan::detail {
namespace {

Field multiplied(const Model& model, const Field& field, std::complex<double> factor) {
  std::vector<Patch> patches = field.patches();
  for (Patch& patch : patches)
    for (int k = 0; k < model.unknown_count(); k += model.complex ? 2 : 1)
      for (Index j = 0; j < patch.weights.cols(); ++j) {
        const std::complex<double> weight =
            factor * std::complex(patch.weights(k, j), model.complex ? patch.weights(k + 1, j) : 0);
        patch.weights(k, j) = weight.real();
        if (model.complex) patch.weights(k + 1, j) = weight.imag();
      }
  return Field(std::move(patches));
}

/// The multiple of the mode at which the first integral condition holds; its means go into the parameters.
double factor_for(const Model& model, const Condition& condition, const Points& points, Mode& mode) {
  std::vector<int> means;
  std::vector<NodeId> integrands;
  for (int p = 0; p < std::ssize(model.parameters); ++p) {
    if (model.parameters[p].kind != Parameter::Kind::mean) continue;
    means.push_back(p);
    integrands.push_back(model.parameters[p].integrand);
  }
  const Tape tape(model.graph, integrands);
  const Matrix jets = mode.field.evaluate(points, tape.slots());
  double volume = 0;
  for (const double weight : points.weights) volume += weight;
  const auto miss = [&](double factor) {
    Matrix scaled = jets;
    for (double& entry : scaled.values()) entry *= factor;
    const Matrix values = tape.run(points, scaled, mode.parameters).values;
    for (Index j = 0; j < values.rows(); ++j)
      mode.parameters[means[j]] = dot(values.row(j), points.weights.data(), values.cols()) / volume;
    return model.graph.evaluate(condition.residual, {.parameters = mode.parameters});
  };
  const double at_zero = miss(0);
  for (const double sign : {1.0, -1.0})
    for (double hi = 0x1p-100; hi < 0x1p100 && at_zero != 0; hi *= 16) {
      if (!(miss(sign * hi) * at_zero <= 0)) continue;
      double lo = hi / 16;
      for (int step = 0; step < 58; ++step)
        (miss(sign * 0.5 * (lo + hi)) * at_zero > 0 ? lo : hi) = 0.5 * (lo + hi);
      return sign * hi;
    }
  throw InputError(fmt::format(
      "{} holds for no multiple of an eigenfunction; set the size with, for example, integral({}^2) = 1",
      quoted(condition.source), model.unknowns[0]));
}

}  // namespace

void set_mode_size(const Model& model, Mode& mode) {
  const Points points = integration_rule(model.domain, mode.field);
  const Matrix values = mode.field.evaluate(points, value_slots(model.unknown_count()));
  std::vector<double> weights = points.weights;
  for (Index i = 0; i < points.size() && model.density != no_node; ++i)
    weights[i] *= model.graph.evaluate(model.density, {.coordinates = points[i]});
  double squares = 0;
  std::complex<double> peak = 0;
  for (int k = 0; k < model.unknown_count() - model.auxiliary_count; k += model.complex ? 2 : 1)
    for (Index i = 0; i < points.size(); ++i) {
      const std::complex<double> value(values(k, i), model.complex ? values(k + 1, i) : 0);
      squares += weights[i] * std::norm(value);
      if (std::abs(value) > std::abs(peak)) peak = value;
    }
  mode.field = multiplied(model, mode.field, std::abs(peak) / peak / std::sqrt(squares));
  for (const Condition& condition : model.conditions) {
    if (condition.locus.kind != Locus::Kind::once) continue;
    mode.field = multiplied(model, mode.field, factor_for(model, condition, points, mode));
    break;
  }
}

}  // namespace jetspan::detail
