#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "jetspan/options.h"
#include "jetspan/summary.h"

namespace jetspan::detail {

class Team;

/// One solve's clock, progress reports and profile. Every method may be called from any thread, but those
/// that decisions rest on meet the other ranks of a team, so that all decide alike. They are for the solve's
/// own thread, outside any parallel work.
class Monitor {
 public:
  /// Both must outlive the monitor.
  explicit Monitor(const Options& options, Team* team = nullptr) : options_(options), team_(team) {}

  /// Null unless the solve is distributed.
  Team* team() const { return team_; }

  // For decisions.
  double seconds();
  /// Whether the solve was cancelled or has used `share` of its time. A cancellation is never forgotten.
  bool should_stop(double share = 1);

  // The same for this rank alone.
  double own_seconds() const;
  bool is_due(double share = 1);

  bool was_cancelled() const;
  /// Ends the team, if there is one, because the solve is due.
  void give_up();
  /// Passes progress on, at most ten times a second.
  void report(Progress progress);

  void record(std::string_view phase, double seconds, double flops = 0);
  std::vector<Phase> profile() const;

 private:
  /// Takes the latest of the ranks' times, and any one's cancellation. False if the team has ended.
  bool agree(double& seconds);

  const Options& options_;
  Team* team_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> cancelled_ = false;
  double last_report_ = -1;
  mutable std::mutex mutex_;
  std::vector<Phase> phases_;
};

/// Adds its lifetime, and `flops`, to a phase of the profile.
class PhaseTimer {
 public:
  PhaseTimer(Monitor& monitor, std::string_view phase, double work = 0)
      : flops(work), monitor_(monitor), phase_(phase), start_(monitor.own_seconds()) {}
  ~PhaseTimer() { monitor_.record(phase_, monitor_.own_seconds() - start_, flops); }
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;

  double flops;

 private:
  Monitor& monitor_;
  std::string_view phase_;
  double start_;
};

}  // namespace jetspan::detail
