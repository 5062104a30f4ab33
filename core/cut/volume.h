#pragma once

#include "core/model.h"

namespace jetspan::detail {

/// A model without equations on the first coordinates of a domain, which must hold its shape. Its
/// `Arrangement` is that of the boundary alone.
Model bare_model(const Domain& domain, int dimension);

}  // namespace jetspan::detail
