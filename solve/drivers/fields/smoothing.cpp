#include "solve/drivers/fields/smoothing.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "linalg/row_space.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {
namespace {

/// A field with waves has coefficients of one size up to about such a degree, and then hardly any.
constexpr std::array bands{5.0, 10.0, 20.0};
constexpr int ratio_count = policy.fields.ratios.size(),
              first_band = ratio_count + policy.fields.powers.size(), law_count = first_band + bands.size();
/// A survey takes amplitudes from 4^-this to 4^this units.
constexpr int surveyed_powers = 6;
/// No law is that of the true field, so in the mean over smoothings the evidence counts by this share. Those
/// below the second weight are left out.
constexpr double trust = 1 / 3.0, least_weight = 1e-3;
/// A constant, and a field's level, may be so many of their units from the start.
constexpr double wide_prior = 1e3;
/// A search ends after so many steps, or when one gains less evidence than this.
constexpr int most_steps = 40;
constexpr double least_gain = 0.05;

/// The readings' sigmas are doubted only for a gain of so much evidence, since a law that fits the field
/// poorly passes for noise too. Cross-validation, which scatters, must gain the second number.
constexpr double doubting_gain = 20, decisive_gain = 4;
/// Plain cross-validation now and then smooths far too little. This factor prevents that (Kim and Gu, 2004).
constexpr double penalty = 1.4;
/// The evidence that one standard error of the noise costs.
constexpr double allowed_loss = 0.5;

class Search {
 public:
  enum class Score { evidence, cross_validation };

  Search(const FitRows& rows, Score score)
      : model_(rows.model),
        readings_(rows.readings),
        bindings_(rows.bindings),
        units_(rows.units),
        score_(score) {}

  GaussianPrediction prediction(const Smoothing& smoothing) const {
    return {{&readings_, smoothing.noise}, bindings_, smoothing.priors(model_, units_)};
  }

  Smoothing scored(Smoothing smoothing) const {
    const GaussianPrediction found = prediction(smoothing);
    smoothing.score = score_ == Score::evidence
                          ? found.evidence()
                          : -0.5 * static_cast<double>(readings_.count()) *
                                std::log(found.cross_validation(penalty) * smoothing.noise * smoothing.noise);
    return smoothing;
  }

  /// A smoothing with its evidence, and the same with its noise and amplitudes all multiplied by the best
  /// factor.
  struct Point {
    Smoothing fixed, scaled;
  };

  /// Every law of each field in turn, with amplitudes that rise.
  std::vector<std::vector<Point>> survey(const Smoothing& about, Interval noise) const {
    const std::vector<FittedField>& fields = model_.field_fit.fields;
    const auto freedom =
        static_cast<double>(std::max<Index>(1, readings_.count() - fields[0].first - std::ssize(fields)));
    std::vector<std::vector<Point>> lines;
    for (std::size_t f = 0; f < fields.size(); ++f)
      for (int law = 0; law < law_count && fields[f].degrees.size() > 1; ++law) {
        lines.emplace_back();
        for (int power = -surveyed_powers; power <= surveyed_powers; ++power) {
          Smoothing fixed = about;
          fixed.decays[f] = {law, std::ldexp(units_[fields[f].first], 2 * power)};
          const GaussianPrediction found = prediction(fixed);
          fixed.score = found.evidence();
          Smoothing scaled = fixed;
          scaled.noise = std::clamp(fixed.noise * std::sqrt(found.surprise() / freedom), noise.lo, noise.hi);
          const double factor = scaled.noise / fixed.noise;
          for (Smoothing::Decay& decay : scaled.decays) decay.amplitude *= factor;
          scaled.score += found.surprise() / 2 * (1 - 1 / (factor * factor)) - freedom * std::log(factor);
          if (std::isfinite(scaled.score)) lines.back().push_back({std::move(fixed), std::move(scaled)});
        }
      }
    return lines;
  }

  Smoothing with_best_noise(Smoothing best, Interval limits) const {
    for (const double factor : {3.0, 1.4, 1.1})
      best = climb(
          std::move(best), [](Smoothing& own) -> double& { return own.noise; }, factor, limits);
    return best;
  }

  /// Few readings may be as likely without noise as with some. This takes the most that they allow.
  Smoothing with_most_noise(Smoothing best, double limit) const {
    const double least = best.score - allowed_loss;
    for (const double factor : {10.0, 2.0})
      for (Smoothing trial = best;
           (trial.noise *= factor) <= limit && (trial = scored(trial)).score >= least;)
        best = trial;
    return best;
  }

