#include "solve/forms/dispersion.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numbers>

#include "linalg/polynomial_roots.h"
#include "solve/forms/policy.h"

namespace jetspan::detail {
namespace {

using Complex = std::complex<double>;

/// A polynomial in z and s, by their powers. Each coefficient keeps the size of what was summed into it.
struct Sum {
  double value = 0, size = 0;
};
using Polynomial = std::map<std::pair<int, int>, Sum>;

struct Entry {
  int row = 0, column = 0, z_power = 0, s_power = 0;
  double value = 0;
};

/// By expansion along the rows, so that what is structurally zero stays so. A set of columns stands for the
/// minor of the rows so far.
Polynomial determinant(const std::vector<Entry>& entries, int first, int count) {
  std::map<unsigned, Polynomial> minors{{0, {{{0, 0}, {1, 1}}}}};
  for (int row = first; row < first + count; ++row) {
    std::map<unsigned, Polynomial> next;
    for (const Entry& entry : entries) {
      const int column = entry.column - first;
      if (entry.row != row || column < 0 || column >= count) continue;
      for (const auto& [columns, minor] : minors) {
        if ((columns >> column & 1U) != 0) continue;
        const double factor = std::popcount(columns >> column) % 2 == 0 ? entry.value : -entry.value;
        Polynomial& larger = next[columns | 1U << column];
        for (const auto& [powers, sum] : minor) {
          Sum& into = larger[{powers.first + entry.z_power, powers.second + entry.s_power}];
          into.value += factor * sum.value;
          into.size += std::abs(factor) * sum.size;
        }
      }
    }
    minors = std::move(next);
  }
  Polynomial result = minors.empty() ? Polynomial() : std::move(minors.begin()->second);
  std::erase_if(result, [](const auto& term) {
    return !(std::abs(term.second.value) > policy.dispersion.cancelled * term.second.size);
  });
  return result;
}

/// The determinant of the symbol for functions of two axes, of which either may be -1, in units of two
/// lengths.
class Characteristic {
 public:
  Characteristic(const FrozenOperator& frozen, int axis, double length, int time_axis, double span) {
    std::vector<Entry> entries;
    int size = 0;
    for (const auto& [equation, slot, coefficient] : frozen.terms) {
      const int z = axis < 0 ? 0 : slot.derivative[axis], s = time_axis < 0 ? 0 : slot.derivative[time_axis];
      size = std::max({size, equation + 1, slot.unknown + 1});
      if (z + s == slot.derivative.order() && coefficient != 0)
        entries.push_back(
            {equation, slot.unknown, z, s, coefficient / std::pow(length, z) / std::pow(span, s)});
    }
    for (const auto place : {&Entry::row, &Entry::column}) {
      std::vector<double> largest(size);
      for (const Entry& entry : entries)
        largest[entry.*place] = std::max(largest[entry.*place], std::abs(entry.value));
      for (Entry& entry : entries) entry.value /= largest[entry.*place];
    }
    for (int first = 0; first < size; first += policy.dispersion.most_unknowns)
      factors_.push_back(
          determinant(entries, first, std::min(policy.dispersion.most_unknowns, size - first)));
  }

  /// The roots of the last variable that there is: s for a wavenumber k, or z without time.
  std::vector<Complex> roots(std::optional<double> k) const {
    std::vector<Complex> all;
    for (const Polynomial& factor : factors_) {
      std::vector<Complex> coefficients;
      for (const auto& [powers, sum] : factor) {
        const std::size_t power = k ? powers.second : powers.first;
        coefficients.resize(std::max(coefficients.size(), power + 1));
        Complex term = sum.value;
        for (int n = 0; k && n < powers.first; ++n) term = {-*k * term.imag(), *k * term.real()};
        coefficients[power] += term;
      }
      for (const Complex root : nonzero_roots(std::move(coefficients)))
        all.emplace_back(
            std::abs(root.real()) > policy.dispersion.neutral * std::abs(root.imag()) ? root.real() : 0,
            root.imag());
    }
    return all;
  }

