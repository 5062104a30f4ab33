#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <vector>

namespace jetspan::detail {

/// A linear combination that knows the size of what has cancelled in each coefficient, and so can tell an
/// exact zero.
template <class Key>
struct SparseSum {
  struct Term {
    Key key{};
    double value = 0;
    double size = std::abs(value);  ///< The sum of the absolute values of its contributions.
  };
  std::vector<Term> terms;

  bool empty() const { return terms.empty(); }

  void add(const SparseSum& other, double factor = 1) {
    for (const Term& term : other.terms)
      terms.push_back({term.key, factor * term.value, std::abs(factor) * term.size});
  }

  /// Leaves one term for each key, in ascending order, and none that is only rounding.
  SparseSum& tidy() {
    std::ranges::sort(terms, {}, &Term::key);
    std::size_t count = 0;
    for (const Term& term : terms) {
      if (count > 0 && terms[count - 1].key == term.key) {
        terms[count - 1].value += term.value;
        terms[count - 1].size += term.size;
      } else {
        terms[count++] = term;
      }
    }
    terms.resize(count);
    std::erase_if(terms,
                  [](const Term& term) { return std::abs(term.value) <= 16 * DBL_EPSILON * term.size; });
    return *this;
  }
};

}  // namespace jetspan::detail
