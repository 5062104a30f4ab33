#pragma once

// The small languages within an SVG's attributes.

#include "io/shapes/pen.h"

namespace jetspan::detail {

/// Numbers with blanks or commas between them.
std::vector<double> svg_numbers(std::string_view text, const Pen& pen);
Affine svg_transform(std::string_view text, const Pen& pen);
void draw_svg_path(std::string_view text, Pen& pen, const Pen::Setting& setting);

}  // namespace jetspan::detail
