#include "solve/discrete/weak/share.h"

#include <algorithm>

#include "core/binary.h"
#include "core/parallel.h"
#include "core/team.h"
#include "solve/forms/weak/channels.h"

namespace jetspan::detail::weak {
namespace {

/// What the work on an item has thrown, in a form that can be sent.
struct Thrown {
  enum class Kind { interrupted, out_of_memory, unsuitable, input, other };
  int item = 0;
  Kind kind = Kind::other;
  std::string text;

  /// While an exception is being handled.
  static Thrown current(int item) try { throw; } catch (const Interrupted& interrupted) {
    return {item, interrupted.out_of_memory ? Kind::out_of_memory : Kind::interrupted};
  } catch (const std::bad_alloc&) {
    return {item, Kind::out_of_memory};
  } catch (const Unsuitable& why) {
    return {item, Kind::unsuitable, why.reason};
  } catch (const InputError& error) {
    return {item, Kind::input, error.what()};
  } catch (const std::exception& error) {
    return {item, Kind::other, error.what()};
  }

  [[noreturn]] void raise() const {
    if (kind == Kind::unsuitable) throw Unsuitable{text};
    if (kind == Kind::input) throw InputError(text);
    if (kind == Kind::other) throw ResourceError(text);
    throw Interrupted{kind == Kind::out_of_memory};
  }

  template <class Stream>
  void transfer(Stream& stream) {
    stream(item, text);
    stream.choice(kind, Kind::other);
  }
};

}  // namespace

Share::Share(Budget& budget, std::vector<int> owners) : budget_(&budget), owners_(std::move(owners)) {
  if (owners_.empty() || owners_[0] == everyone) return;
  team_ = budget.monitor.team();
  rank_ = team_->rank();
  ranks_ = team_->size();
}

void Share::run(int threads, const std::function<void(int item)>& work) const {
  if (ranks_ == 1)
    return parallel_for(std::ssize(owners_), threads, [&](Index item) { work(static_cast<int>(item)); });
  Writer report;
  try {
    parallel_for(std::ssize(owners_), threads, [&](Index item) {
      try {
        if (owns(item)) work(static_cast<int>(item));
      } catch (...) {
        throw Thrown::current(static_cast<int>(item));
      }
    });
  } catch (Thrown& thrown) {
    thrown.transfer(report);
  }
  std::optional<Thrown> first;
  for (const std::string& message : gather(std::move(report.bytes))) {
    if (message.empty()) continue;
    Thrown thrown;
    Reader reader(message);
    thrown.transfer(reader);
    if (!first || thrown.item < first->item) first = std::move(thrown);
  }
  if (first) first->raise();
}

bool Share::any(int threads, const std::function<bool(int item)>& test) const {
  std::atomic<bool> holds = false;
  run(threads, [&](int item) {
    if (!holds && test(item)) holds = true;
  });
  double count = holds ? 1 : 0;
  sum({&count, 1});
  return count > 0;
}

void Share::sum(std::span<double> values) const {
  if (ranks_ > 1) team_->sum(values, [&] { budget_->check_clock(); });
}

std::vector<std::string> Share::gather(std::string message) const {
  return team_->gather(std::move(message), [&] { budget_->check_clock(); });
}

void Share::exchange_bytes(const std::function<std::span<const std::byte>(Index item)>& get,
                           const std::function<void(Index item, std::string_view bytes)>& set) const {
  Writer writer;
  for (Index item = 0; item < std::ssize(owners_); ++item)
    if (owns(item)) writer(std::string(reinterpret_cast<const char*>(get(item).data()), get(item).size()));
  const std::vector<std::string> all = gather(std::move(writer.bytes));
  std::vector<Reader> readers(all.begin(), all.end());
  std::string bytes;
  for (Index item = 0; item < std::ssize(owners_); ++item) {
    if (owns(item)) continue;
    readers[owners_[item]](bytes);
    set(item, bytes);
  }
}

}  // namespace jetspan::detail::weak
