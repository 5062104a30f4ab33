#pragma once

#include "core/problem/evolution.h"

namespace jetspan::detail {

/// A linear evolution with steady terms, whose data are a sum of functions of space, each times a *signal*: a
/// function of the time alone.
struct Signals {
  /// Its instant reads a parameter in the place of each signal, after all others.
  Evolution evolution;
  std::vector<NodeId> functions;  ///< Of the parameters before those. The first is the constant 1.
};

/// Nothing unless the evolution is of that kind, with at most so many signals.
std::optional<Signals> with_signals(const Evolution& evolution, int most);

}  // namespace jetspan::detail
