// Reads a problem file's TOML into a description. What the strings say is left to `compile`.

#include "io/problem_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/language/limits.h"
#include "io/files.h"
#include "io/problem_shapes.h"
#include "io/table.h"
#include "io/toml_reader.h"

namespace jetspan::detail {
namespace {

using Names = TomlReader::Names;

Names top_level_keys() {
  return {"title", "unknowns", "complex", "equations", "conditions", "define", "domain", "shapes",
          "guess", "exact",    "fit",     "data",      "eigen",      "solver", "tables", "outputs"};
}

std::string_view advice_for(std::string_view line, std::string_view cause) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  const bool in_comment = line.starts_with('#');
  if (cause.find("depth") != std::string_view::npos) return "; that is the limit";
  if (cause.find("utf-8") != std::string_view::npos) return "; save the file as UTF-8";
  if (cause.find("\\r") != std::string_view::npos) return "; save the file with LF or CRLF line endings";
  if (has("\u201C") || has("\u201D") || has("\u2018")) return "; use straight quotes, \"like these\"";
  if (has("\u2212") && !has("\"")) return "; write a plain minus";
  if (has("\u00A0")) return "; this line holds a no-break space: retype its spaces";
  if (line.starts_with("```")) return "; remove the ``` lines around the problem";
  if (has("\\")) return "; a backslash starts an escape, and LaTeX is not read";
  if (!in_comment && !line.empty() && static_cast<unsigned char>(line[0]) >= 0x80)
    return "; put a name with such letters in quotes";
  if (has("=") && !has("\"") && cause.find("redefine") == std::string_view::npos)
    return "; write numbers as 0.5 or 1e-3, and put an expression in quotes, as in \"2*pi\"";
  if (cause.find("array") != std::string_view::npos)
    return "; each entry of a list is in quotes, with commas between them";
  return "";
}

toml::table parse_toml(const std::shared_ptr<const SourceFile>& file) {
  require_plain_text(file->name(), file->contents());
  check_key_parts(file);
  try {
    return toml::parse(masked(file->contents()));
  } catch (const toml::parse_error& error) {
    const auto line = static_cast<int>(error.source().begin.line);
    std::string_view source = file->from(line, 1);
    source = source.substr(0, source.find_first_of("\r\n"));
    throw PlacedError(fmt::format("{}:{}:{}: this is not valid TOML ({}){}\n    {:.140}", file->name(), line,
                                  error.source().begin.column, unmasked(error.description()),
                                  advice_for(source, error.description()), source));
  }
}

class ProblemReader : TomlReader {
 public:
  ProblemReader(std::shared_ptr<const SourceFile> file, std::optional<std::filesystem::path> folder)
      : TomlReader(std::move(file), std::move(folder)) {}

  Description read() {
    const toml::table root = parse_toml(file_);
    Description& problem = problem_;
    problem.start = {"", file_, 1, 1};
    allow_keys(root, top_level_keys(), "a problem file");
    if (const auto* node = root.get("title")) problem.title = string(*node, "title").value;
    if (const auto* node = root.get("complex")) {
      if (!node->is_boolean()) refuse(*node, "complex must be true or false, without quotes");
      problem.complex = node->as_boolean()->get();
    }
    for (Text& text : strings(root, "unknowns")) add_unknown(problem, std::move(text));
    problem.equations = strings(root, "equations");
    problem.conditions = strings(root, "conditions");
    problem.definitions = entries(root, "define");
    problem.guesses = entries(root, "guess");
    problem.exact = entries(root, "exact");
    for (const auto& [name, node] : section(root, "fit")) read_fit_entry(name, *node);
    problem.outputs = entries(root, "outputs");
    for (const auto& [name, node] : section(root, "tables")) read_table_entry(name, *node);
    for (const auto& [name, node] : section(root, "domain")) read_domain_entry(name, *node);
    for (const auto& [name, node] : section(root, "shapes")) read_shape(*this, name, *node, problem);
    for (const auto& [name, node] : section(root, "solver")) read_setting(name, *node);
    if (const auto* node = root.get("eigen")) read_eigen(table(*node, "eigen"));
    if (const auto* node = root.get("data")) {
      if (const auto* list = node->as_array())
        for (const toml::node& entry : *list) read_data(table(entry, "data"));
      else
        read_data(table(*node, "data"));
    }
    return std::move(problem);
  }

 private:
  Members section(const toml::table& root, std::string_view name) const {
    if (!root.contains(name)) return {};
    Members found = members(table(*root.get(name), name));
    for (const auto& [key, node] : found) refuse_if_misplaced(key, *node);
    return found;
  }