 private:
  std::vector<Polynomial> factors_;
};

/// The logarithm of what the most unstable wave of each wavenumber grows by over the span.
struct Growth {
  double wavenumber = 0, exponent = 0;
  Complex ringing;  ///< The exponent of the quickest one that oscillates, or zero.
};

Growth growth_at(const Characteristic& characteristic, double k, int direction) {
  const std::vector<Complex> roots = characteristic.roots(k);
  Growth growth{k, roots.empty() ? 0 : -INFINITY};
  for (const Complex root : roots) {
    growth.exponent = std::max(growth.exponent, direction * root.real());
    if (std::abs(root.real()) < policy.dispersion.travelling * std::abs(root.imag()) &&
        std::abs(root.imag()) > growth.ringing.imag())
      growth.ringing = {direction * root.real(), std::abs(root.imag())};
  }
  return growth;
}

/// In ascending order, with every local maximum found closely: an unstable band may be narrow.
std::vector<Growth> scan(const Characteristic& characteristic, int direction) {
  std::vector<Growth> found;
  for (int step = 0; step < policy.dispersion.scan_steps; ++step)
    found.push_back(growth_at(characteristic, std::numbers::pi * std::pow(policy.dispersion.scan_ratio, step),
                              direction));
  for (std::size_t j = 1; j + 1 < found.size(); ++j) {
    const double sides = std::max(found[j - 1].exponent, found[j + 1].exponent);
    if (!(found[j].exponent > sides + policy.dispersion.neutral * (1 + std::abs(sides)))) continue;
    double ratio = policy.dispersion.scan_ratio;
    for (int halving = 0; halving < policy.dispersion.peak_halvings; ++halving) {
      ratio = std::sqrt(ratio);
      for (const double k : {found[j].wavenumber / ratio, found[j].wavenumber * ratio})
        if (const Growth near = growth_at(characteristic, k, direction); near.exponent > found[j].exponent)
          found[j] = near;
    }
  }
  return found;
}

}  // namespace

bool is_near(const FrozenOperator& a, const FrozenOperator& b) {
  return std::ranges::equal(a.terms, b.terms,
                            [](const FrozenOperator::Term& one, const FrozenOperator::Term& other) {
                              return one.equation == other.equation && one.slot == other.slot &&
                                     std::abs(one.coefficient - other.coefficient) <=
                                         policy.dispersion.near * std::abs(one.coefficient);
                            });
}

double growth_rate(const FrozenOperator& frozen, int axis, double wavenumber, int time_axis, double span) {
  return growth_at(Characteristic(frozen, axis, 1 / wavenumber, time_axis, span), 1, 1).exponent /
         std::abs(span);
}

FreeSolutions free_solutions(const FrozenOperator& frozen, int axis, double length) {
  FreeSolutions free;
  for (const Complex root : Characteristic(frozen, axis, length, -1, 1).roots(std::nullopt)) {
    const Complex z = root / length;
    if (std::abs(z.real()) < policy.dispersion.travelling * std::abs(z.imag()))
      free.wavenumber = std::max(free.wavenumber, std::abs(z.imag()));
    double& steepness = free.steepness[z.real() > 0 ? 1 : 0];
    steepness = std::max(steepness, std::abs(z.real()));
  }
  return free;
}

Disturbances disturbances(const FrozenOperator& frozen, const Box& bounds, int time_axis, int direction) {
  const double span = bounds.width(time_axis);
  Disturbances result{.growth = -INFINITY, .wavenumbers = std::vector<double>(bounds.dimension())};
  if (bounds.dimension() == 1) {
    const Characteristic characteristic(frozen, -1, 1, time_axis, span);
    result.growth = growth_at(characteristic, 0, direction).exponent;
    result.longest = characteristic.roots(0);
  }
  double widest = 0;
  for (int axis = 0; axis < bounds.dimension(); ++axis) {
    if (axis == time_axis) continue;
    const Characteristic characteristic(frozen, axis, bounds.width(axis), time_axis, span);
    if (bounds.width(axis) > widest) result.longest = characteristic.roots(std::numbers::pi);
    widest = std::max(widest, bounds.width(axis));

    const std::vector<Growth> found = scan(characteristic, direction);
    for (const Growth& wave : found)
      if (wave.ringing.imag() > 0)
        result.ringing.push_back({axis, wave.wavenumber / bounds.width(axis), wave.ringing.imag() / span,
                                  1 / std::max(1.0, -wave.ringing.real())});
    const double longest = std::max(found[0].exponent, growth_at(characteristic, 0, direction).exponent);
    const double peak = std::ranges::max(found, {}, &Growth::exponent).exponent;
    const bool matters = peak > std::max(0.0, longest) + policy.dispersion.excess_growth;
    const bool is_unbounded =
        matters && found.back().exponent > policy.dispersion.rising * found[found.size() - 2].exponent &&
        found.back().exponent > 0;
    result.is_unbounded = result.is_unbounded || is_unbounded;
    result.growth = std::max({result.growth, longest, is_unbounded ? longest : peak});
    if (matters && !is_unbounded)
      result.wavenumbers[axis] =
          std::ranges::find_if(found, [&](Growth wave) { return wave.exponent > peak - 1; })->wavenumber /
          bounds.width(axis);
  }
  result.growth /= span;
  for (Complex& exponent : result.longest) exponent *= direction / span;
  return result;
}

int conditions_needed(const FrozenOperator& frozen, const Box& bounds, std::span<const double> normal,
                      std::optional<int> time_axis, int direction, std::span<const int> parameters) {
  // The tangent is along the axis of space that is most nearly one. A parameter carries no waves.
  const int dimension = bounds.dimension();
  std::vector<double> tangent(dimension);
  int along = -1;
  double length = 0;
  for (int axis = 0; axis < dimension; ++axis) {
    if (axis == time_axis || std::ranges::count(parameters, axis) > 0) continue;
    if (along < 0 || std::abs(normal[axis]) < std::abs(normal[along])) along = axis;
    length += std::abs(normal[axis]) * bounds.width(axis);
  }
  // An ordinary differential equation may take its conditions at either end.
  if (length == 0 || (!time_axis && std::abs(normal[along]) == 1)) return 0;
  for (int axis = 0; axis < dimension; ++axis)
    tangent[axis] = (axis == along ? 1 : 0) - normal[along] * normal[axis];

  // The same operator, with the tangent for its first axis and the normal for its second.
  FrozenOperator turned;
  for (const auto& [equation, slot, coefficient] : frozen.terms) {
    if (!std::isfinite(coefficient)) return 0;
    std::vector<FrozenOperator::Term> terms{{equation, {slot.unknown}, coefficient}};
    for (int axis = 0; axis < dimension; ++axis)
      for (int n = 0; n < slot.derivative[axis]; ++n)
        for (std::size_t j = 0, count = terms.size(); j < count; ++j) {
          if (axis == time_axis) {
            terms[j].coefficient *= direction * policy.dispersion.short_waves / bounds.width(axis);
            continue;
          }
          terms.push_back({equation,
                           {slot.unknown, terms[j].slot.derivative.plus(0)},
                           terms[j].coefficient * tangent[axis]});
          terms[j] = {equation,
                      {slot.unknown, terms[j].slot.derivative.plus(1)},
                      terms[j].coefficient * normal[axis]};
        }
    turned.terms.insert(turned.terms.end(), terms.begin(), terms.end());
  }
  const double wavelength = length / policy.dispersion.short_waves;
  const std::vector<Complex> roots = Characteristic(turned, 0, wavelength, 1, wavelength).roots(1);
  return static_cast<int>(std::ranges::count_if(roots, [](Complex z) {
    return z.real() > policy.dispersion.travelling * std::abs(z.imag()) &&
           std::abs(z) < policy.dispersion.short_waves && std::abs(z) > 1 / policy.dispersion.short_waves;
  }));
}

}  // namespace jetspan::detail
