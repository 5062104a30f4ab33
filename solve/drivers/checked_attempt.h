#pragma once

#include "solve/drivers/choice.h"

namespace jetspan::detail {

/// The best attempt on any kind of model, with the last tests of its verdict. It solves again in other units
/// if an unknown turns out to be of an extreme size, and at a lower order if a beam fails.
Attempt checked_attempt(Budget& budget, const Model& model, Device& device, Couplings allowed);

}  // namespace jetspan::detail