  // A list is a vector.
  Text expression(const toml::node& node) const {
    if (!node.is_array()) return scalar(node);
    std::vector<std::string> parts;
    for (const toml::node& part : *node.as_array()) parts.push_back(expression(part).value);
    return text_at(node.source(), fmt::format("[{}]", fmt::join(parts, ", ")));
  }

  std::vector<Entry> entries(const toml::table& root, std::string_view name) const {
    std::vector<Entry> found;
    for (const auto& [key, node] : section(root, name)) found.push_back({key, expression(*node)});
    return found;
  }

  void read_domain_entry(const Text& name, const toml::node& node) {
    if (name.value == "shape") {
      problem_.shape = string(node, "shape, which combines names from [shapes],");
      return;
    }
    if (name.value == "axisymmetric" && !node.is_array()) {
      if (!node.is_boolean()) refuse(node, "axisymmetric must be true or false, without quotes");
      problem_.axisymmetric = node.as_boolean()->get();
      return;
    }
    if (name.value == "axes") {
      for (const toml::node& axis : list(node, R"(["r", "z"])"))
        problem_.axes.push_back(string(axis, "the name of an axis"));
      return;
    }
    if (const std::string near = suggestion(name.value, Names{"shape", "axisymmetric"});
        !node.is_array() && !near.empty())
      fail(name, fmt::format("'{}' is no key of [domain]{}", name.value, near));
    const auto end = [&](const toml::node& own) {
      const double value = own.is_floating_point() ? own.as_floating_point()->get() : 0;
      return std::isinf(value) ? text_at(own.source(), value > 0 ? "1/0" : "-1/0") : scalar(own);
    };
    const toml::array& ends = list(node, fmt::format("{} = [0, 1], with two ends,", name.value), 2);
    problem_.ranges.push_back({name, end(ends[0]), end(ends[1])});
  }

  void read_fit_entry(const Text& name, const toml::node& node) {
    if (!node.is_table()) {
      problem_.fitted.push_back({name, expression(node)});
      return;
    }
    const toml::table& keys = *node.as_table();
    allow_keys(keys, {"field", "start"}, "a fitted field");
    required(keys, "field", name);
    problem_.fields.push_back({name, strings(keys, "field"), scalar(required(keys, "start", name))});
  }

  std::size_t choice(const toml::table& keys, std::string_view key, const Names& choices) const {
    if (!keys.contains(key)) return 0;
    const Text word = string(*keys.get(key), key);
    const std::size_t place = std::ranges::find(choices, word.value) - choices.begin();
    if (place == choices.size())
      fail(word, fmt::format("{} cannot be '{}'{}", key, word.value,
                             suggestion_or_list(word.value, choices, "it can be")));
    return place;
  }

  void read_table_entry(const Text& name, const toml::node& node) {
    if (!node.is_table())
      refuse(node, R"(a table is written as { file = "air.csv" } or { rows = [[0, 1], [2, 3]] })");
    const toml::table& keys = *node.as_table();
    allow_keys(keys, {"file", "rows", "columns", "interpolation", "outside"}, "a table");
    if (keys.contains("file") == keys.contains("rows") || (keys.contains("rows") && keys.contains("columns")))
      fail(name, "a table takes either 'rows', or a 'file' of which 'columns' may pick some");
    TableEntry table{name};
    if (const auto* file = keys.get("file")) {
      Names columns;
      for (const Text& column : strings(keys, "columns")) columns.push_back(column.value);
      table = read_table_file(problem_, path(*file), columns, name);
    } else {
      for (const toml::node& row : list(*keys.get("rows"), "[[0, 1], [2, 3]]")) {
        const toml::array& cells = list(row, "[0, 1], as long as the other rows,", table.width);
        table.width = static_cast<int>(cells.size());
        for (const toml::node& cell : cells) {
          if (!cell.is_number()) refuse(cell, "a table holds numbers, without quotes");
          table.cells.push_back(number(cell));
        }
      }
    }
    table.interpolation = static_cast<Grid::Interpolation>(
        choice(keys, "interpolation", {Grid::interpolation_names.begin(), Grid::interpolation_names.end()}));
    table.holds_outside = choice(keys, "outside", {"error", "hold"}) == 1;
    problem_.tables.push_back(std::move(table));
  }

  void read_setting(const Text& name, const toml::node& node) {
    Setting setting{.name = name, .is_list = node.is_array()};
    if (setting.is_list)
      setting.values = scalars(node, "");
    else if (const auto* flag = node.as_boolean())
      setting.values = {text_at(node.source(), flag->get() ? "true" : "false")};
    else
      setting.values = {scalar(node)};
    problem_.settings.push_back(std::move(setting));
  }

