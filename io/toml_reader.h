#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/language/limits.h"
#include "io/toml_screen.h"

#define TOML_MAX_NESTED_VALUES ::jetspan::detail::max_toml_nesting
#include <toml++/toml.h>

namespace jetspan::detail {

/// Takes values from a problem file's TOML, each with its place, and refuses those of the wrong kind.
class TomlReader {
 public:
  /// The files that it names are looked for in `folder`, and refused without one.
  TomlReader(std::shared_ptr<const SourceFile> file, std::optional<std::filesystem::path> folder)
      : file_(std::move(file)), folder_(std::move(folder)) {}

  using Names = std::vector<std::string>;
  using Members = std::vector<std::pair<Text, const toml::node*>>;

  Text text_at(const toml::source_region& source, std::string value = "") const {
    return {std::move(value), file_, static_cast<int>(source.begin.line),
            static_cast<int>(source.begin.column)};
  }
  [[noreturn]] void refuse(const toml::node& node, std::string_view message) const {
    fail(text_at(node.source()), message);
  }

  // In the order of the file.
  Members members(const toml::table& table) const {
    Members found;
    for (const auto& [key, node] : table)
      found.emplace_back(text_at(key.source(), unmasked(key.str())), &node);
    std::ranges::sort(found, {},
                      [](const auto& member) { return std::pair(member.first.line, member.first.column); });
    return found;
  }

  static void refuse_if_misplaced(const Text& name, const toml::node& node) {
    const std::string& key = name.value;
    if (((key == "unknowns" || key == "equations" || key == "conditions") && node.is_array()) ||
        (key == "complex" && node.is_boolean()))
      fail(
          name,
          fmt::format(
              "'{}' stands under a [section], which takes every key after it; move it to the top of the file",
              key));
  }

  void allow_keys(const toml::table& table, const Names& known, std::string_view owner) const {
    for (const auto& [name, node] : members(table)) {
      if (std::ranges::count(known, name.value) > 0) continue;
      refuse_if_misplaced(name, *node);
      fail(name, fmt::format("'{}' is no key of {}{}", name.value, owner,
                             suggestion_or_list(name.value, known, "its keys are")));
    }
  }

  const toml::table& table(const toml::node& node, std::string_view name) const {
    if (!node.is_table())
      refuse(node, fmt::format("'{0}' must be a section: a line [{0}], then lines of name = value", name));
    return *node.as_table();
  }

  const toml::node& required(const toml::table& table, std::string_view key, const Text& owner) const {
    if (!table.contains(key)) fail(owner, fmt::format("{} needs '{}'", owner.value, key));
    return *table.get(key);
  }

  Text string(const toml::node& node, std::string_view what) const {
    if (!node.is_string()) refuse(node, fmt::format("{} must be text in quotes", what));
    return text_at(node.source(), unmasked(node.as_string()->get()));
  }

  /// NaN for anything but a number.
  static double number(const toml::node& node) {
    return node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.value_or(double{NAN});
  }

  // A number, or an expression in quotes.
  Text scalar(const toml::node& node) const {
    if (const auto* whole = node.as_integer()) return text_at(node.source(), std::to_string(whole->get()));
    if (const auto* real = node.as_floating_point()) {
      if (!std::isfinite(real->get())) refuse(node, "this number must be finite");
      return text_at(node.source(), fmt::format("{}", real->get()));
    }
    if (!node.is_string()) refuse(node, "a number, or an expression in quotes, is expected here");
    return string(node, "");
  }

  const toml::array& list(const toml::node& node, std::string_view example, std::size_t size = 0) const {
    if (!node.is_array() || (size > 0 && node.as_array()->size() != size))
      refuse(node, fmt::format("a list such as {} is expected here", example));
    return *node.as_array();
  }

  std::vector<Text> scalars(const toml::node& node, std::string_view example, std::size_t size = 0) const {
    std::vector<Text> texts;
    for (const toml::node& element : list(node, example, size)) texts.push_back(scalar(element));
    return texts;
  }

  std::vector<Text> strings(const toml::table& table, std::string_view key) const {
    const toml::node* node = table.get(key);
    if (node == nullptr) return {};
    if (node->is_string()) return {string(*node, key)};
    std::vector<Text> texts;
    for (const toml::node& element : list(*node, R"(["...", "..."])"))
      texts.push_back(string(element, fmt::format("each entry of '{}'", key)));
    return texts;
  }

  std::filesystem::path path(const toml::node& node) const {
    const Text name = string(node, "file");
    if (!folder_) fail(name, "a saved problem cannot refer to a file");
    return *folder_ / name.value;
  }

 protected:
  std::shared_ptr<const SourceFile> file_;

 private:
  std::optional<std::filesystem::path> folder_;
};

}  // namespace jetspan::detail
