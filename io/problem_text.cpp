// Writes a description as a problem file.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/problem_file.h"
#include "io/problem_shape_text.h"
#include "io/toml_text.h"

namespace jetspan::detail {
namespace {

std::string section(std::string_view name, const std::vector<Entry>& entries) {
  if (entries.empty()) return "";
  std::string text = fmt::format("\n[{}]\n", name);
  for (const Entry& entry : entries)
    text += fmt::format("{} = {}\n", quoted(entry.name), quoted(entry.value));
  return text;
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
  std::string text = fmt::format("\n[[data]]\ncolumns = {}\nrows = [\n", quoted_list(data.columns));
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
  for (Text& name : unknowns) {
    const auto region = description.regions.find(name.value);
    if (const auto named = description.arguments.find(name.value); named != description.arguments.end()) {
      std::vector<std::string> coordinates;
      for (const Text& coordinate : named->second) coordinates.push_back(coordinate.value);
      name.value += fmt::format("({})", fmt::join(coordinates, ", "));
    }
    if (region != description.regions.end()) name.value += " in " + region->second.value;
  }
  std::string text = fmt::format("complex = {}\nunknowns = {}\nequations = {}\nconditions = {}\n",
                                 description.complex, quoted_list(unknowns),
                                 quoted_list(description.equations), quoted_list(description.conditions));
  text += section("define", description.definitions);
  text += section("outputs", description.outputs);
  for (const TableEntry& table : description.tables) text += table_section(table);
  text += "\n[domain]\n";
  if (!description.axes.empty()) text += fmt::format("axes = {}\n", quoted_list(description.axes));
  if (description.axisymmetric) text += "axisymmetric = true\n";
  if (description.shape) text += fmt::format("shape = {}\n", quoted(*description.shape));
  for (const RangeEntry& range : description.ranges)
    text += fmt::format("{} = {}\n", quoted(range.name), quoted_list({range.from, range.to}));
  if (!description.shapes.empty()) text += "\n[shapes]\n";
  for (const ShapeEntry& shape : description.shapes)
    text += fmt::format("{} = {{ {} }}\n", quoted(shape.name), shape_keys(shape));
  text += section("guess", description.guesses) + section("exact", description.exact) +
          section("fit", description.fitted);
  for (const FieldEntry& field : description.fields)
    text += fmt::format("\n[fit.{}]\nfield = {}\nstart = {}\n", quoted(field.name),
                        quoted_list(field.coordinates), quoted(field.start));
  if (const auto& eigen = description.eigen)
    text += fmt::format("\n[eigen]\nvalue = {}\ncount = {}\nnear = {}\n", quoted(eigen->value),
                        quoted(eigen->count), quoted(eigen->near));
  if (!description.settings.empty()) text += "\n[solver]\n";
  for (const Setting& setting : description.settings)
    text += fmt::format("{} = {}\n", quoted(setting.name),
                        setting.is_list ? quoted_list(setting.values) : quoted(setting.values[0]));
  for (const DataEntry& data : description.data) text += data_section(data);
  return text;
}

}  // namespace jetspan::detail
