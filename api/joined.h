#pragma once

#include "core/model.h"
#include "core/problem/description.h"
#include "core/team.h"
#include "jetspan/errors.h"
#include "jetspan/options.h"

namespace jetspan::detail {

/// One call of `solve` or `sweep` that ranks make together.
class Joined {
 public:
  /// Meets the others, and checks that they have the same problem, `options`, and `more`. Throws InputError
  /// and ResourceError.
  Joined(const Description& problem, const Options& options, const std::string& more = "");
  ~Joined() { team.leave(); }
  Joined(const Joined&) = delete;
  Joined& operator=(const Joined&) = delete;

  /// Calls `work`. If it throws, the other ranks are told why.
  template <class Work>
  auto run(const Work& work) try {
    return work();
  } catch (const std::exception& error) {
    team.leave(error.what());
    if (const std::string reason = team.reason(); !reason.empty() && !reason.ends_with(error.what()))
      throw ResourceError(reason);
    throw;
  }

  Team& team;
  /// Without `ranks`, and with threads and memory that every rank has, though several share a machine.
  Options options;
};

/// Throws InputError if the ranks' callbacks differ at some points, since the text of a problem does not show
/// them.
void compare_callbacks(Team& team, const Model& model);

}  // namespace jetspan::detail
