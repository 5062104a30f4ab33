#include "solve/adapt/weak/step_indicators.h"

#include <numbers>

#include "linalg/product.h"
#include "solve/forms/policy.h"

namespace jetspan::detail::weak {

Span::Span(const Evolution& evolution)
    : bounds(evolution.instant.domain.bounds()), direction(evolution.last > evolution.first ? 1 : -1) {
  bounds.lo.push_back(std::min(evolution.first, evolution.last));
  bounds.hi.push_back(std::max(evolution.first, evolution.last));
}

Stability::Stability(const System& system, const Span& span, double frequency)
    : wave_degrees(system.patch_count()) {
  const int dimension = span.bounds.dimension() - 1;
  FrozenOperator last;
  Disturbances found;
  std::vector<std::vector<Disturbances::Ringing>> waves(system.patch_count());
  std::array<double, 2> totals{};  // The growth, and how many parts are unbounded.
  system.share().run(1, [&](int id) {
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k) {
      const PartSpace& part = system.space(id).parts[k];
      FrozenOperator frozen = system.element(id).coefficients(k).frozen();
      if (!is_near(frozen, last)) {
        found = disturbances(last = std::move(frozen), span.bounds, dimension, span.direction);
        for (const Disturbances::Ringing& wave : found.ringing) {
          waves[id].push_back(wave);
          // However weak the data are, a resonance with them adds up.
          if (const double ratio = frequency / wave.frequency;
              ratio >= 1 && ratio < policy.dispersion.scan_ratio * policy.dispersion.scan_ratio &&
              wave.lasting * span.bounds.width(dimension) * frequency > policy.steps.resonant_gain)
            found.wavenumbers[wave.axis] = std::max(found.wavenumbers[wave.axis],
                                                    policy.steps.resonant_degrees * wave.wavenumber * ratio);
        }
      }
      totals[0] += std::max(0.0, found.growth) * part.volume / system.volume();
      totals[1] += found.is_unbounded ? 1 : 0;
      for (int axis = 0; axis < dimension; ++axis)
        wave_degrees[id][axis] =
            std::max(wave_degrees[id][axis], found.wavenumbers[axis] * part.hull.width(axis) / 2);
    }
  });
  system.share().exchange(wave_degrees);
  system.share().exchange(waves);
  system.share().sum(totals);
  growth = totals[0];
  is_unbounded = totals[1] > 0;
  for (const auto& own : waves)
    for (const Disturbances::Ringing& wave : own) {
      double& longest = lasting[std::ilogb(wave.frequency)];
      longest = std::max(longest, wave.lasting);
    }
}

double Stability::ringing(double frequency) const {
  double longest = 0;
  for (auto octave = lasting.lower_bound(std::ilogb(frequency)); octave != lasting.end(); ++octave)
    longest = std::max(longest, octave->second);
  return longest;
}

std::vector<double> persistence(const System& system, const Indicators& indicators, const Span& span,
                                double age) {
  const int dimension = span.bounds.dimension() - 1;
  const double duration = span.bounds.width(dimension);
  std::vector<double> factors(system.patch_count(), 1.0);
  const double longer = policy.steps.persistence[dimension - 1];
  if (longer * age >= duration) return factors;
  system.for_patches([&](int id) {
    const PatchIndicator& indicator = indicators.patches[id];
    const auto axis = static_cast<int>(std::ranges::max_element(indicator.blame) - indicator.blame.begin());
    const double wavenumber = 2 * system.space(id).degree / system.space(id).partition->brick().width(axis);
    double lasting = age;
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k) {
      const double rate = growth_rate(system.element(id).coefficients(k).frozen(), axis, wavenumber,
                                      dimension, span.direction * duration);
      lasting = std::max(lasting, rate < 0 ? -1 / rate : duration);
    }
    factors[id] = std::sqrt(std::min(1.0, longer * lasting / duration));
  });
  system.share().exchange(factors);
  return factors;
}

// A load raises the mean by itself over the capacity and for the whole span, unless diffusion lets it out
// sooner.
void add_load_errors(const System& system, const Vector& x, const Vector& parameters, const Span& span,
                     Indicators& indicators) {
  const int dimension = span.bounds.dimension() - 1;
  const auto has_data = [&](const PartSpace& part) {
    return system.form().in_volume(part.zone).values.given_count() > 0;
  };
  system.for_patches([&](int id) {
    if (std::ranges::none_of(system.space(id).parts, has_data)) return;
    const Matrix errors = system.element(id).aliasing(system.gather(x, id), parameters);
    for (int k = 0; k < errors.rows(); ++k)
      for (int i = 0; i < system.form().channels().primal; ++i) {
        const Coefficients& coefficients = system.element(id).coefficients(k);
        double resistance = 0;
        for (int axis = 0; axis < dimension; ++axis)
          resistance += coefficients.stiffness(i, moved({}, axis, 1)) *
                        std::pow(std::numbers::pi / span.bounds.width(axis), 2);
        for (const auto& [equation, slot, coefficient] : coefficients.frozen().terms)
          if (equation == i && slot.derivative[dimension] > 0)
            resistance +=
                std::abs(coefficient) / std::pow(span.bounds.width(dimension), slot.derivative[dimension]);
        if (const double size = resistance * indicators.scales[i] * system.volume(); size > 0)
          indicators.patches[id].local =
              std::hypot(indicators.patches[id].local,
                         errors(k, i) * std::sqrt(system.space(id).parts[k].volume) / size);
      }
  });
  system.share().exchange(indicators.patches);
}

Vector variations_over_step(const System& system, const Matrix& polynomial) {
  Vector variations(system.form().channels().unknowns);
  for (Index j = 0; j < polynomial.rows(); ++j) {
    const Sizes sizes = system.sizes({polynomial.row(j), polynomial.row(j) + polynomial.cols()});
    for (std::size_t i = 0; i < variations.size(); ++i)
      variations[i] = std::hypot(variations[i], sizes.variations[i], j > 0 ? sizes.means[i] : 0);
  }
  return variations;
}

TimeIndicator time_indicator(const System& system, const Matrix& polynomial, const Vector& scales,
                             std::span<const double> factors) {
  const Index degree = polynomial.rows() - 1;
  const Vector layout(polynomial.cols());
  std::vector<double> norms(degree + 1);
  for (int id = 0; id < system.patch_count(); ++id)
    for (int k = 0; k < std::ssize(system.space(id).parts); ++k)
      for (int i = 0; i < std::ssize(scales); ++i) {
        if (!(scales[i] > 0)) continue;
        const std::span<const double> own = system.coefficients(layout, id, k, i);
        const double weight =
            system.space(id).parts[k].volume / system.volume() * std::pow(factors[id] / scales[i], 2);
        for (Index j = degree > 3 ? 2 : 1; j <= degree; ++j) {
          const double* c = polynomial.row(j) + (own.data() - layout.data());
          norms[j] += weight * dot(c, c, std::ssize(own));
        }
      }
  double bend = 0;
  for (Index j = 2; j <= degree; ++j) bend += norms[j] * static_cast<double>(2 * j * (j + 1) * (2 * j + 1));
  for (double& norm : norms) norm = std::sqrt(norm);
  if (norms[degree] == 0) return {};
  // A function that is symmetric in the step lacks every other degree.
  double decay = norms[degree] / norms[degree - 1];
  if (degree > 2) decay = std::sqrt(norms[degree] / norms[degree - 2]);
  decay = std::clamp(decay, policy.steps.least_decay, 1.0);
  return {decay * std::max(norms[degree], decay * norms[degree - 1]), decay, std::sqrt(bend)};
}

}  // namespace jetspan::detail::weak
