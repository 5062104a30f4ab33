#include "solve/drivers/smoothing.h"

#include <fmt/format.h>

#include <algorithm>

#include "solve/forms/policy.h"

namespace jetspan::detail {
namespace {

constexpr int ratio_count = policy.fields.ratios.size(),
              law_count = ratio_count + policy.fields.powers.size();
/// A constant, and a field's level, may be so many of their units from the start.
constexpr double wide_prior = 1e3;
/// A search ends after so many steps, or when one gains less evidence than this.
constexpr int most_steps = 40;
constexpr double least_gain = 0.05;

class Search {
 public:
  Search(const Model& model, const GaussianRows& readings, const GaussianRows& bindings,
         std::span<const double> units)
      : model_(model), readings_(readings), bindings_(bindings), units_(units) {}

  Smoothing scored(Smoothing smoothing) const {
    const std::array<GaussianFit::Term, 2> terms{{{&readings_, smoothing.noise}, {&bindings_}}};
    smoothing.evidence = GaussianFit(terms, smoothing.priors(model_, units_)).evidence();
    return smoothing;
  }

  /// Multiplies one number by `factor`, or divides it, for as long as that pays.
  template <class Number>
  Smoothing climb(Smoothing best, const Number& number_of, double factor, Interval limits) const {
    for (const double step : {factor, 1 / factor})
      for (int count = 0; count < most_steps; ++count) {
        Smoothing trial = best;
        number_of(trial) = std::clamp(number_of(trial) * step, limits.lo, limits.hi);
        if (number_of(trial) == number_of(best)) break;
        if (trial = scored(std::move(trial)); trial.evidence > best.evidence + least_gain)
          best = std::move(trial);
        else if (count > 0)
          return best;
        else
          break;
      }
    return best;
  }

 private:
  const Model& model_;
  const GaussianRows &readings_, &bindings_;
  std::span<const double> units_;
};

}  // namespace

std::vector<double> Smoothing::priors(const Model& model, std::span<const double> units) const {
  std::vector<double> all;
  for (const double unit : units) all.push_back(wide_prior * unit);
  for (std::size_t f = 0; f < decays.size(); ++f) {
    const FittedField& field = model.field_fit.fields[f];
    const auto [law, amplitude] = decays[f];
    for (std::size_t j = 1; j < field.degrees.size(); ++j)
      all[field.first + j] =
          amplitude * (law < ratio_count ? std::pow(policy.fields.ratios[law], 1 - field.degrees[j])
                                         : std::pow((1 + field.degrees[j]) / 2.0,
                                                    -policy.fields.powers[law - ratio_count]));
  }
  return all;
}

std::string Smoothing::law_text(std::size_t field) const {
  const int law = decays[field].law;
  return law < ratio_count ? fmt::format("fall by {} with each degree", policy.fields.ratios[law])
                           : fmt::format("fall as degree^-{}", policy.fields.powers[law - ratio_count]);
}

Smoothing choose_smoothing(const Model& model, const GaussianRows& readings, const GaussianRows& bindings,
                           std::span<const double> units, Smoothing start, Interval noise) {
  const Search search(model, readings, bindings, units);
  const auto with_best_noise = [&](Smoothing smoothing) {
    for (const double factor : {3.0, 1.4, 1.1})
      smoothing = search.climb(
          std::move(smoothing), [](Smoothing& own) -> double& { return own.noise; }, factor, noise);
    return smoothing;
  };
  start.noise = std::clamp(start.noise, noise.lo, noise.hi);
  Smoothing best = with_best_noise(search.scored(std::move(start)));
  for (std::size_t f = 0; f < best.decays.size(); ++f) {
    const FittedField& field = model.field_fit.fields[f];
    const auto amplitude_of = [f](Smoothing& own) -> double& { return own.decays[f].amplitude; };
    for (int law = 0; law < law_count && field.degrees.size() > 1; ++law) {
      Smoothing trial = best;
      trial.decays[f].law = law;
      trial = search.climb(search.scored(std::move(trial)), amplitude_of, 2.5,
                           {1e-6 * units[field.first], 1e6 * units[field.first]});
      if (trial.evidence > best.evidence + least_gain) best = std::move(trial);
    }
  }
  return with_best_noise(std::move(best));
}

}  // namespace jetspan::detail
