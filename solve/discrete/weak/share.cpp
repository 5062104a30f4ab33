#include "solve/discrete/weak/share.h"

#include <algorithm>
#include <numeric>
#include <utility>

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
  if (!owners_.empty() && owners_[0] != everyone) team_ = budget.monitor.team();
}

int Share::rank() const { return team_ == nullptr ? 0 : team_->rank(); }
int Share::ranks() const { return team_ == nullptr ? 1 : team_->size(); }

void Share::run(int threads, const std::function<void(int item)>& work) const {
  if (ranks() == 1)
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
  if (ranks() == 1) return;
  std::vector<double> total(values.begin(), values.end());
  sum(total);
  std::ranges::copy(total, values.begin());
}

void Share::sum(std::vector<double>& values) const {
  if (ranks() > 1) values = team_->sum(std::move(values), [&] { budget_->check_clock(); });
}

void Share::exchange_numbers(const std::function<std::span<double>(int item)>& of_item) const {
  if (ranks() == 1) return;
  const auto count = static_cast<int>(owners_.size());
  std::vector<std::uint64_t> lengths(ranks()), next(ranks());
  for (int item = 0; item < count; ++item) lengths[owners_[item]] += of_item(item).size();
  std::exclusive_scan(lengths.begin(), lengths.end(), next.begin(), std::uint64_t{0});
  std::vector<double> joined(next.back() + lengths.back());
  const auto place = [&](int item) {
    const std::size_t size = of_item(item).size();
    return std::span(joined).subspan(std::exchange(next[owners_[item]], next[owners_[item]] + size), size);
  };
  for (int item = 0; item < count; ++item)
    if (owns(item)) std::ranges::copy(of_item(item), place(item).begin());
  joined = team_->fill_in(std::move(joined), std::move(lengths), [&] { budget_->check_clock(); });
  for (int item = 0; item < count; ++item)
    if (!owns(item)) std::ranges::copy(place(item), of_item(item).begin());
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
