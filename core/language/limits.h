#pragma once

// The limits that docs/problem-files.md states. Those of graphs, shapes, tables and settings stand beside
// their code.

#include <cstddef>

namespace jetspan::detail {

constexpr std::size_t max_problem_bytes = std::size_t{16} << 20;
constexpr std::size_t max_table_bytes = std::size_t{1} << 30;
constexpr std::size_t max_solution_bytes = std::size_t{16} << 30;
constexpr std::size_t max_expression_bytes = 100'000;
constexpr std::size_t max_name_bytes = 200;
constexpr int max_nesting = 200;
/// Of lists and inline tables, and of the parts of a dotted key. A problem needs five.
constexpr int max_toml_nesting = 16;
/// Derivatives of derivatives of given functions. Those of unknowns end at `max_derivative_order`.
constexpr int max_derivative_nesting = 8;
constexpr int max_unknowns = 256;
constexpr int max_conditions = 2000;
constexpr int max_definitions = 20'000;
constexpr int max_fitted = 256;
constexpr int max_fields = 16;
constexpr int max_shapes = 1000;
constexpr int max_eigenvalues = 1000;
constexpr int max_breaks = 4000;
constexpr std::size_t max_data_rows = 1'000'000;

}  // namespace jetspan::detail
