#pragma once

#include "core/problem/evolution.h"
#include "solve/drivers/inverse.h"

namespace jetspan::detail::weak {

/// The solves of a fit to data, through time. They throw Unsuitable until one has succeeded.
ForwardSolve forward_steps(Budget& budget, const Model& model, const Evolution& evolution);

}  // namespace jetspan::detail::weak
