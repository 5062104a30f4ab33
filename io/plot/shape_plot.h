#pragma once

#include <string>

#include "core/model.h"

namespace jetspan::detail {

/// An SVG document of a domain's space, with each place where conditions hold in a colour of its own. A solid
/// is seen from two opposite sides. Throws InputError unless space has one to three axes.
std::string shape_svg(const Model& model, const std::string& title);

}  // namespace jetspan::detail
