#include "solve/drivers/growing_fields.h"

#include <numeric>
#include <utility>

#include "core/parameters.h"
#include "solve/drivers/fields/values.h"
#include "solve/drivers/inverse.h"

namespace jetspan::detail {
namespace {

/// For each fitted parameter of a model, its place in one with larger fields.
std::vector<int> places_in(const Model& larger, const Model& smaller) {
  std::vector<int> places(smaller.field_fit.fields[0].first);
  std::iota(places.begin(), places.end(), 0);
  for (std::size_t f = 0; f < smaller.field_fit.fields.size(); ++f)
    for (int j = 0; j < std::ssize(smaller.field_fit.fields[f].degrees); ++j)
      places.push_back(larger.field_fit.fields[f].first + j);
  return places;
}

}  // namespace

Model as_fitted(Model model, const Mode& fit) {
  model.observations.clear();
  for (int j = 0; j < fitted_count(model); ++j) {
    model.parameters[j].kind = Parameter::Kind::given;
    model.parameters[j].start = fit.parameters[j];
  }
  return model;
}

Attempt fit_growing_fields(Budget& budget, const Model& model,
                           const std::function<Attempt(const Model&)>& fit) {
  Model sized = model.field_fit.at_level(0);
  Attempt attempt = fit(sized);
  const auto can_grow = [&] {
    return sized.field_fit.can_grow && fitted_count(sized) < fitted_count(model) &&
           attempt.result.modes[0].spread.rows() > 0 &&
           (attempt.result.needs_larger_fields || !attempt.result.failure ||
            attempt.result.failure->status != Status::ill_posed);
  };
  for (int level = 0; can_grow();) {
    const bool is_needed = attempt.result.needs_larger_fields;
    level = is_needed ? level + 1 : FieldFit::levels - 1;
    Model larger = model.field_fit.at_level(level);
    for (std::size_t j = 0; const int place : places_in(larger, sized))
      larger.parameters[place].start = attempt.result.modes[0].parameters[j++];
    Attempt next;
    const Mode* const start = std::exchange(budget.start, attempt.result.modes.data());
    try {
      if (!budget.monitor.should_stop(0.9)) next = fit(larger);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the smaller fields stand.
    }
    budget.start = start;
    const bool has_fit = !next.result.modes.empty() && next.result.modes[0].spread.rows() > 0;
    if (!is_needed && (!has_fit || (next.result.failure && budget.monitor.should_stop(0.9)))) {
      attempt.result.notes.emplace_back(
          "a larger field could not be tried, so the standard errors leave out finer detail");
      break;
    }
    if (!has_fit) {
      attempt.result.failure = {
          Status::not_converged,
          "the readings ask for a larger field, whose solve failed. " + std::string(why_unsettled(budget))};
      std::ranges::fill(attempt.result.errors, INFINITY);
      break;
    }
    attempt = std::move(next);
    sized = std::move(larger);
  }
  attempt.result.unmet = nullptr;
  Mode& mode = attempt.result.modes[0];
  Mode full{mode.field, starts_of(model), {}, Matrix(mode.spread.rows(), fitted_count(model))};
  for (Index j = 0; const int place : places_in(model, sized)) {
    full.parameters[place] = mode.parameters[j];
    for (Index i = 0; i < mode.spread.rows(); ++i) full.spread(i, place) = mode.spread(i, j);
    ++j;
  }
  mode = std::move(full);
  return attempt;
}

}  // namespace jetspan::detail
