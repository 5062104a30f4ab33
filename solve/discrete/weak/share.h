#pragma once

#include <cstring>
#include <span>

#include "core/points.h"
#include "solve/solution/budget.h"

namespace jetspan::detail::weak {

/// Items, such as patches, of which each is worked on by one rank of a distributed solve. Every rank makes
/// these calls together. Or else all items are `everyone`'s, as they are without a team, and nothing is sent.
class Share {
 public:
  static constexpr int everyone = -1;

  Share(Budget& budget, std::vector<int> owners);

  /// Null if the items are everyone's. The next two are then as for one process.
  Team* team() const { return team_; }
  int rank() const;
  int ranks() const;
  int owner(Index item) const { return owners_[item]; }
  bool owns(Index item) const { return team_ == nullptr || owners_[item] == rank(); }

  /// Calls `work` for this rank's items. If any call throws, every rank throws what the lowest item's did. A
  /// lack of memory on one rank is then an Interrupted.
  void run(int threads, const std::function<void(int item)>& work) const;

  /// Gives every rank each item's value from its owner. A value is plain data, or a vector or a string of
  /// that.
  template <class Value>
  void exchange(std::vector<Value>& values) const {
    if (ranks() == 1) return;
    exchange_bytes([&](Index item) { return std::as_bytes(elements_of(values[item])); },
                   [&](Index item, std::string_view bytes) {
                     if constexpr (!std::is_trivially_copyable_v<Value>)
                       values[item].resize(bytes.size() / sizeof values[item][0]);
                     if (!bytes.empty())
                       std::memcpy(elements_of(values[item]).data(), bytes.data(), bytes.size());
                   });
  }

  /// The same for numbers that lie in place, and are as many on every rank.
  void exchange_numbers(const std::function<std::span<double>(int item)>& of_item) const;

  /// `run`, and `exchange` of what `work` returns.
  template <class Work>
  auto collect(int threads, const Work& work) const {
    std::vector<decltype(work(0))> values(owners_.size());
    run(threads, [&](int item) { values[item] = work(item); });
    exchange(values);
    return values;
  }

  /// Whether the test holds for any item.
  bool any(int threads, const std::function<bool(int item)>& test) const;

  /// Over the ranks.
  void sum(std::span<double> values) const;
  /// The same with no copy. If it throws, the values are lost.
  void sum(std::vector<double>& values) const;

 private:
  std::vector<std::string> gather(std::string message) const;
  template <class Value>
  static auto elements_of(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      return std::span(&value, 1);
    } else {
      static_assert(std::is_trivially_copyable_v<typename Value::value_type>);
      return std::span(value);
    }
  }
  void exchange_bytes(const std::function<std::span<const std::byte>(Index item)>& get,
                      const std::function<void(Index item, std::string_view bytes)>& set) const;

  Budget* budget_;
  std::vector<int> owners_;
  Team* team_ = nullptr;
};

}  // namespace jetspan::detail::weak
