#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/problem/compile.h"
#include "solve/solution/outcome.h"

namespace jetspan::detail {

/// A problem with its answer: what a `Solution` holds and a solution file stores.
struct Solved {
  std::shared_ptr<const Compiled> problem;
  Outcome outcome;
  Method method = Method::automatic;
  /// False after loading, when each callback is a stand-in that gives NaN.
  bool has_callbacks = true;

  /// Solves to tighter tolerances that evaluations have needed, the finest last. No file stores them.
  struct Finer {
    std::mutex mutex;
    std::deque<Outcome> outcomes;
    bool is_exhausted = false;
  };
  std::shared_ptr<Finer> finer = std::make_shared<Finer>();
};

/// The bytes of a solution file. docs/solution-file.md describes them.
std::string encode_solution(const Solved& solved);

/// Throws InputError, starting with `name`, for anything but a whole file of a known version.
Solved decode_solution(std::string_view bytes, const std::string& name);

/// A summary alone, in the form of this version, for another process of the same program.
std::string encode_summary(const Summary& summary);
Summary decode_summary(std::string_view bytes);

/// Puts the header and the checksum around a file's contents.
std::string seal_solution(std::string_view contents);

}  // namespace jetspan::detail
