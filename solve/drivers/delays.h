#pragma once

#include "solve/drivers/choice.h"

namespace jetspan::detail {

/// As `best_attempt`, for a model that may have delays. Only a march in slabs keeps a past for them to read.
Attempt with_delays(Budget& budget, const Model& model, Device& device, Couplings allowed);

}  // namespace jetspan::detail
