#include "io/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/language/text.h"
#include "io/files.h"
#include "io/numbers.h"

namespace jetspan::detail {
namespace {

// With one column any separator fits, and the first leaves decimal commas whole. ' ' is any run of blanks.
constexpr std::string_view separators = ";\t,| ";
constexpr int max_lines_above_header = 1000;

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

// Spreadsheets' error values start with '#' too.
bool is_comment(std::string_view text) {
  constexpr std::string_view errors[] = {"#N/A", "#DIV/0", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
  if (text.starts_with('%') || text.starts_with("//") || text.starts_with("```")) return true;
  return text.starts_with('#') &&
         std::ranges::none_of(errors, [&](std::string_view error) { return text.starts_with(error); });
}

struct Cell {
  std::string_view text;
  std::size_t column = 1;
};

// Splits text into records, as RFC 4180 does.
class Records {
 public:
  Records(std::string_view text, char separator, int line = 1)
      : separator_(separator), rest_(text), next_line_(line) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  int line() const { return line_; }
  int next_line() const { return next_line_; }
  bool has_open_quote() const { return open_quote_; }

  void skip_line() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_of("\r\n")));
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
    ++next_line_;
  }

  /// The next record that is neither empty nor a comment.
  bool next(std::vector<Cell>& cells) {
    while (!at_end()) {
      read(cells);
      if (std::ranges::any_of(cells, [](const Cell& cell) { return !cell.text.empty(); })) return true;
    }
    return false;
  }

  void read(std::vector<Cell>& cells) {
    cells.clear();
    line_ = next_line_;
    const char* start = rest_.data();
    skip_blanks();
    for (bool more = !is_comment(rest_); more && !(separator_ == ' ' && at_line_end());) {
      const auto column = static_cast<std::size_t>(rest_.data() - start) + 1;
      cells.push_back({trimmed(field()), column});
      more = separator_ == ' ' || rest_.starts_with(separator_);
      if (more && separator_ != ' ') rest_.remove_prefix(1);
      skip_blanks();
    }
    skip_line();
  }

 private:
  bool at_line_end() const {
    return rest_.empty() || rest_[0] == '\r' || rest_[0] == '\n' || rest_.starts_with("# ");
  }

  void skip_blanks() {
    while (rest_.starts_with(' ') || (rest_.starts_with('\t') && separator_ != '\t')) rest_.remove_prefix(1);
  }

  std::string_view field() {
    const std::string_view whole = rest_;
    const std::string_view inside = rest_.starts_with('"') ? quoted() : std::string_view();
    const std::string_view after = rest_;
    while (!rest_.empty() && rest_[0] != separator_ && rest_[0] != '\r' && rest_[0] != '\n' &&
           !(separator_ == ' ' && rest_[0] == '\t'))
      rest_.remove_prefix(1);
    if (whole.starts_with('"') && trimmed(after.substr(0, after.size() - rest_.size())).empty())
      return inside;
    const std::string_view text = whole.substr(0, whole.size() - rest_.size());
    return text.substr(0, text.find(" # "));
  }

  std::string_view quoted() {
    std::size_t end = rest_.find('"', 1);
    while (end != std::string_view::npos && rest_.substr(end).starts_with(R"("")"))
      end = rest_.find('"', end + 2);
    open_quote_ = end == std::string_view::npos;
    const std::string_view inside = rest_.substr(1, end - 1);
    next_line_ += static_cast<int>(std::ranges::count(inside, '\n'));
    rest_.remove_prefix(open_quote_ ? rest_.size() : end + 1);
    return inside;
  }

  char separator_;
  std::string_view rest_;
  int line_ = 0, next_line_;
  bool open_quote_ = false;
};

struct Header {
  char separator = ',';
  int line = 0;
  std::vector<Cell> cells;
  std::vector<int> names;  ///< For each cell, its place among the wanted names, or -1.
  int required_found = 0, found = 0;
  std::string_view body;
};

bool is_number(std::string_view cell) { return read_number(cell, '.') || read_number(cell, ','); }

