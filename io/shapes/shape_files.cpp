#include "io/shapes/shape_files.h"

#include <fmt/format.h>

#include <set>

#include "core/language/counted.h"
#include "io/files.h"
#include "io/shapes/lines.h"
#include "io/shapes/readers.h"
#include "io/table.h"

namespace jetspan::detail {
namespace {

void read_corners(ShapeEntry& shape, const std::string& name, std::string_view contents) {
  Table table;
  try {
    table = read_table(name, contents, {});
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): other columns need not hold numbers.
  }
  if (table.columns.size() != 2) table = read_table(name, contents, {{"x", "y"}});
  const std::size_t first =
      lower_case(table.columns[0]) == "y" && lower_case(table.columns[1]) == "x" ? 1 : 0;
  std::vector<Vector2> corners;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const Vector2& corner =
        corners.emplace_back(Vector2{table.cells[2 * row + first], table.cells[2 * row + 1 - first]});
    if (std::isnan(corner[0] + corner[1]))
      refuse_line(name, table.lines[row], "this corner lacks a coordinate");
  }
  shape.origin = counted(corners.size(), "corner");
  shape.corners = std::make_shared<const std::vector<Vector2>>(std::move(corners));
}

void keep_only(Drawing& drawing, std::span<const std::string> only) {
  std::set<std::string> known;
  for (const std::vector<std::string>& label : drawing.labels) known.insert(label.begin(), label.end());
  std::vector<std::string> wanted;
  for (const std::string& part : only) {
    wanted.push_back(part_name(part, known.contains(part_name(part, "id_")) ? "id_" : "layer_"));
    if (!known.contains(wanted.back()))
      throw InputError(fmt::format(
          "the drawing has no outline under '{}'{}", part,
          suggestion_or_list(part, std::vector(known.begin(), known.end()), "it has some under")));
  }
  std::erase_if(drawing.strokes, [&](const Stroke& stroke) {
    const std::vector<std::string>& label = drawing.labels[stroke.label];
    return std::ranges::find_first_of(label, wanted) == label.end();
  });
}

void take_drawing(ShapeEntry& shape, DrawingFile file, std::span<const std::string> only) {
  if (!only.empty()) keep_only(file.drawing, only);
  const std::string ignored = file.ignored.empty() ? "" : "; ignored: " + file.ignored;
  if (file.drawing.strokes.empty()) throw InputError("the drawing has no outline" + ignored);
  shape.origin =
      fmt::format("{}; {}{}", counted(file.drawing.strokes.size(), "line or curve", "lines and curves"),
                  file.units.empty() ? "it states no units" : "its units are " + file.units, ignored);
  shape.drawing = std::make_shared<const Drawing>(std::move(file.drawing));
}

void take_facets(ShapeEntry& shape, FacetList list) {
  const std::size_t given = list.triangles.size();
  shape.mesh = std::make_shared<const TriangleMesh>(std::move(list));
  const TriangleMesh& mesh = *shape.mesh;
  shape.origin = fmt::format("{} facets, {}", mesh.size(), counted(mesh.body_count(), "body", "bodies"));
  if (mesh.cavity_count() > 0) shape.origin += ", " + counted(mesh.cavity_count(), "cavity", "cavities");
  shape.origin += "; it states no units";
  if (const std::size_t dropped = given - mesh.size(); dropped > 0)
    shape.origin += fmt::format("; ignored: {} collapsed, repeated or between bodies", dropped);
}

}  // namespace

void read_shape_file(ShapeEntry& shape, const std::filesystem::path& path,
                     std::span<const std::string> only) {
  const std::string name = path.string(), ending = lower_case(path.extension().string());
  const bool is_drawing = ending == ".dxf" || ending == ".svg",
             is_surface = ending == ".stl" || ending == ".obj";
  const bool fits = shape.type == ShapeEntry::Type::drawing   ? is_drawing
                    : shape.type == ShapeEntry::Type::surface ? is_surface
                                                              : !is_drawing && !is_surface;
  if (!fits)
    throw InputError(
        fmt::format("{} does not suit this type of shape: a drawing takes a .dxf or .svg file, a surface an "
                    ".stl or .obj file, and a polygon a table",
                    name));
  const std::string contents = read_file(path, max_shape_file_bytes);
  if (is_drawing)
    take_drawing(shape, (ending == ".dxf" ? read_dxf : read_svg)(name, contents), only);
  else if (is_surface)
    take_facets(shape, (ending == ".stl" ? read_stl : read_obj)(name, contents));
  else
    read_corners(shape, name, contents);
  shape.origin = fmt::format("{}: {}", path.filename().string(), shape.origin);
}

}  // namespace jetspan::detail
