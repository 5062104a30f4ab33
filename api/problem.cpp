#include "jetspan/problem.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/state.h"
#include "api/table_ranges.h"
#include "core/batch_callback.h"
#include "core/interruption.h"
#include "core/language/limits.h"
#include "io/problem_file.h"

namespace jetspan {
namespace {

using detail::Text;

Text labelled(std::string value, std::string label) {
  return {.value = std::move(value), .label = std::move(label)};
}

void assign(std::vector<detail::Entry>& entries, const std::string& name, Text value) {
  std::erase_if(entries, [&](const detail::Entry& entry) { return entry.name.value == name; });
  entries.push_back({labelled(name, value.label), std::move(value)});
}

TableFunction add_table(detail::Description& description, detail::TableEntry entry,
                        const TableOptions& options) {
  entry.interpolation = static_cast<detail::Grid::Interpolation>(options.interpolation);
  entry.holds_outside = options.holds_outside;
  return {description.tables.emplace_back(std::move(entry)).name.value};
}

}  // namespace

std::string Problem::State::adopt(const Expr& expression) {
  if (expression.parts())
    for (const auto& [name, text] : *expression.parts())
      if (adopted.insert(name).second)
        edit().definitions.push_back({{name}, labelled(text, "part of an expression")});
  return expression.text();
}

Text Problem::State::adopt(const Expr& expression, std::string label) {
  return labelled(adopt(expression), std::move(label));
}

std::shared_ptr<const detail::Compiled> Problem::State::configured() const {
  const std::scoped_lock lock(mutex_);
  if (!configured_)
    configured_ =
        std::make_shared<const detail::Compiled>(compile(description_, detail::Purpose::configuring));
  return configured_;
}

std::shared_ptr<const detail::Compiled> Problem::State::compiled(
    const std::function<bool()>& should_stop) const try {
  const std::scoped_lock lock(mutex_);
  const detail::Interruption interruption(should_stop);
  if (compiled_) return compiled_;
  auto fresh = std::make_shared<const detail::Compiled>(compile(description_));
  check_table_ranges(*fresh, nullptr, 0);
  compiled_ = std::move(fresh);
  return compiled_;
} catch (const detail::Interrupted&) {
  throw ResourceError(
      "max_seconds or an interruption ended the run while the problem was still being checked, so there is "
      "no solution");
}

Problem::Problem(const std::string& title) : state_(std::make_unique<State>()) {
  state_->edit().title = title;
}
Problem::Problem(const Problem& other) : Problem() { *this = other; }
Problem::~Problem() = default;

Problem& Problem::operator=(const Problem& other) {
  state_->edit() = other.state_->description();
  state_->adopted = other.state_->adopted;
  return *this;
}

Problem Problem::from_file(const std::filesystem::path& path) {
  Problem problem;
  problem.state_->edit() = detail::read_problem_file(path);
  return problem;
}

Problem Problem::from_text(const std::string& toml, const std::string& name,
                           const std::filesystem::path& folder) {
  if (toml.size() > detail::max_problem_bytes)
    throw InputError(
        fmt::format("{}: this is larger than the limit of {} MiB", name, detail::max_problem_bytes >> 20));
  Problem problem;
  problem.state_->edit() = detail::read_problem_text(toml, name, folder);
  return problem;
}

Expr Problem::coordinate(const std::string& name, const Expr& from, const Expr& to) {
  const std::string label = fmt::format("coordinate {}", name);
  state_->edit().ranges.push_back(
      {labelled(name, label), state_->adopt(from, label), state_->adopt(to, label)});
  return name;
}

void Problem::domain(const Shape& shape) {
  state_->edit().shape = labelled(shape.text_, "domain");
  add_shape(shape);
}

void Problem::axes(const std::vector<std::string>& names, bool axisymmetric) {
  state_->edit().axes.clear();
  for (const std::string& name : names) state_->edit().axes.push_back(labelled(name, "axes"));
  state_->edit().axisymmetric = axisymmetric;
}

Expr Problem::unknown(const std::string& name) {
  return add_unknown(state_->edit(), labelled(name, fmt::format("unknown {}", name)));
}

Expr Problem::unknown(const std::string& name, const Shape& region) {
  add_shape(region);
  return unknown(fmt::format("{} in {}", name, region.text_));
}

Expr Problem::output(const std::string& name, const Expr& value) {
  assign(state_->edit().outputs, name, state_->adopt(value, fmt::format("output {}", name)));
  return name;
}

void Problem::tolerance_for(const std::vector<Expr>& names) {
  std::vector<std::string> texts;
  for (const Expr& name : names) texts.push_back(name.text());
  set("solver.tolerance_for", fmt::format("[{}]", fmt::join(texts, ", ")));
}

TableFunction Problem::table(const std::string& name, const std::vector<std::vector<double>>& rows,
                             const TableOptions& options) {
  detail::TableEntry entry{
      labelled(name, fmt::format("table {}", name)), {}, rows.empty() ? 0 : static_cast<int>(rows[0].size())};
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (std::ssize(rows[row]) != entry.width)
      fail(entry.name, fmt::format("row {} has {} numbers, and the first has {}", row + 1, rows[row].size(),
                                   entry.width));
    entry.cells.insert(entry.cells.end(), rows[row].begin(), rows[row].end());
  }
  return add_table(state_->edit(), std::move(entry), options);
}

TableFunction Problem::table_file(const std::string& name, const std::filesystem::path& path,
                                  const std::vector<std::string>& columns, const TableOptions& options) {
  detail::Description& description = state_->edit();
  return add_table(description,
                   read_table_file(description, path, columns, labelled(name, fmt::format("table {}", name))),
                   options);
}

