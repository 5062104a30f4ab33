#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/problem/compile.h"

namespace jetspan::detail {

Description read_problem_file(const std::filesystem::path& path);

/// `name` stands for the file in messages. Data files are looked for in `folder`, and refused without one.
Description read_problem_text(std::string text, const std::string& name = "problem.toml",
                              const std::optional<std::filesystem::path>& folder = std::filesystem::path());

/// The readings in a CSV file, for a problem whose coordinates and unknowns are already described.
DataEntry read_data_file(Description& description, const std::filesystem::path& path, const Text& place);

/// TOML that states the problem by itself, with its data inline. It has neither the title nor the callbacks.
std::string problem_text(const Description& description);

inline Model model_from_text(std::string text) { return compile(read_problem_text(std::move(text))).model; }

/// The named columns of a CSV file or, without names, all of them.
TableEntry read_table_file(Description& description, const std::filesystem::path& path,
                           const std::vector<std::string>& columns, const Text& name);

}  // namespace jetspan::detail
