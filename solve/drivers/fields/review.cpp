#include "solve/drivers/fields/review.h"

#include <fmt/format.h>

#include <numeric>

#include "linalg/norm.h"
#include "linalg/row_space.h"
#include "solve/forms/policy.h"
#include "solve/solution/describe.h"
#include "solve/verify/misfit_pattern.h"

namespace jetspan::detail {
namespace {

/// A change that has less than this share of another's effect has none, within the errors of the derivatives.
constexpr double free_share = 1e-3;
/// A pattern in the misfits above this share of the readings' variation is a failure.
constexpr double plain_misfit = 0.1;

bool has_sigmas(const Model& model) { return !model.observations[0].sigmas.empty(); }

/// How much of each parameter the rows determine, from 0 to 1.
std::vector<double> determined(const FitReview& fit) {
  const Matrix spread = fit.rows.fit(fit.smoothing).spread();
  const std::vector<double> priors = fit.smoothing.priors(fit.rows.model, fit.rows.units);
  std::vector<double> shares(priors.size(), 1.0);
  for (Index i = 0; i < spread.rows(); ++i)
    for (Index j = 0; j < spread.cols(); ++j) shares[j] -= std::pow(spread(i, j) / priors[j], 2);
  return shares;
}

/// Whether the readings and the bindings still tell something of a field's highest degrees.
bool has_full_field(const Model& model, std::span<const double> shares) {
  return std::ranges::any_of(model.field_fit.fields, [&](const FittedField& field) {
    double sum = 0, count = 0;
    for (std::size_t j = 1; j < field.degrees.size(); ++j)
      if (field.degrees[j] + 1 >= field.degrees.back()) {
        sum += shares[field.first + j];
        ++count;
      }
    return sum > policy.fields.full_share * count;
  });
}

bool misses_readings(const FitReview& fit) {
  return has_sigmas(fit.rows.model) && root_mean_square(fit.misfits) > policy.fields.most_misfit;
}

/// Without sigmas, only this shows that the fit has passed over a signal.
bool leaves_pattern(const FitReview& fit) {
  return !has_sigmas(fit.rows.model) && root_mean_square(fit.misfits) > 3 * fit.least_noise &&
         have_pattern(fit.rows.model, fit.misfits);
}

Matrix rows_at_probes(const FitReview& fit, const FittedField& field) {
  return linearised(Tape(fit.rows.model.graph, {&field.value, 1}), fit.probes, fit.parameters,
                    std::ssize(fit.rows.units));
}

/// The root mean square of a field's standard error.
double error_of(const FitReview& fit, const FittedField& field, const Matrix& spread) {
  const Matrix rows = rows_at_probes(fit, field);
  Matrix errors(rows.rows(), spread.rows());
  multiply_nt(rows.view().block(0, 0, rows.rows(), spread.cols()), spread, errors);
  return norm(errors.values()) / std::sqrt(static_cast<double>(rows.rows()));
}

/// A row for each constant and then each field: the change of the parameters that doubles it.
Matrix doublings(const FitReview& fit, std::span<const double> sizes) {
  const std::vector<FittedField>& fields = fit.rows.model.field_fit.fields;
  const std::vector<double> priors = fit.smoothing.priors(fit.rows.model, fit.rows.units);
  Matrix changes(fields[0].first + std::ssize(fields), std::ssize(priors));
  for (Index j = 0; j < fields[0].first; ++j) changes(j, j) = fit.parameters[j];
  for (Index f = 0; f < std::ssize(fields); ++f) {
    if (sizes[f] == 0) continue;
    const GaussianRows values(rows_at_probes(fit, fields[f]));
    const GaussianFit::Term term{&values, policy.fields.tightest * sizes[f]};
    std::ranges::copy(GaussianFit({&term, 1}, priors).mean(), changes.row(fields[0].first + f));
  }
  return changes;
}

/// Whether a multiple of a field, with any multiples of the constants and the other fields, changes the rows
/// far less than a constant of its size does. The smoothing would then shrink it for ever.
bool has_free_factor(const FitReview& fit, const Matrix& doubling, Index field, double size) {
  const std::vector<FittedField>& fields = fit.rows.model.field_fit.fields;
  Matrix effects;
  for (const GaussianRows* term : {&fit.rows.readings, &fit.rows.bindings}) {
    const Matrix& rows = term->rows();
    Matrix own(rows.rows(), doubling.rows());
    multiply_nt(rows.view().block(0, 0, rows.rows(), doubling.cols()), doubling, own);
    const double constant =
        size * norm(copy_of(rows.view().block(0, fields[field].first, rows.rows(), 1)).values());
    for (double& entry : own.values()) entry /= constant > 0 ? constant : 1;
    effects = stacked(effects, own);
  }
  Matrix others = transposed(effects);
  const Index index = fields[0].first + field;
  Matrix own = copy_of(others.view().block(index, 0, 1, others.cols()));
  std::fill_n(others.row(index), others.cols(), 0.0);
  remove_parts(further_directions({}, std::move(others), free_share * free_share), own);
  return norm(own.values()) <= free_share;
}

}  // namespace

bool FitReview::needs_more() const {
  return misses_readings(*this) || leaves_pattern(*this) || has_full_field(rows.model, determined(*this));
}

std::vector<std::string> FitReview::notes(const Matrix& spread) const {
  const std::vector<double> shares = determined(*this), sizes = field_sizes(rows.model, probes, parameters);
  std::vector<std::string> all;
  for (std::size_t f = 0; f < sizes.size(); ++f) {
    const FittedField& field = rows.model.field_fit.fields[f];
    const double error = error_of(*this, field, spread);
    const auto own = shares.begin() + field.first;
    if (field.degrees.size() == 1)
      all.push_back(fmt::format("{} is {:.10g}, with a standard error of {:.2g}", field.name,
                                rows_at_probes(*this, field)(0, spread.cols()), error));
    else
      all.push_back(
          fmt::format("the field {0} has {1} polynomials, of which the data determine {2:.1f}; its "
                      "coefficients {3}. In the root mean square it is {4:.3g} and its standard error "
                      "{5:.2g}; standard_error({0}) gives that at each point",
                      field.name, field.degrees.size(), std::reduce(own, own + std::ssize(field.degrees)),
                      smoothing.law_text(f), sizes[f], error));
  }
  if (has_full_field(rows.model, shares))
    all.emplace_back(
        "the data hold more detail than the polynomials can, and the standard errors leave that out");
  all.push_back(has_sigmas(rows.model)
                    ? fmt::format("the readings are missed by {:.3g} sigma in the root mean square",
                                  root_mean_square(misfits))
                    : fmt::format("the readings' noise is estimated as {:.3g}", smoothing.noise));
  if (leaves_pattern(*this))
    all.emplace_back("neighbouring readings are missed alike, and the standard errors leave that out");
  return all;
}

std::optional<Failure> FitReview::verdict(const Matrix& spread, double tolerance) const {
  const Model& model = rows.model;
  const std::vector<FittedField>& fields = model.field_fit.fields;
  const std::vector<double> shares = determined(*this), sizes = field_sizes(model, probes, parameters);
  for (int j = 0; j < std::ssize(shares); ++j)
    if ((j < fields[0].first || std::ranges::count(fields, j, &FittedField::first) > 0) &&
        shares[j] < policy.fields.seen_share)
      return Failure{Status::ill_posed,
                     fmt::format("the data cannot determine the level of {}: other values fit them equally "
                                 "well. Give it somewhere in a condition, or add other data",
                                 model.parameters[j].name)};
  const Matrix doubling = doublings(*this, sizes);
  double field_error = 0;
  for (Index f = 0; f < std::ssize(fields); ++f) {
    if (fields[f].degrees.size() > 1 && sizes[f] > 0 && has_free_factor(*this, doubling, f, sizes[f]))
      return Failure{
          Status::ill_posed,
          fmt::format("the data determine {} only up to a factor{}. Give it somewhere in a condition, or "
                      "give a flux or a source",
                      fields[f].name, doubling.rows() > 1 ? ", which the rest of [fit] may share" : "")};
    field_error = std::max(field_error, error_of(*this, fields[f], spread) / sizes[f]);
  }
  const double misfit = root_mean_square(misfits);
  if (misses_readings(*this))
    return Failure{.message =
                       fmt::format("the readings are missed by {:.3g} sigma: their sigma is too small, the "
                                   "model does not fit them, or a field is rougher than its polynomials",
                                   misfit)};
  if (misfit > plain_misfit * variation && leaves_pattern(*this))
    return Failure{.message = fmt::format("what the fit misses is no noise: it is {:.2g} of the readings' "
                                          "variation, and alike at neighbouring readings. The model does not "
                                          "fit them, or a field has more detail than its polynomials",
                                          misfit / variation)};
  if (const auto [binding, share] = bindings.worst(); share > std::max(10 * tolerance, 3 * field_error))
    return Failure{.message = fmt::format("{} is missed by {:.1e}: the field's polynomials cannot follow it",
                                          quoted(binding->source), share)};
  return std::nullopt;
}

}  // namespace jetspan::detail
