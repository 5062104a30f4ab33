#pragma once

#include <csignal>
#include <map>
#include <string_view>

#include "jetspan/options.h"

namespace jetspan::cli {

// Both pass their text through `printable`.
/// To standard output. Throws ResourceError if that fails.
void print(std::string_view text);
/// A line to standard error.
void tell(std::string_view prefix, std::string_view message);

/// One line on standard error that each report overwrites, if that is a terminal. It is erased at the end.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  void show(const Progress& progress) const;

 private:
  bool is_terminal_;
};

/// While it lives, the first Ctrl-C only sets a flag. A second one ends the program as usual. mpirun passes
/// Ctrl-C on as SIGTERM, so that counts too in a distributed solve.
class InterruptGuard {
 public:
  explicit InterruptGuard(bool is_distributed);
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  static bool was_interrupted();

 private:
  std::map<int, struct sigaction> previous_;
};

}  // namespace jetspan::cli
