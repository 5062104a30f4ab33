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
  template <class Items>
  Index add(const Items& items) {
    using Item = typename Items::value_type;
    static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= sizeof(double));
    const Index place = size();
    const std::span<const std::byte> added = std::as_bytes(std::span<const Item>(items));
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    bytes_.resize(size() * sizeof(double));
    return place;
  }

  Index size() const { return divide_up(std::ssize(bytes_), sizeof(double)); }

  /// For `gather_to_device`.
  std::span<const double> doubles() const {
    return {reinterpret_cast<const double*>(bytes_.data()), static_cast<std::size_t>(size())};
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
