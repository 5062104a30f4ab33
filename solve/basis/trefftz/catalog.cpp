#include "solve/basis/trefftz/catalog.h"

#include "linalg/product.h"
#include "nn/harmonics.h"
#include "solve/forms/trefftz/policy.h"

namespace jetspan::detail::trefftz {
namespace {

void add_image(const MultipoleFamily& family, const Polynomial& symbol, const Multipoles& function,
               double factor, Multipoles& sum) {
  for (const auto& [orders, value, size] : symbol.terms)
    for (const auto& term : family.derivative(function, orders).terms)
      sum.terms.push_back({term.key, factor * value * term.value, size * term.size});
}

/// Drops what a computed root leaves of an exact cancellation.
void drop_remainders(Multipoles& sum) {
  std::erase_if(sum.tidy().terms,
                [](const auto& term) { return std::abs(term.value) < policy.root_rounding * term.size; });
}

}  // namespace

Catalog::Catalog(const Operator& system, const Operator::Root& root, const MultipoleFamily& family,
                 bool radiates)
    : system_(system), levels_(root.multiplicity), family_(family), radiates_(radiates) {}

int Catalog::count(int order) {
  while (std::ssize(counts_) <= order) add_order();
  return counts_[order];
}

// The adjugate lowers the degree of a polynomial, so regular functions start that much higher.
void Catalog::add_order() {
  const int order = static_cast<int>(counts_.size()), lead = family_.is_regular ? system_.order() - 2 : 0;
  std::vector<Solution> found;
  for (int own = order == 0 ? 0 : order + lead; own <= order + lead; ++own)
    for (int level = family_.lambda == 0.0 ? 0 : levels_ - 1; level < levels_; ++level) {
      const int n = own - 2 * (family_.is_regular && family_.lambda == 0.0 ? level : levels_ - 1 - level);
      if (n < 0) continue;
      for (int h = first_harmonic(family_.dimension, n); h < first_harmonic(family_.dimension, n + 1); ++h)
        for (Solution& solution : candidates({h, level})) found.push_back(std::move(solution));
    }
  if (system_.size() == 1)
    solutions_.insert(solutions_.end(), found.begin(), found.end());
  else
    keep_independent(found);
  for (std::size_t j = exponents_.size(); j < solutions_.size(); ++j)
    exponents_.push_back(
        family_.exponent(std::ranges::find_if_not(solutions_[j], &Multipoles::empty)->terms[0].key));
  counts_.push_back(static_cast<int>(solutions_.size()));
}

// A lossy wave decays, which makes it outgoing. A lossless one is so if the complex function drives an
// equation and its imaginary part together.
Catalog::Solution Catalog::image(int equation, const Multipole& function, std::complex<double> factor) const {
  const auto real_part = [&](std::complex<double> own) {
    return Multipoles{{{function, own.real()}, {{function.harmonic, function.level, true}, -own.imag()}}}
        .tidy();
  };
  Solution solution(system_.size());
  for (int k = 0; k < system_.size(); ++k) {
    add_image(family_, system_.adjugate(k, equation), real_part(factor), 1, solution[k]);
    if (radiates_ && family_.lambda.real() < 0 && family_.lambda.imag() == 0)
      add_image(family_, system_.adjugate(k, equation ^ 1), real_part(factor * std::complex<double>(0, -1)),
                equation % 2 == 0 ? 1 : -1, solution[k]);
    solution[k].tidy();
    if (family_.lambda == 0.0) continue;
    drop_remainders(solution[k]);
    if (std::ranges::any_of(solution[k].terms, [](const auto& term) { return term.key.level > 0; }))
      throw Declined{"the operator has a wave of two orders"};
  }
  return solution;
}

std::vector<Multipoles> Catalog::response(int equation, std::complex<double> factor) const {
  const Solution solution =
      image(equation, {0, levels_ - 1}, family_.lambda.imag() != 0 ? 2.0 * factor : factor.real());
  std::vector<Multipoles> unknowns(solution.size());
  for (int k = 0; k < system_.size(); ++k) unknowns[k].add(solution[k], system_.scale(k));
  return unknowns;
}

std::vector<Catalog::Solution> Catalog::candidates(const Multipole& function) const {
  const int size = system_.size();
  std::vector<Solution> found;
  for (int choice = 0; choice < (family_.lambda.imag() != 0 ? 2 : 1) * size; ++choice) {
    Solution solution =
        image(choice % size, function, choice < size ? std::complex<double>(1) : std::complex<double>(0, 1));
    if (!std::ranges::all_of(solution, &Multipoles::empty)) found.push_back(std::move(solution));
    // Two roots that were taken for one give no solutions.
    for (int i = 0; i < size && !found.empty() && family_.lambda != 0.0 && function.harmonic == 0; ++i) {
      Multipoles residual;
      for (int k = 0; k < size; ++k) add_image(family_, system_.entry(i, k), found.back()[k], 1, residual);
      drop_remainders(residual);
      if (!residual.empty())
        throw Declined{"the operator has two wavenumbers that are too close to tell apart"};
    }
  }
  return found;
}

Index Catalog::place(int unknown, const Multipole& function) const {
  const Index kinds = std::max(2, levels_);
  return (function.harmonic * kinds + function.level + (function.is_imaginary ? 1 : 0)) * system_.size() +
         unknown;
}

// Gram-Schmidt with pivoting. The solutions themselves are kept, since they are sparse.
void Catalog::keep_independent(const std::vector<Solution>& found) {
  std::vector<SparseSum<Index>> vectors(found.size());
  Index length = span_.empty() ? 0 : std::ssize(span_.back());
  for (std::size_t j = 0; j < found.size(); ++j) {
    SparseSum<Index> own;
    double squares = 0;
    for (int k = 0; k < system_.size(); ++k)
      for (const auto& term : found[j][k].terms) {
        own.terms.push_back({place(k, term.key), term.value});
        squares += term.value * term.value;
        length = std::max(length, own.terms.back().key + 1);
      }
    vectors[j].add(own, 1 / std::sqrt(squares));
  }
  const auto along = [](const SparseSum<Index>& vector, const std::vector<double>& direction) {
    double sum = 0;
    for (const auto& term : vector.terms)
      sum += term.key < std::ssize(direction) ? term.value * direction[term.key] : 0;
    return sum;
  };
  std::vector<double> left(found.size(), 1);
  for (std::size_t done = 0; !found.empty();) {
    for (; done < span_.size(); ++done)
      for (std::size_t j = 0; j < found.size(); ++j) left[j] -= std::pow(along(vectors[j], span_[done]), 2);
    const auto best = std::ranges::max_element(left) - left.begin();
    if (left[best] < policy.independence) return;
    std::vector<double> direction(length);
    for (const auto& term : vectors[best].terms) direction[term.key] = term.value;
    for (const std::vector<double>& known : span_)
      if (const double share = along(vectors[best], known); share != 0)
        add_multiple(-share, known.data(), std::ssize(known), direction.data());
    const double norm = std::sqrt(dot(direction.data(), direction.data(), length));
    for (double& entry : direction) entry /= norm;
    span_.push_back(std::move(direction));
    solutions_.push_back(found[best]);
  }
}

const std::vector<Multipoles>& Catalog::slot(Slot slot) {
  std::vector<Multipoles>& known = slots_[slot];
  for (std::size_t j = known.size(); j < solutions_.size(); ++j)
    known.emplace_back().add(family_.derivative(solutions_[j][slot.unknown], powers_of(slot.derivative)),
                             system_.scale(slot.unknown));
  return known;
}

}  // namespace jetspan::detail::trefftz
