#pragma once

#include "cuda/front_layout.h"
#include "cuda/parcel.h"

namespace jetspan::detail::gpu {

/// The descriptions of all patches' rows, packed for the kernels that assemble them.
class PatchAssembly {
 public:
  /// Adds them to `parcel`.
  PatchAssembly(const PatchSystem& system, const FrontLayout& layout, Parcel& parcel);

  /// Queues the writing of the patches' part of `Fronts::rows`, from the parcel at `sent`.
  void launch(Runtime& runtime, const double* sent, double* rows) const;

 private:
  Index row_doubles_;
  Index strips_ = 0, pieces_ = 0, derivatives_ = 0, entries_ = 0;  ///< Places in the parcel.
  int strip_count_ = 0;
  Index entry_count_ = 0;
};

}  // namespace jetspan::detail::gpu