Expr Problem::make_complex() {
  state_->edit().complex = true;
  return "i";
}

Expr Problem::define(const std::string& name, const Expr& value) {
  const Text text = state_->adopt(value, fmt::format("definition of {}", name));
  state_->edit().definitions.push_back({labelled(name, text.label), text});
  return name;
}

Function vectorised(std::function<void(std::span<const double>, std::span<double>)> fill) {
  return detail::BatchCallback{std::move(fill)};
}

std::vector<std::string> Problem::coordinates() const { return state_->configured()->model.coordinates; }

Expr Problem::callback(const std::string& name, Function value, std::vector<Function> gradient) {
  if (!value || std::ranges::any_of(gradient, std::logical_not()))
    throw InputError(fmt::format("callback {}: a function is empty", name));
  state_->edit().callbacks.push_back(
      {labelled(name, fmt::format("callback {}", name)), std::move(value), std::move(gradient)});
  return name;
}

void Problem::equation(const Relation& relation) {
  const std::string left = state_->adopt(relation.left);
  equation(fmt::format("{} = {}", left, state_->adopt(relation.right)));
}

void Problem::equation(const Relation& relation, const Shape& region) {
  add_shape(region);
  const std::string left = state_->adopt(relation.left);
  equation(fmt::format("{} = {} in {}", left, state_->adopt(relation.right), region.text_));
}

void Problem::equation(const std::string& text) {
  std::vector<Text>& equations = state_->edit().equations;
  equations.push_back(labelled(text, fmt::format("equation {}", equations.size() + 1)));
}

void Problem::condition(const Relation& relation, const Place& place) {
  const std::string left = state_->adopt(relation.left);
  condition(fmt::format("{} = {}", left, state_->adopt(relation.right.placed(place))));
}

void Problem::condition(const Relation& relation) { condition(relation, {}); }

void Problem::condition(const std::string& text) {
  std::vector<Text>& conditions = state_->edit().conditions;
  conditions.push_back(labelled(text, fmt::format("condition {}", conditions.size() + 1)));
}

void Problem::history(const Relation& relation, const Expr& start) {
  const std::string left = state_->adopt(relation.left), right = state_->adopt(relation.right);
  condition(fmt::format("{} = {} before t = {}", left, right, state_->adopt(start)));
}

void Problem::periodic(const Expr& coordinate) { condition(fmt::format("periodic {}", coordinate.text())); }
void Problem::outgoing(const Expr& unknown) { condition(fmt::format("outgoing {}", unknown.text())); }

void Problem::guess(const Expr& unknown, const Expr& value) {
  assign(state_->edit().guesses, unknown.text(),
         state_->adopt(value, fmt::format("guess for {}", unknown.text())));
}

void Problem::exact(const Expr& unknown, const Expr& value) {
  assign(state_->edit().exact, unknown.text(), state_->adopt(value, fmt::format("exact {}", unknown.text())));
}

Expr Problem::fit(const std::string& name, const Expr& start) {
  assign(state_->edit().fitted, name, state_->adopt(start, fmt::format("fitted constant {}", name)));
  return name;
}

Expr Problem::fit_field(const std::string& name, const std::vector<Expr>& coordinates, const Expr& start) {
  const std::string label = fmt::format("fitted field {}", name);
  detail::FieldEntry entry{.name = labelled(name, label), .start = state_->adopt(start, label)};
  for (const Expr& coordinate : coordinates) entry.coordinates.push_back(labelled(coordinate.text(), label));
  std::vector<detail::FieldEntry>& fields = state_->edit().fields;
  std::erase_if(fields, [&](const detail::FieldEntry& old) { return old.name.value == name; });
  fields.push_back(std::move(entry));
  return name;
}

void Problem::data(const std::vector<std::string>& columns, const std::vector<std::vector<double>>& rows) {
  detail::DataEntry entry{.place =
                              labelled("", fmt::format("data {}", state_->description().data.size() + 1))};
  for (const std::string& column : columns) entry.columns.push_back(labelled(column, entry.place.label));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].size() != columns.size())
      fail(entry.place,
           fmt::format("row {} has {} numbers for {} columns", row + 1, rows[row].size(), columns.size()));
    entry.cells.insert(entry.cells.end(), rows[row].begin(), rows[row].end());
  }
  state_->edit().data.push_back(std::move(entry));
}

void Problem::data_file(const std::filesystem::path& path) {
  detail::Description& description = state_->edit();
  if (description.unknowns.empty() || (description.ranges.empty() && !description.shape))
    throw InputError("declare the coordinates and the unknowns before reading a data file");
  description.data.push_back(detail::read_data_file(description, path, labelled(path.string(), "data")));
}

Expr Problem::eigenvalue(const std::string& name, int count, const Expr& near) {
  const std::string label = fmt::format("eigenvalue {}", name);
  state_->edit().eigen = {labelled(name, label), state_->adopt(count, label), state_->adopt(near, label)};
  return name;
}

void Problem::set(const std::string& name, const Expr& value) {
  const Text text = state_->adopt(value, fmt::format("setting {}", name));
  set_value(state_->edit(), labelled(name, text.label), text);
}

Options Problem::options() const { return state_->configured()->options; }
std::string Problem::describe(const std::function<bool()>& cancelled) const {
  return printable(report(*state_->compiled(cancelled)));
}
std::vector<std::string> Problem::notes() const { return state_->compiled()->model.notes; }

}  // namespace jetspan
