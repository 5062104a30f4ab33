#pragma once

// Which terms a learned layer has: the best of many candidates are added, and those that do nothing are
// dropped.

#include "solve/discrete/learned/collocation.h"

namespace jetspan::detail::learned {

/// Adds, for every unknown, the constant and each coordinate's polynomials up to `degree`, unless it has
/// them.
void add_univariate_terms(Approximation& approximation, int unknowns, int degree);

/// With higher degrees in the variables that its main terms have, and in its features; but with at most about
/// `most` terms.
Approximation deepened(const Context& context, Approximation approximation, Index most);

/// Deepened, and with the best of many terms in other variables. `residuals` are its own on `collocation`.
Approximation widened(const Collocation& collocation, std::span<const double> residuals,
                      const Approximation& approximation, Index most);

/// Drops the terms that lower the loss no more than noise would, and the features that are left without any.
/// The rest are refitted, and sorted with the most important first. `triangle` is that of a fit to so many
/// rows.
void prune(Context& context, const Matrix& triangle, Index rows, Approximation& approximation);

}  // namespace jetspan::detail::learned
