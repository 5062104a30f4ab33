#pragma once

#include <memory>
#include <string>

#include "jetspan/export.h"

namespace jetspan {
namespace detail {
class Team;
class Joined;
}  // namespace detail

/// The processes that `mpirun` has started. Each of them makes one, puts it in `Options::ranks`, and calls
/// `solve` or `sweep` with the same problem, one call at a time. They share the work, and all get the result.
///
/// If the program has not started MPI, this does, and finalises it at its end. It can then be made only once.
class JETSPAN_API Ranks {
 public:
  /// Throws ResourceError if jetspan was built without MPI and MUMPS.
  Ranks();
  /// Waits for the other ranks.
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  int rank() const;  ///< From 0.
  int count() const;

  /// For a rank that cannot go on, say because it cannot read the problem. Each later call of the others then
  /// throws ResourceError with this reason, and does not wait for it.
  void withdraw(const std::string& why);

 private:
  friend class detail::Joined;
  std::unique_ptr<detail::Team> team_;
};

}  // namespace jetspan
