#pragma once

// Files of drawings and of surfaces. Each reader throws InputError, with `name` and the line.

#include <string>
#include <string_view>

#include "core/geometry/drawing.h"
#include "core/geometry/triangle_mesh.h"

namespace jetspan::detail {

constexpr std::size_t max_shape_file_bytes = std::size_t{1} << 30;
/// Of blocks in blocks, and of an SVG's groups.
constexpr int max_drawing_nesting = 100;

struct DrawingFile {
  Drawing drawing;
  std::string units;    ///< As the file states them, if it does.
  std::string ignored;  ///< What it holds besides outlines, for a person to read.
};

DrawingFile read_dxf(const std::string& name, std::string_view contents);
/// Its y is turned upwards.
DrawingFile read_svg(const std::string& name, std::string_view contents);

/// Binary or text. If a text has several solids, each is a group.
FacetList read_stl(const std::string& name, std::string_view contents);
FacetList read_obj(const std::string& name, std::string_view contents);
/// With all digits.
std::string obj_text(const FacetList& list);

}  // namespace jetspan::detail
