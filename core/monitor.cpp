#include "core/monitor.h"

#include <algorithm>

#include "core/interruption.h"
#include "core/team.h"

namespace jetspan::detail {

double Monitor::own_seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Monitor::is_due(double share) {
  if (!cancelled_ && options_.cancelled && std::this_thread::get_id() == owner_ && options_.cancelled())
    cancelled_ = true;
  return cancelled_ || own_seconds() >= share * options_.max_seconds ||
         (team_ != nullptr && team_->has_ended());
}

bool Monitor::agree(double& seconds) try {
  const std::vector<double> negated = team_->least({-seconds, cancelled_ ? -1.0 : 0.0});
  seconds = -negated[0];
  if (negated[1] < 0) cancelled_ = true;
  return true;
} catch (const Interrupted&) {
  return false;
}

double Monitor::seconds() {
  double now = own_seconds();
  if (team_ != nullptr) agree(now);
  return now;
}

bool Monitor::should_stop(double share) {
  if (const bool due = is_due(share); team_ == nullptr) return due;
  double now = own_seconds();
  return !agree(now) || cancelled_ || now >= share * options_.max_seconds;
}

bool Monitor::was_cancelled() const { return cancelled_ || (team_ != nullptr && !team_->reason().empty()); }

void Monitor::give_up() {
  if (team_ != nullptr) team_->leave(cancelled_ ? "it was interrupted" : "");
}

void Monitor::report(Progress progress) {
  if (!options_.on_progress || std::this_thread::get_id() != owner_) return;
  progress.seconds = own_seconds();
  if (progress.seconds < last_report_ + 0.1) return;
  last_report_ = progress.seconds;
  options_.on_progress(progress);
}

void Monitor::record(std::string_view phase, double seconds, double flops) {
  const std::scoped_lock lock(mutex_);
  auto found = std::find_if(phases_.begin(), phases_.end(), [&](const Phase& p) { return p.name == phase; });
  if (found == phases_.end()) found = phases_.insert(found, {.name = std::string(phase)});
  found->seconds += seconds;
  found->flops += flops;
}

std::vector<Phase> Monitor::profile() const {
  const std::scoped_lock lock(mutex_);
  return phases_;
}

}  // namespace jetspan::detail
