#pragma once

#include "core/problem/evolution.h"
#include "solve/discrete/weak/system.h"
#include "solve/solution/response.h"

namespace jetspan::detail::weak {

/// Of a solution that a march in Radau steps has recorded. The linearised problem takes the same steps on the
/// same patches, divided where the fields need that, and its adjoint takes them backwards. The discretiser is
/// of the evolution's instant, and both must outlive the result.
std::shared_ptr<Response> march_response(Discretiser& discretiser, const Evolution& evolution,
                                         const Model& model, Mode solution, double accuracy);

}  // namespace jetspan::detail::weak
