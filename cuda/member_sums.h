#pragma once

#include "cuda/parcel.h"
#include "linalg/accelerator.h"

namespace jetspan::detail::gpu {

/// Adds up the members of a plan on the card. They go in loads, each of which has its given blocks, its
/// partial sums and its lists of terms in one scratch array.
class MemberSums {
 public:
  /// The members must outlive this. `starts` has the place of each in the result.
  MemberSums(Runtime& runtime, std::span<const SummedMember* const> members, std::span<const Index> starts,
             int threads);

  Index scratch_doubles() const { return scratch_doubles_; }
  void add_up(double* result, double* scratch, const std::function<void()>& poll) const;

 private:
  /// Members that are equal.
  struct Sum {
    const SummedMember* member = nullptr;
    std::vector<Index> copies;
    Index givens = 0, partials = 0;  ///< Where they start, among those of the load.

    void pack(Index first_partial);
    Parcel parcel;
    /// Places in the parcel. The tiles are those of the partial sums, and those of the whole.
    Index terms_at = 0, places_at = 0, copies_at = 0;
    std::array<Index, 2> tiles_at{};
    std::array<int, 2> tile_counts{};
  };
  struct Load {
    Index first = 0, count = 0;
    Index givens = 0, partials = 0;  ///< Doubles.
  };

  void add_up(const Load& load, double* result, double* scratch) const;

  Runtime& runtime_;
  int threads_;
  std::vector<Sum> sums_;
  std::vector<Load> loads_;
  Index scratch_doubles_ = 0;
};

}  // namespace jetspan::detail::gpu