  void read_eigen(const toml::table& keys) {
    allow_keys(keys, {"value", "count", "near"}, "[eigen]");
    EigenEntry& eigen = problem_.eigen.emplace();
    eigen.value =
        string(required(keys, "value", text_at(keys.source(), "[eigen]")), "value, the eigenvalue's name,");
    if (const auto* node = keys.get("count")) eigen.count = scalar(*node);
    if (const auto* node = keys.get("near")) eigen.near = scalar(*node);
  }

  void read_data(const toml::table& keys) {
    allow_keys(keys, {"file", "columns", "rows"}, "[[data]]");
    const Text place = text_at(keys.source(), "[[data]]");
    if (const auto* node = keys.get("file")) {
      if (keys.size() > 1)
        fail(place, "[[data]] takes either 'file', whose header names the columns, or 'columns' with 'rows'");
      DataEntry data = read_data_file(problem_, path(*node), string(*node, "file"));
      problem_.data.push_back(std::move(data));
      return;
    }
    DataEntry data{.place = place, .columns = strings(keys, "columns"), .file = file_->name()};
    if (data.columns.empty()) fail(place, "[[data]] needs 'file', or 'columns' with 'rows'");
    const std::string example =
        fmt::format("[{}], with a number for each column,",
                    fmt::join(std::vector<int>(std::min<std::size_t>(data.columns.size(), 9)), ", "));
    for (const toml::node& row : list(required(keys, "rows", place), "[[0, 1], [2, 3]]")) {
      data.lines.push_back(static_cast<int>(row.source().begin.line));
      for (const toml::node& cell : list(row, example, data.columns.size())) read_cell(data, cell);
    }
    problem_.data.push_back(std::move(data));
  }

  void read_cell(DataEntry& data, const toml::node& cell) const {
    if (!cell.is_number())
      if (Text text = scalar(cell); !text.value.empty()) data.formulas[data.cells.size()] = std::move(text);
    data.cells.push_back(number(cell));
  }

  Description problem_;
};

}  // namespace

Description read_problem_file(const std::filesystem::path& path) {
  Description description =
      read_problem_text(read_file(path, max_problem_bytes), path.string(), path.parent_path());
  description.files.push_back(std::filesystem::absolute(path));
  return description;
}

Description read_problem_text(std::string text, const std::string& name,
                              const std::optional<std::filesystem::path>& folder) {
  return ProblemReader(std::make_shared<const SourceFile>(name, std::move(text)), folder).read();
}

TableEntry read_table_file(Description& description, const std::filesystem::path& path,
                           const std::vector<std::string>& columns, const Text& name) {
  const std::string contents = with_place(name, 0, [&] { return read_file(path, max_table_bytes); });
  Table table = read_table(path.string(), contents, {columns});
  description.files.push_back(std::filesystem::absolute(path));
  description.notes.insert(description.notes.end(), table.notes.begin(), table.notes.end());
  for (std::size_t cell = 0; cell < table.cells.size(); ++cell)
    if (std::isnan(table.cells[cell]))
      throw PlacedError(fmt::format("{}:{}:1: this row has no {}; fill it in or remove the row",
                                    path.string(), table.lines[cell / table.columns.size()],
                                    table.columns[cell % table.columns.size()]));
  return {name, std::move(table.cells), static_cast<int>(table.columns.size())};
}

DataEntry read_data_file(Description& description, const std::filesystem::path& path, const Text& place) {
  TableRequest request{.optional = real_unknown_names(description)};
  for (const Text& name : coordinate_names(description)) {
    const auto has_it = [&](const Text& unknown) {
      return has_coordinate(description, unknown.value, name.value);
    };
    (std::ranges::all_of(description.unknowns, has_it) ? request.required : request.optional)
        .push_back(name.value);
  }
  request.optional.emplace_back("sigma");
  const std::string contents = with_place(place, 0, [&] { return read_file(path, max_table_bytes); });
  Table table = read_table(path.string(), contents, request);
  description.files.push_back(std::filesystem::absolute(path));

  DataEntry data{.place = place,
                 .cells = std::move(table.cells),
                 .file = path.string(),
                 .lines = std::move(table.lines)};
  for (const std::string& column : table.columns)
    data.columns.push_back({column, place.file, place.line, place.column, place.label});
  description.notes.insert(description.notes.end(), table.notes.begin(), table.notes.end());
  if (!table.ignored.empty())
    description.notes.push_back(
        fmt::format("{}: these columns name no coordinate or unknown, nor sigma, and are ignored: {}",
                    data.file, fmt::join(table.ignored, ", ")));
  return data;
}

}  // namespace jetspan::detail