// "x (m)" and "x [m]" name x.
std::string_view without_unit(std::string_view name) {
  return name.ends_with(')') || name.ends_with(']') ? trimmed(name.substr(0, name.find_first_of("([")))
                                                    : name;
}

class TableReader {
 public:
  TableReader(const std::string& name, const TableRequest& request)
      : name_(name), request_(request), wanted_(request.required) {
    for (const std::string& optional : request.optional)
      if (std::ranges::count(wanted_, optional) == 0) wanted_.push_back(optional);
  }

  /// The names on the first line that stands over numbers in as many cells, for a request that has none.
  std::vector<std::string> own_names(std::string_view contents) const {
    Records lines(contents, ',');
    for (; !lines.at_end() && lines.next_line() <= max_lines_above_header; lines.skip_line())
      for (const char separator : separators) {
        Header header = header_at(lines.rest(), lines.next_line(), separator);
        while (!header.cells.empty() && header.cells.back().text.empty()) header.cells.pop_back();
        const auto is_name = [](const Cell& cell) { return !cell.text.empty() && !is_number(cell.text); };
        if (header.cells.size() < 2 || !std::ranges::all_of(header.cells, is_name)) continue;
        Records records(header.body, separator);
        std::vector<Cell> cells;
        const auto next_has_number = [&] {
          return records.next(cells) &&
                 std::ranges::any_of(cells, [](const Cell& cell) { return is_number(cell.text); });
        };
        bool has_numbers = next_has_number();
        if (!has_numbers && cells.size() == header.cells.size())
          has_numbers = next_has_number();  // After a row of units.
        while (cells.size() > header.cells.size() && cells.back().text.empty()) cells.pop_back();
        if (!has_numbers || cells.size() != header.cells.size()) continue;
        std::vector<std::string> names;
        for (const Cell& cell : header.cells) names.emplace_back(without_unit(cell.text));
        return names;
      }
    refuse(1, 1,
           "a table needs a header that names two columns or more, with only numbers under it; to leave "
           "columns out, name the others in 'columns'");
  }

  Table read(std::string_view contents) {
    header_ = find_header(contents);
    choose_columns();
    const char mark = decimal_mark();
    for_each_row([&](const std::vector<Cell>& cells, int line) {
      table_.lines.push_back(line);
      for (const std::size_t source : sources_) table_.cells.push_back(value_of(cells[source], mark, line));
    });
    return std::move(table_);
  }

 private:
  [[noreturn]] void refuse(int line, std::size_t column, std::string_view message) const {
    throw PlacedError(fmt::format("{}:{}:{}: {}", name_, line, column, message));
  }

  int match(std::string_view name, const std::vector<Cell>& cells) const {
    if (const auto exact = std::ranges::find(wanted_, name); exact != wanted_.end())
      return static_cast<int>(exact - wanted_.begin());
    if (std::ranges::count(request_.reserved, name) > 0) return -1;
    int found = -1;
    for (int k = 0; k < std::ssize(wanted_); ++k) {
      if (wanted_[k].size() != name.size() || lower_case(wanted_[k]) != lower_case(name)) continue;
      if (std::ranges::any_of(cells, [&](const Cell& cell) { return without_unit(cell.text) == wanted_[k]; }))
        continue;
      if (found >= 0) return -1;
      found = k;
    }
    return found;
  }

