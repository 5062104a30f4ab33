#pragma once

#include "linalg/norm.h"
#include "linalg/reflectors.h"
#include "solve/discrete/learned/collocation.h"

namespace jetspan::detail::learned {

/// The triangle R of [A | -offset], where A is L of each term, under a ridge relative to the unknowns'
/// scales.
Matrix factorise(const Collocation& collocation, const Approximation& approximation, double ridge);

/// Takes from each column, which has an entry for each row, what a change of the approximation's numbers can
/// fit.
void project_out(const Collocation& collocation, const Approximation& approximation, Matrix& vectors);

struct Fit {
  double residual = 0;
  Matrix triangle;  ///< Of the last solve for the weights.
};

/// Finds the weights from the collocation's linearisation on, whatever they were. Then it trains the features
/// for up to `steps` steps of Levenberg-Marquardt, with the weights projected out.
Fit fit(Collocation& collocation, Approximation& approximation, int steps);

}  // namespace jetspan::detail::learned
