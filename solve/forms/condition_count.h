#pragma once

// Counting the conditions along each axis proves nothing, but it names the likely cause of a fault that a
// numerical test has found.

#include "core/model.h"

namespace jetspan::detail {

/// A sentence on the condition that is most likely missing.
std::string missing_condition(const Model& model);

/// The conditions along some axis that has more than the equations' order, as a list. Empty if none has.
std::string surplus_conditions(const Model& model);

/// Whether an axis is a range of second order that has one condition at each end, and no other.
bool has_one_condition_an_end(const Model& model, int axis);

}  // namespace jetspan::detail