  Smoothing with_best_decays(Smoothing best) const {
    for (std::size_t f = 0; f < best.decays.size(); ++f) {
      const FittedField& field = model_.field_fit.fields[f];
      const auto amplitude_of = [f](Smoothing& own) -> double& { return own.decays[f].amplitude; };
      for (int law = 0; law < law_count && field.degrees.size() > 1; ++law) {
        Smoothing trial = best;
        trial.decays[f].law = law;
        trial = climb(scored(std::move(trial)), amplitude_of, 2.5,
                      {1e-6 * units_[field.first], 1e6 * units_[field.first]});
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
                       : law < first_band
                           ? std::pow((1 + field.degrees[j]) / 2.0, -policy.fields.powers[law - ratio_count])
                           : std::exp(-0.5 * std::pow(field.degrees[j] / bands[law - first_band], 2)));
  }
  return all;
}

std::string Smoothing::law_text(std::size_t field) const {
  const int law = decays[field].law;
  return law < ratio_count  ? fmt::format("fall by {} with each degree", policy.fields.ratios[law])
         : law < first_band ? fmt::format("fall as degree^-{}", policy.fields.powers[law - ratio_count])
                            : fmt::format("fade beyond degree {}", bands[law - first_band]);
}

GaussianFit FitRows::fit(const Smoothing& smoothing) const {
  const std::array<GaussianFit::Term, 2> terms{{{&readings, smoothing.noise}, {&bindings}}};
  return {terms, smoothing.priors(model, units)};
}

Smoothing choose_smoothing(const FitRows& rows, Smoothing start, Interval noise, bool surveys) {
  const Search likeliest(rows, Search::Score::evidence);
  start.noise = std::clamp(start.noise, noise.lo, noise.hi);
  Smoothing best = likeliest.scored(start);
  start.noise = noise.lo;
  Smoothing trusting = likeliest.scored(std::move(start));
  // The evidence may have several peaks: a field's waves can pass for noise.
  for (const auto& line :
       surveys ? likeliest.survey(trusting, noise) : std::vector<std::vector<Search::Point>>())
    for (const auto& [fixed, scaled] : line) {
      if (fixed.score > trusting.score) trusting = fixed;
      if (scaled.score > best.score) best = scaled;
    }
  const bool has_sigmas = !rows.model.observations[0].sigmas.empty();
  best = likeliest.with_best_noise(likeliest.scored(std::move(best)), noise);
  if (has_sigmas) trusting = likeliest.with_best_decays(std::move(trusting));
  if (trusting.score > best.score) best = likeliest.with_best_noise(trusting, noise);
  if (!has_sigmas || best.noise > noise.lo)
    best = likeliest.with_best_noise(likeliest.with_best_decays(std::move(best)), noise);
  if (has_sigmas) return best.score > trusting.score + doubting_gain ? best : trusting;
  if (rows.readings.count() <= rows.model.field_fit.fields[0].first + std::ssize(best.decays))
    return trusting;
  best = likeliest.with_most_noise(std::move(best), noise.hi);
  // At its least, the noise is the solves' error or the linear model's, which other readings do not predict.
  if (best.noise == noise.lo) return best;
  const Search validating(rows, Search::Score::cross_validation);
  best = validating.scored(std::move(best));
  if (!std::isfinite(best.score)) return best;
  const Smoothing validated = validating.with_best_decays(best);
  return validated.score > best.score + decisive_gain ? validated : best;
}

Matrix spread_about(const FitRows& rows, const Smoothing& chosen, Interval noise,
                    std::span<const double> centre) {
  const Search search(rows, Search::Score::evidence);
  const Smoothing own = search.scored(chosen);
  const std::vector<std::vector<Search::Point>> lines = search.survey(own, noise);
  double top = own.score;
  for (const auto& line : lines)
    for (const Search::Point& point : line) top = std::max(top, point.scaled.score);
  const auto weight_of = [&](const Smoothing& smoothing) {
    return std::exp(trust * (smoothing.score - top));
  };
  Matrix spread;
  double total = 0;
  const auto add = [&](const Smoothing& smoothing, double weight) {
    const GaussianFit fit = rows.fit(smoothing);
    Matrix shift(1, std::ssize(centre));
    std::ranges::transform(fit.mean(), centre, shift.row(0), std::minus());
    Matrix more = stacked(fit.spread(), shift);
    for (double& entry : more.values()) entry *= std::sqrt(weight);
    spread = GaussianRows(stacked(spread, more)).rows();
    total += weight;
  };
  add(own, weight_of(own));
  // The best amplitude of a law stands for the lower ones too.
  for (const auto& line : lines) {
    const auto best =
        std::ranges::max_element(line, {}, [](const Search::Point& point) { return point.scaled.score; });
    double weight = 0;
    for (auto point = line.begin(); point != line.end(); ++point)
      if (weight += weight_of(point->scaled); point >= best && weight > least_weight)
        add(point->scaled, std::exchange(weight, 0));
  }
  for (double& entry : spread.values()) entry /= std::sqrt(total);
  return spread;
}

}  // namespace jetspan::detail
