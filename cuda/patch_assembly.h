#pragma once

#include <deque>

#include "cuda/front_layout.h"
#include "cuda/parcel.h"

namespace jetspan::detail::gpu {

/// The descriptions of all patches' rows, packed for the kernels that assemble them.
class PatchAssembly {
 public:
  /// The system must outlive this.
  PatchAssembly(const PatchSystem& system, const FrontLayout& layout, int threads);

  Index doubles() const { return doubles_; }
  /// Sends them to `scratch`, and queues the writing of the patches' part of `Fronts::rows`.
  void launch(Runtime& runtime, double* scratch, double* rows) const;

 private:
  struct Tables;
  /// Returns the place of the numbers. They are copied only when they are sent.
  Index add(std::span<const double> numbers);
  void add_run(const Front& front, const PatchRows& patch, const PatchRows::Run& run, Tables& tables);

  int threads_;
  std::vector<std::span<const double>> arrays_;
  std::deque<std::vector<double>> sum_weights_;
  Parcel tables_;  ///< The last of the arrays.
  Index doubles_ = 0, row_doubles_;
  Index strips_ = 0, pieces_ = 0, derivatives_ = 0, entries_ = 0;  ///< Places in what is sent.
  int strip_count_ = 0;
  Index entry_count_ = 0;
};

}  // namespace jetspan::detail::gpu
