#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/formula.h"
#include "core/language/limits.h"
#include "core/problem/draft.h"

namespace jetspan::detail {
namespace {

class DataReader {
 public:
  DataReader(Draft& draft, const DataEntry& data)
      : draft_(draft), model_(draft.model), data_(data), cells_(data.cells) {
    for (const auto& [cell, text] : data.formulas) cells_[cell] = draft.scope.number(text);
    for (const Text& column : data.columns) add_column(column);
    for (const std::string& name : model_.coordinates) axes_.push_back(column_named(name));
    if (row_count() > max_data_rows)
      fail(data.place, fmt::format("the data have {} rows, and the limit is {}", row_count(), max_data_rows));
  }

  void add_to_model() {
    const std::size_t before = model_.observations.size();
    for (int unknown = 0; unknown < model_.unknown_count(); ++unknown)
      if (const int column = column_named(model_.unknowns[unknown]); column >= 0)
        if (Observations readings = read(unknown, column); !readings.values.empty())
          model_.observations.push_back(std::move(readings));
    if (model_.observations.size() == before)
      fail(data_.place, fmt::format("the data hold no reading; they need rows, and a column named {}",
                                    fmt::join(model_.unknowns, " or ")));
  }

 private:
  std::size_t row_count() const { return cells_.size() / columns_.size(); }

  int column_named(const std::string& name) const {
    const auto found = std::ranges::find(columns_, name);
    return found == columns_.end() ? -1 : static_cast<int>(found - columns_.begin());
  }

  void add_column(const Text& column) {
    std::vector<std::string> known = model_.coordinates;
    known.insert(known.end(), model_.unknowns.begin(), model_.unknowns.end());
    if (std::ranges::count(known, "sigma") == 0 && column.value == "sigma")
      sigma_ = static_cast<int>(columns_.size());
    known.emplace_back("sigma");
    if (std::ranges::count(known, column.value) == 0)
      fail(column, fmt::format("the column '{}' is no coordinate or unknown{}", column.value,
                               suggestion_or_list(column.value, known, "columns can be")));
    if (column_named(column.value) >= 0)
      fail(column, fmt::format("there are two columns '{}'", column.value));
    columns_.push_back(column.value);
  }

  [[noreturn]] void refuse(std::size_t row, std::string_view message) const {
    if (data_.file.empty()) fail(data_.place, fmt::format("row {} of the data: {}", row + 1, message));
    throw PlacedError(fmt::format("{}:{}:1: {}", data_.file, data_.lines[row], message));
  }

  /// The axes whose columns tell where a reading is.
  Axes located_axes(int unknown) const {
    const Axes axes = draft_.scope.axes_of(unknown);
    for (int axis = 0; axis < model_.dimension(); ++axis) {
      const std::string& name = model_.coordinates[axis];
      if ((axes >> axis & 1U) == 0) continue;
      if (axes_[axis] < 0)
        fail(data_.place, fmt::format("the data have no column for the coordinate {}", name));
      if (model_.map_of(axis).moves)
        fail(data_.place,
             fmt::format("the range of {} moves, so readings can only be of unknowns that lack it, "
                         "such as the end itself",
                         name));
    }
    return axes;
  }

  Observations read(int unknown, int column) const {
    const Axes axes = located_axes(unknown);
    Observations readings{.unknown = unknown, .points = {.dimension = model_.dimension()}};
    std::vector<double> point = inner_point(model_.domain);
    const Formula growth(draft_.graph(), draft_.growths[unknown]);
    for (std::size_t row = 0; row < row_count(); ++row) {
      const double* cells = &cells_[row * columns_.size()];
      if (std::isnan(cells[column])) continue;
      if (!std::isfinite(cells[column]))
        refuse(row, "the reading is infinite; leave the cell empty if it is missing");
      for (std::size_t axis = 0; axis < point.size(); ++axis) {
        if ((axes >> axis & 1U) == 0) continue;
        point[axis] = model_.map_of(static_cast<int>(axis)).reference(cells[axes_[axis]]);
        if (std::isnan(point[axis]))
          refuse(row, fmt::format("this reading has no {}; fill it in or remove the row",
                                  model_.coordinates[axis]));
      }
      if (!model_.domain.contains(point))
        refuse(row, fmt::format("the reading at {} is outside the domain; remove the row or widen the domain",
                                point_text(model_, point)));
      if (sigma_ >= 0 && !(cells[sigma_] > 0 && std::isfinite(cells[sigma_])))
        refuse(row, "sigma must be a positive number for every reading");
      readings.points.push_back(point);
      const double factor = growth({.coordinates = point});
      readings.values.push_back(cells[column] / factor);
      if (sigma_ >= 0) readings.sigmas.push_back(cells[sigma_] / factor);
    }
    return readings;
  }

  Draft& draft_;
  Model& model_;
  const DataEntry& data_;
  std::vector<double> cells_;
  std::vector<std::string> columns_;
  std::vector<int> axes_;  ///< The column of each coordinate.
  int sigma_ = -1;
};

}  // namespace

void add_observations(Draft& draft) {
  for (const DataEntry& data : draft.description.data) DataReader(draft, data).add_to_model();
}

}  // namespace jetspan::detail
