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

/// The readings' sigmas are doubted only for a gain of so much evidence. Cross-validation, which scatters, must gain as much in the same measure.
constexpr double decisive_gain = 4;
/// Plain cross-validation now and then smooths far too little. This factor prevents that (Kim and Gu, 2004).
constexpr double penalty = 1.4;
/// The evidence that one standard error of the noise costs.
constexpr double allowed_loss = 0.5;

class Search {
 public:
  enum class Score { evidence, cross_validation };

  Search(const Model& model, const GaussianRows& readings, const GaussianRows& bindings,
         std::span<const double> units, Score score)
      : model_(model), readings_(readings), bindings_(bindings), units_(units), score_(score) {}

  Smoothing scored(Smoothing smoothing) const {
    const std::array<GaussianFit::Term, 2> terms{{{&readings_, smoothing.noise}, {&bindings_}}};
    const GaussianPrediction prediction(terms, smoothing.priors(model_, units_));
    smoothing.score = score_ == Score::evidence ? prediction.evidence()
                                                : -0.5 * static_cast<double>(readings_.count()) * std::log(prediction.cross_validation(penalty) * smoothing.noise * smoothing.noise);
    return smoothing;
  }

  Smoothing with_best_noise(Smoothing best, Interval limits) const {
    for (const double factor : {3.0, 1.4, 1.1})
      best = climb(std::move(best), [](Smoothing& own) -> double& { return own.noise; }, factor, limits);
    return best;
  }

  /// Few readings may be as likely without noise as with some. This takes the most that they allow.
  Smoothing with_most_noise(Smoothing best, double limit) const {
    const double least = best.score - allowed_loss;
    for (const double factor : {10.0, 2.0})
      for (Smoothing trial = best; (trial.noise *= factor) <= limit && (trial = scored(trial)).score >= least;) best = trial;
    return best;
  }

  Smoothing with_best_decays(Smoothing best) const {
    for (std::size_t f = 0; f < best.decays.size(); ++f) {
      const FittedField& field = model_.field_fit.fields[f];
      const auto amplitude_of = [f](Smoothing& own) -> double& { return own.decays[f].amplitude; };
      for (int law = 0; law < law_count && field.degrees.size() > 1; ++law) {
        Smoothing trial = best;
        trial.decays[f].law = law;
        trial = climb(scored(std::move(trial)), amplitude_of, 2.5, {1e-6 * units_[field.first], 1e6 * units_[field.first]});
        if (trial.score > best.score + least_gain) best = std::move(trial);
      }
    }
    return best;
  }

 private:
  /// Multiplies one number by `factor`, or divides it, for as long as that pays.
  template <class Number>
  Smoothing climb(Smoothing best, const Number& number_of, double factor, Interval limits) const {
    for (const double step : {factor, 1 / factor})
      for (int count = 0; count < most_steps; ++count) {
        Smoothing trial = best;
        number_of(trial) = std::clamp(number_of(trial) * step, limits.lo, limits.hi);
        if (number_of(trial) == number_of(best)) break;
        if (trial = scored(std::move(trial)); trial.score > best.score + least_gain)
          best = std::move(trial);
        else if (count > 0)
          return best;
        else
          break;
      }
    return best;
  }

  const Model& model_;
  const GaussianRows &readings_, &bindings_;
  std::span<const double> units_;
  Score score_;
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
  const Search likeliest(model, readings, bindings, units, Search::Score::evidence);
  start.noise = noise.lo;
  start = likeliest.scored(std::move(start));
  const Smoothing trusting = likeliest.with_best_decays(start);
  Smoothing best = likeliest.with_best_noise(trusting, noise);
  // A smooth field with much noise may be another peak.
  if (Smoothing noisy = likeliest.with_best_noise(start, noise); noisy.noise > noise.lo || best.noise > noise.lo) {
    noisy = likeliest.with_best_noise(likeliest.with_best_decays(noisy.noise > best.noise ? noisy : best), noise);
    if (noisy.score > best.score) best = std::move(noisy);
  }
  if (!model.observations[0].sigmas.empty()) return best.score > trusting.score + decisive_gain ? best : trusting;
  best = likeliest.with_most_noise(std::move(best), noise.hi);
  // At its least, the noise is the solves' error or the linear model's, which other readings do not predict.
  if (best.noise == noise.lo) return best;
  const Search validating(model, readings, bindings, units, Search::Score::cross_validation);
  best = validating.scored(std::move(best));
  if (!std::isfinite(best.score)) return best;
  const Smoothing validated = validating.with_best_decays(best);
  return validated.score > best.score + decisive_gain ? validated : best;
}

}  // namespace jetspan::detail
