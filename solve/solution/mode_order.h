#pragma once

#include "core/model.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// Sorts and sizes the modes, and lists their eigenvalues in the summary. They ascend by their real parts
/// and, where those agree within the error, by their imaginary ones.
void finish_modes(const Model& model, const EigenRequest& request, Outcome& outcome);

}  // namespace jetspan::detail