  // A header may be marked as a comment, as NumPy writes it.
  Header header_at(std::string_view text, int line, char separator) const {
    Records lines(text, separator, line);
    lines.skip_line();
    text = text.substr(0, text.size() - lines.rest().size());
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("#% ")));
    Header header{.separator = separator, .line = line, .body = lines.rest()};
    Records(text, separator).read(header.cells);
    std::vector<bool> seen(wanted_.size());
    for (const Cell& cell : header.cells) {
      const int name = match(without_unit(cell.text), header.cells);
      header.names.push_back(name);
      if (name < 0 || seen[name]) continue;
      seen[name] = true;
      ++header.found;
      if (name < std::ssize(request_.required)) ++header.required_found;
    }
    return header;
  }

  // A title may mention every name, but it has neither numbers nor units right under those words.
  static bool stands_over_numbers(const Header& header) {
    Records records(header.body, header.separator);
    std::vector<Cell> cells;
    if (!records.next(cells)) return false;
    if (is_units_row(header, cells) && !records.next(cells)) return false;
    for (std::size_t k = 0; k < std::min(cells.size(), header.names.size()); ++k)
      if (header.names[k] >= 0 && is_number(cells[k].text))
        return header.separator != ' ' || cells.size() == header.cells.size();
    return false;
  }

  static bool is_units_row(const Header& header, const std::vector<Cell>& cells) {
    bool has_unit = false;
    for (std::size_t k = 0; k < std::min(cells.size(), header.names.size()); ++k) {
      const std::string_view text = cells[k].text;
      if (is_missing(text)) continue;
      const bool bracketed =
          (text[0] == '(' || text[0] == '[') && !is_number(text.substr(1, text.size() - 2));
      if (header.names[k] < 0 && !bracketed) continue;
      const bool has_digit = text.find_first_of("0123456789") != std::string_view::npos;
      if (is_number(text) || text[0] == '#' || (has_digit && !bracketed)) return false;
      has_unit = true;
    }
    return has_unit;
  }

  Header find_header(std::string_view contents) const {
    Header best;
    std::tuple<int, bool, int> best_score{-1, false, 0};
    Records lines(contents, ',');
    for (; !lines.at_end() && lines.next_line() <= max_lines_above_header; lines.skip_line()) {
      bool has_numbers = false;
      for (const char separator : separators) {
        Header header = header_at(lines.rest(), lines.next_line(), separator);
        if (header.cells.empty() || (header.cells.size() == 1 && header.cells[0].text.empty())) continue;
        has_numbers = has_numbers || is_number(header.cells[0].text);
        const bool complete = header.required_found == std::ssize(request_.required);
        const std::tuple score{header.required_found, complete && stands_over_numbers(header), header.found};
        const bool later_tie = complete && score == best_score && header.line > best.line;
        if (score <= best_score && !later_tie) continue;
        best_score = score;
        best = std::move(header);
      }
      if (has_numbers && std::get<1>(best_score)) break;
    }
    return best;
  }

  void choose_columns() {
    if (header_.cells.empty())
      refuse(1, 1,
             fmt::format("the file is empty; it needs a header that names {}",
                         fmt::join(request_.required, ", ")));
    for (std::size_t k = 0; k < header_.cells.size(); ++k)
      if (header_.names[k] < 0 && !header_.cells[k].text.empty())
        table_.ignored.emplace_back(header_.cells[k].text);
    for (int name = 0; name < std::ssize(wanted_); ++name) {
      const auto first = std::ranges::find(header_.names, name);
      if (first == header_.names.end()) {
        if (name >= std::ssize(request_.required)) continue;
        refuse(header_.line, 1,
               fmt::format("no column is named '{}'; a header above the numbers must name {}, within the "
                           "first {} lines, but this line has: {:.200}",
                           wanted_[name], fmt::join(request_.required, ", "), max_lines_above_header,
                           header_text()));
      }
      if (const auto second = std::find(first + 1, header_.names.end(), name); second != header_.names.end())
        refuse(header_.line, header_.cells[second - header_.names.begin()].column,
               fmt::format("two columns are named '{}'; rename or remove one", wanted_[name]));
      sources_.push_back(first - header_.names.begin());
      table_.columns.push_back(wanted_[name]);
      if (const std::string_view text = header_.cells[sources_.back()].text; without_unit(text) != text)
        table_.notes.push_back(fmt::format("{}: the column '{}' is read as {}, with no conversion of units",
                                           name_, text, wanted_[name]));
    }
    Records records(header_.body, header_.separator, header_.line + 1);
    if (std::vector<Cell> cells; records.next(cells) && is_units_row(header_, cells)) {
      table_.notes.push_back(fmt::format(
          "{}: line {} is taken for a row of units and skipped, with no conversion", name_, records.line()));
      units_line_ = records.line();
    }
  }

  std::string header_text() const {
    std::string text;
    for (const Cell& cell : header_.cells) text.append(text.empty() ? "" : ", ").append(cell.text);
    return text;
  }

  template <class Visit>
  void for_each_row(const Visit& visit) const {
    Records records(header_.body, header_.separator, header_.line + 1);
    const std::size_t width = header_.cells.size();
    for (std::vector<Cell> cells; records.next(cells);) {
      if (records.has_open_quote()) refuse(records.line(), cells.back().column, "this quote is never closed");
      if (records.line() == units_line_) continue;
      while (cells.size() > width && cells.back().text.empty()) cells.pop_back();
      if (cells.size() > width || (header_.separator == ' ' && cells.size() < width))
        refuse(
            records.line(), 1,
            fmt::format("this row has {} cells under a header of {}; {}", cells.size(), width,
                        header_.separator == ',' ? "with decimal commas, separate the columns by semicolons"
                                                 : "write nan for a missing value"));
      if (cells[0].text.size() == 5 && lower_case(cells[0].text) == "total")
        refuse(records.line(), 1, "a row of totals is no point; remove it");
      cells.resize(width);
      visit(cells, records.line());
    }
  }

  // A cell that reads only one way settles the mark for the file. Without one, 1,234 is refused, and so
  // is 1.234 between semicolons, which go with decimal commas.
  char decimal_mark() const {
    if (header_.separator == ',' && header_.body.find('"') == std::string_view::npos) return '.';
    char mark = 0;
    std::optional<std::pair<Cell, int>> doubtful;
    for_each_row([&](const std::vector<Cell>& cells, int line) {
      for (const std::size_t source : sources_) {
        const Cell& cell = cells[source];
        if (mark != 0 || cell.text.find_first_of(".,") == std::string_view::npos) continue;
        const bool with_point = read_number(cell.text, '.').has_value(),
                   with_comma = read_number(cell.text, ',').has_value();
        if (with_point != with_comma) mark = with_point ? '.' : ',';
        if (with_point && with_comma && !doubtful &&
            (header_.separator == ';' || cell.text.find(',') != std::string_view::npos))
          doubtful = {cell, line};
      }
    });
    if (mark != 0 || !doubtful) return mark != 0 ? mark : '.';
    const auto& [cell, line] = *doubtful;
    refuse(line, cell.column,
           fmt::format("'{}' could be {} or {}; save the file with decimal points, commas between the "
                       "columns and no separator of thousands",
                       cell.text, *read_number(cell.text, '.'), *read_number(cell.text, ',')));
  }

  double value_of(const Cell& cell, char mark, int line) const {
    if (const std::optional<double> value = read_number(cell.text, mark)) return *value;
    if (is_missing(cell.text)) return NAN;
    refuse(
        line, cell.column,
        is_number(cell.text)
            ? fmt::format(
                  "'{}' has another decimal mark than the '{}' of the cells before it; use one throughout",
                  cell.text, mark)
            : fmt::format("'{:.60}' is not a number; write plain digits, without units or words", cell.text));
  }

  const std::string& name_;
  const TableRequest& request_;
  std::vector<std::string> wanted_;
  Header header_;
  int units_line_ = 0;
  std::vector<std::size_t> sources_;  ///< The header's cell for each of the table's columns.
  Table table_;
};

}  // namespace

Table read_table(const std::string& name, std::string_view contents, const TableRequest& request) {
  require_plain_text(name, contents);
  if (contents.starts_with("\xEF\xBB\xBF")) contents.remove_prefix(3);
  if (!request.required.empty() || !request.optional.empty())
    return TableReader(name, request).read(contents);
  return TableReader(name, {TableReader(name, request).own_names(contents)}).read(contents);
}

}  // namespace jetspan::detail
