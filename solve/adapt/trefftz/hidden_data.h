#pragma once

#include "solve/discrete/trefftz/collocation.h"

namespace jetspan::detail::trefftz {

/// Searches the conditions' formulas for narrow features that some points miss, and grades the next points
/// towards them. Returns whether there are any.
bool focus_on_hidden_data(const Model& model, const Skeleton& skeleton, std::span<const Batch> seen,
                          double tolerance, Collocation& collocation);

}  // namespace jetspan::detail::trefftz
