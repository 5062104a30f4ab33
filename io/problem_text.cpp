// Writes a description as a problem file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/problem_file.h"

namespace jetspan::detail {
namespace {

std::string quoted(const Text& text) {
  std::string result = "\"";
  for (const char byte : text.value) {
    if (static_cast<unsigned char>(byte) < ' ' || byte == '"' || byte == '\\' || byte == '\x7F')
      result += fmt::format("\\u{:04X}", static_cast<int>(byte));
    else
      result += byte;
  }
  return result + '"';
}

std::string list(const std::vector<Text>& texts) {
  std::vector<std::string> items;
  for (const Text& text : texts) items.push_back(quoted(text));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string section(std::string_view name, const std::vector<Entry>& entries) {
  if (entries.empty()) return "";
  std::string text = fmt::format("\n[{}]\n", name);
  for (const Entry& entry : entries)
    text += fmt::format("{} = {}\n", quoted(entry.name), quoted(entry.value));
  return text;
}

std::string shape_keys(const ShapeEntry& shape) {
  switch (shape.type) {
    case ShapeEntry::Type::box:
      return fmt::format(R"(type = "box", min = {}, max = {})", list(shape.first), list(shape.second));
    case ShapeEntry::Type::ball:
      return fmt::format(R"(type = "ball", center = {}, radius = {})", list(shape.first),
                         quoted(shape.radius));
    case ShapeEntry::Type::cylinder:
      return fmt::format(R"(type = "cylinder", from = {}, to = {}, radius = {})", list(shape.first),
                         list(shape.second), quoted(shape.radius));
    case ShapeEntry::Type::curve:
      return fmt::format(R"(type = "curve", s = {}, x = {}, y = {})", list(shape.first),
                         quoted(shape.second[0]), quoted(shape.second[1]));
    default: break;
  }
  std::vector<std::string> corners;
  for (std::size_t k = 0; k < shape.first.size(); ++k)
    corners.push_back(list({shape.first[k], shape.second[k]}));
  return fmt::format(R"(type = "polygon", points = [{}])", fmt::join(corners, ", "));
}

std::string table_section(const TableEntry& table) {
  std::string text =
      fmt::format("\n[tables.{}]\ninterpolation = \"{}\"\noutside = \"{}\"\nrows = [\n", quoted(table.name),
                  Grid::interpolation_names.at(static_cast<std::size_t>(table.interpolation)),
                  table.holds_outside ? "hold" : "error");
  for (std::size_t first = 0; first < table.cells.size(); first += table.width)
    text +=
        fmt::format("  [{:.17e}],\n", fmt::join(std::span(table.cells).subspan(first, table.width), ", "));
  return text + "]\n";
}

std::string data_section(const DataEntry& data) {
  std::string text = fmt::format("\n[[data]]\ncolumns = {}\nrows = [\n", list(data.columns));
  const std::size_t width = data.columns.size();
  for (std::size_t cell = 0; cell < data.cells.size(); ++cell) {
    const auto formula = data.formulas.find(cell);
    text += cell % width == 0 ? "  [" : ", ";
    text += formula == data.formulas.end() ? fmt::format("{}", data.cells[cell]) : quoted(formula->second);
    if (cell % width == width - 1) text += "],\n";
  }
  return text + "]\n";
}

}  // namespace

std::string problem_text(const Description& description) {
  std::vector<Text> unknowns = description.unknowns;
  for (Text& name : unknowns)
    if (const auto region = description.regions.find(name.value); region != description.regions.end())
      name.value += " in " + region->second.value;
  std::string text =
      fmt::format("complex = {}\nunknowns = {}\nequations = {}\nconditions = {}\n", description.complex,
                  list(unknowns), list(description.equations), list(description.conditions));
  text += section("define", description.definitions);
  text += section("outputs", description.outputs);
  for (const TableEntry& table : description.tables) text += table_section(table);
  text += "\n[domain]\n";
  if (!description.axes.empty()) text += fmt::format("axes = {}\n", list(description.axes));
  if (description.axisymmetric) text += "axisymmetric = true\n";
  if (description.shape) text += fmt::format("shape = {}\n", quoted(*description.shape));
  for (const RangeEntry& range : description.ranges)
    text += fmt::format("{} = {}\n", quoted(range.name), list({range.from, range.to}));
  if (!description.shapes.empty()) text += "\n[shapes]\n";
  for (const ShapeEntry& shape : description.shapes)
    text += fmt::format("{} = {{ {} }}\n", quoted(shape.name), shape_keys(shape));
  text += section("guess", description.guesses) + section("exact", description.exact) +
          section("fit", description.fitted);
  if (const auto& eigen = description.eigen)
    text += fmt::format("\n[eigen]\nvalue = {}\ncount = {}\nnear = {}\n", quoted(eigen->value),
                        quoted(eigen->count), quoted(eigen->near));
  if (!description.settings.empty()) text += "\n[solver]\n";
  for (const Setting& setting : description.settings)
    text += fmt::format("{} = {}\n", quoted(setting.name),
                        setting.is_list ? list(setting.values) : quoted(setting.values[0]));
  for (const DataEntry& data : description.data) text += data_section(data);
  return text;
}

}  // namespace jetspan::detail
