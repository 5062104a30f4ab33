#pragma once

#include "core/model.h"
#include "core/problem/description.h"

namespace jetspan::detail {

/// What `jetspan check` says of the domain's shape, and of the files of all shapes. It has no lines without
/// either.
std::vector<std::string> shape_report(const Description& description, const Model& model);

}  // namespace jetspan::detail
