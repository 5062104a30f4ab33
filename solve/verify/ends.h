#pragma once

#include "solve/solution/result.h"

namespace jetspan::detail {

/// The ends of a range that moves must not cross. Where they nearly meet, that is why a march `has_failed`.
std::optional<Failure> test_ends(const Model& model, const Mode& mode, bool has_failed);

}  // namespace jetspan::detail
