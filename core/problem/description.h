#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/language/scope.h"
#include "core/problem/shape_entry.h"

namespace jetspan::detail {

struct Entry {
  Text name, value;
};

struct RangeEntry {
  Text name, from, to;
  std::optional<double> length;  ///< Of the map of an infinite range, if a saved solution has settled it.
};

/// A function under `[fit]`.
struct FieldEntry {
  Text name;
  std::vector<Text> coordinates;
  Text start;
};

/// Readings. Columns name coordinates, unknowns or `sigma`.
struct DataEntry {
  Text place;
  std::vector<Text> columns;
  std::vector<double> cells;             ///< Row by row. NaN where a reading is missing.
  std::map<std::size_t, Text> formulas;  ///< Cells that are constant expressions.
  std::string file;                      ///< That holds the rows, if any does.
  std::vector<int> lines;                ///< Of each row in `file`.
};

struct TableEntry {
  Text name;
  std::vector<double> cells;  ///< Row by row.
  int width = 0;
  Grid::Interpolation interpolation = Grid::Interpolation::linear;
  bool holds_outside = false;
};

struct EigenEntry {
  Text value;
  Text count{"1"}, near{"0"};
};

struct Setting {
  Text name;
  std::vector<Text> values;
  bool is_list = false;
};

/// A problem as it was stated, by a file or by a program. Nothing in it has been checked.
struct Description {
  Text start;  ///< The place for faults of the problem as a whole.
  std::string title;
  bool complex = false;
  std::vector<Text> unknowns, equations, conditions;
  std::vector<Entry> definitions, guesses, exact, fitted, outputs;
  std::map<std::string, Text> regions;                 ///< Of the unknowns that have one.
  std::map<std::string, std::vector<Text>> arguments;  ///< Of those that name their coordinates.
  std::vector<FieldEntry> fields;
  int field_level = FieldFit::levels - 1;
  std::vector<TableEntry> tables;
  std::vector<Text> axes;
  bool axisymmetric = false;
  std::vector<CallbackDefinition> callbacks;
  std::optional<Text> shape;
  std::vector<RangeEntry> ranges;
  std::vector<ShapeEntry> shapes;
  std::vector<DataEntry> data;
  std::optional<EigenEntry> eigen;
  std::vector<Setting> settings;
  std::vector<std::string> notes;            ///< From reading it.
  std::vector<std::filesystem::path> files;  ///< That it was read from, as absolute paths.
};

/// A name, "NAME in REGION" or "NAME(COORDINATES)". Returns the name.
std::string add_unknown(Description& description, Text text);

/// The shape's coordinates, then the ranges'.
std::vector<Text> coordinate_names(const Description& description);
/// Whether an unknown is a function of a coordinate.
bool has_coordinate(const Description& description, const std::string& unknown,
                    const std::string& coordinate);
/// With each complex unknown p as p_re and p_im.
std::vector<std::string> real_unknown_names(const Description& description);

/// Replaces a definition, a fitted constant's start, or, for "solver.NAME", a setting.
void set_value(Description& description, const Text& name, const Text& value);

}  // namespace jetspan::detail
