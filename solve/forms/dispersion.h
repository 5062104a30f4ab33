#pragma once

// The free solutions exp(z x + s t) of an operator with frozen coefficients. They are the roots of the
// determinant of its symbol, and tell what a mesh must hold whatever the data excite.

#include <array>
#include <complex>
#include <optional>
#include <vector>

#include "core/multi_index.h"
#include "core/points.h"

namespace jetspan::detail {

/// As many equations as unknowns, with constant coefficients.
struct FrozenOperator {
  struct Term {
    int equation = 0;
    Slot slot;
    double coefficient = 0;
    bool operator==(const Term&) const = default;
  };
  std::vector<Term> terms;
};

/// Whether two have the same terms, with coefficients that agree to some percent.
bool is_near(const FrozenOperator& a, const FrozenOperator& b);

/// Of the steady solutions that vary along one axis alone.
struct FreeSolutions {
  double wavenumber = 0;  ///< The largest of those that travel for some wavelengths.
  /// The largest rates at which one dies away from the lower and from the upper end.
  std::array<double, 2> steepness{};
};

/// `length` is about that of the domain, and only keeps the arithmetic in range.
FreeSolutions free_solutions(const FrozenOperator& frozen, int axis, double length);

/// Of the disturbances that the equations carry on in time.
struct Disturbances {
  double growth = 0;  ///< The rate of the most unstable one, which is negative if all decay.
  /// By axis. If a fine wave grows far more over the whole span than the longest one does, its wavenumber.
  std::vector<double> wavenumbers;
  /// Ever finer waves grow ever faster, as in diffusion backwards. They count in neither of the above.
  bool is_unbounded = false;
  /// The exponents s of the longest wave.
  std::vector<std::complex<double>> longest;
  /// A wave that oscillates for some periods at least. It lasts for that share of the span.
  struct Ringing {
    int axis = 0;
    double wavenumber = 0, frequency = 0, lasting = 0;
  };
  /// The quickest one of each wavenumber of a geometric series.
  std::vector<Ringing> ringing;
};

/// Within `bounds`, as time runs forwards or, with a `direction` of -1, backwards.
Disturbances disturbances(const FrozenOperator& frozen, const Box& bounds, int time_axis, int direction);

/// Of the most unstable wave of one wavenumber along an axis. `span` is negative if time runs backwards.
double growth_rate(const FrozenOperator& frozen, int axis, double wavenumber, int time_axis, double span);

/// How many short waves along a boundary with that outward normal die away into the domain, each of which
/// needs a condition. Layers that are too thin to tell from a degenerate operator do not count.
int conditions_needed(const FrozenOperator& frozen, const Box& bounds, std::span<const double> normal,
                      std::optional<int> time_axis, int direction, std::span<const int> parameters);

}  // namespace jetspan::detail
