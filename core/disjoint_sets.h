#pragma once

#include <numeric>
#include <vector>

namespace jetspan::detail {

/// Sets of the numbers from 0 on, each known by one of its members (union-find).
class DisjointSets {
 public:
  /// Each number starts in a set of its own.
  explicit DisjointSets(std::size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// Returns the next number, in a set of its own.
  int add() { return parents_.emplace_back(static_cast<int>(parents_.size())); }

  int leader(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// The set of `member` joins that of `host`, whose leader stays. False if they were one already.
  bool join(int member, int host) {
    const int from = leader(member), to = leader(host);
    parents_[from] = to;
    return from != to;
  }

 private:
  std::vector<int> parents_;
};

}  // namespace jetspan::detail
