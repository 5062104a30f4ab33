#pragma once

#include "core/model.h"

namespace jetspan::detail {

/// Whether the misfits of a model's readings are far more like those of their nearest neighbours than noise
/// is.
bool have_pattern(const Model& model, std::span<const double> misfits);

}  // namespace jetspan::detail
