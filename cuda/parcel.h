#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "cuda/runtime.h"

namespace jetspan::detail::gpu {

/// Arrays of any plain types, gathered so that one transfer takes them all. Places count in doubles.
class Parcel {
 public:
  /// Keeps the host's memory, whose first use costs more than filling it.
  void clear() { bytes_.clear(); }

  template <class Items>
  Index add(const Items& items) {
    using Item = typename Items::value_type;
    static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= sizeof(double));
    const Index place = size();
    const std::span<const std::byte> added = std::as_bytes(std::span<const Item>(items));
    bytes_.resize(place * sizeof(double));
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    return place;
  }

  Index size() const { return divide_up(std::ssize(bytes_), sizeof(double)); }

  void send(Runtime& runtime, double* to) const {
    runtime.upload(bytes_.data(), reinterpret_cast<std::byte*>(to), std::ssize(bytes_));
  }
  /// The array that was added at `place`, in a parcel that was sent to `start`.
  template <class Item>
  static const Item* find(const double* start, Index place) {
    return reinterpret_cast<const Item*>(start + place);
  }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace jetspan::detail::gpu
