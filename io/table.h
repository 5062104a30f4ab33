#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jetspan::detail {

/// The columns that were asked for, of a file of numbers under a header.
struct Table {
  std::vector<std::string>
      columns;                ///< The required ones in their order, then the optional ones that it has.
  std::vector<double> cells;  ///< Row by row. NaN where a value is missing.
  std::vector<int> lines;     ///< Of each row.
  std::vector<std::string> ignored;  ///< The header's other names.
  std::vector<std::string> notes;
};

struct TableRequest {
  std::vector<std::string> required, optional;  ///< With neither, every column is wanted.
  /// Names that are not wanted, but that must not be taken for a wanted one in another letter case.
  std::vector<std::string> reserved;
};

/// Reads CSV and its relatives as people save them; docs/problem-files.md lists the forms. Throws InputError
/// with `name`, a line and a column for a cell that is no number or could be two different ones.
Table read_table(const std::string& name, std::string_view contents, const TableRequest& request);

}  // namespace jetspan::detail
