#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "jetspan/problem.h"

namespace jetspan::cli {

struct Arguments {
  enum class Command { solve, eval, check, plot };
  Command command = Command::solve;
  std::string input, points;
  std::optional<std::string> output, plot, vtk;
  /// From `--set`, then from options such as `--method`, as "solver.method".
  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<std::string> expressions;
  std::optional<std::string> deform;
  std::vector<std::pair<std::string, double>> at;
  std::vector<SweptValue> swept;
  int mode = 1, threads = 0;
  bool json = false, profile = false, distributed = false;
};

/// Nothing after printing the help or the version. Throws InputError.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace jetspan::cli
