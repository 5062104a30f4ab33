#pragma once

#include "solve/discrete/weak/system.h"
#include "solve/solution/response.h"

namespace jetspan::detail::weak {

/// Of the solution `state` of a factorised system, to a relative accuracy. The system's discretiser must
/// outlive it.
std::shared_ptr<Response> steady_response(std::unique_ptr<System> system, Vector state, double accuracy);

}  // namespace jetspan::detail::weak
