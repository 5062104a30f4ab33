#include "core/problem/description.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/problem/region.h"

namespace jetspan::detail {
namespace {

// Without the spaces and quotes that a shell or a habit of TOML leaves around it.
Text unwrapped(Text text, std::string_view value) {
  constexpr std::string_view blank = " \t";
  value.remove_prefix(std::min(value.size(), value.find_first_not_of(blank)));
  value = value.substr(0, value.find_last_not_of(blank) + 1);
  if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
    value = value.substr(1, value.size() - 2);
  text.value = std::string(value);
  return text;
}

Setting parse_setting(const Text& name, const Text& value) {
  Setting setting{.name = name};
  std::string_view rest = value.value;
  setting.is_list = rest.starts_with('[') && rest.ends_with(']');
  if (setting.is_list) rest = rest.substr(1, rest.size() - 2);
  int depth = 0;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    depth += rest[i] == '(' ? 1 : rest[i] == ')' ? -1 : 0;
    if (rest[i] != ',' || depth != 0) continue;
    setting.values.push_back(unwrapped(value, rest.substr(begin, i - begin)));
    setting.is_list = true;
    begin = i + 1;
  }
  Text last = unwrapped(value, rest.substr(begin));
  if (!setting.is_list || !last.value.empty()) setting.values.push_back(std::move(last));
  return setting;
}

}  // namespace

std::string add_unknown(Description& description, Text text) {
  std::optional<Text> region;
  if (const std::size_t cut = text.value.find(" in "); cut != std::string::npos) {
    const std::string whole = text.value;
    text = unwrapped(text, std::string_view(whole).substr(0, cut));
    region = unwrapped(text, std::string_view(whole).substr(cut + 4));
  }
  if (const std::string whole = unwrapped(text, text.value).value; whole.ends_with(')'))
    if (const std::size_t open = whole.find('('); open != std::string::npos) {
      const Text list = unwrapped(text, fmt::format("[{}]", whole.substr(open + 1, whole.size() - open - 2)));
      text = unwrapped(text, std::string_view(whole).substr(0, open));
      description.arguments[text.value] = parse_setting(text, list).values;
    }
  if (region) description.regions[text.value] = *region;
  return description.unknowns.emplace_back(std::move(text)).value;
}

std::vector<Text> coordinate_names(const Description& description) {
  std::vector<Text> names;
  const int dimension = region_dimension(description);
  if (!description.axes.empty() && std::ssize(description.axes) < dimension)
    fail(description.axes[0],
         fmt::format("the shape has {} axes, and this names {}", dimension, description.axes.size()));
  if (!description.axes.empty()) names.assign(description.axes.begin(), description.axes.begin() + dimension);
  for (int axis = static_cast<int>(names.size()); axis < dimension; ++axis) {
    names.push_back(*description.shape);
    names.back().value = dimension <= 3 ? std::string(1, "xyz"[axis]) : fmt::format("x{}", axis + 1);
  }
  for (const RangeEntry& range : description.ranges) names.push_back(range.name);
  return names;
}

bool has_coordinate(const Description& description, const std::string& unknown,
                    const std::string& coordinate) {
  const auto named = description.arguments.find(unknown);
  return named == description.arguments.end() ||
         std::ranges::count(named->second, coordinate, &Text::value) > 0;
}

std::vector<std::string> real_unknown_names(const Description& description) {
  std::vector<std::string> names;
  for (const Text& unknown : description.unknowns) {
    names.push_back(description.complex ? unknown.value + "_re" : unknown.value);
    if (description.complex) names.push_back(unknown.value + "_im");
  }
  return names;
}

void set_value(Description& description, const Text& name, const Text& value) {
  Text key = unwrapped(name, name.value);
  constexpr std::string_view solver = "solver.";
  if (key.value.starts_with(solver)) {
    key.value.erase(0, solver.size());
    std::erase_if(description.settings, [&](const Setting& old) { return old.name.value == key.value; });
    description.settings.push_back(parse_setting(key, unwrapped(value, value.value)));
    return;
  }
  std::vector<std::string> known;
  for (auto* entries : {&description.definitions, &description.fitted}) {
    for (Entry& entry : *entries) {
      known.push_back(entry.name.value);
      if (entry.name.value != key.value) continue;
      entry.value = unwrapped(value, value.value);
      return;
    }
  }
  for (FieldEntry& field : description.fields) {
    known.push_back(field.name.value);
    if (field.name.value != key.value) continue;
    field.start = unwrapped(value, value.value);
    return;
  }
  fail(name, fmt::format("'{}' is not under [define] or [fit], and a solver setting is written solver.NAME{}",
                         key.value, suggestion_or_list(key.value, known, "the names are")));
}

}  // namespace jetspan::detail
