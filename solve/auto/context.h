#pragma once

#include <atomic>
#include <cmath>

#include "core/monitor.h"
#include "device/device.h"
#include "solve/auto/landmarks.h"
#include "solve/auto/wave_catalog.h"

namespace jetspan::detail::automatic {

/// Thrown from inside a solve when its time, or its memory, is spent. The caller keeps what it had before.
struct Interrupted {
  bool out_of_memory = false;
};

/// What all the steps of one `auto` solve share.
struct Context {
  Context(const Model& model, const Options& settings, Device& device, Monitor& clock);

  /// Throws `Interrupted` if the solve should end, unless it has no solution yet to end with.
  void check_time() {
    if (has_solution && (work > work_ceiling || monitor.should_stop())) throw Interrupted{};
  }

  const Options& options;
  Monitor& monitor;
  int threads;
  std::unique_ptr<PatchSolver> solver;
  double memory_budget;  ///< Bytes.
  WaveCatalog waves;
  std::vector<Landmark> landmarks;
  std::string surplus;  ///< As from `surplus_conditions`.

  Degrees base_degrees;        ///< Of a new patch.
  Index most_functions;        ///< Beyond this size a patch is split, not enlarged,
  Index most_functions_alone;  ///< unless it is the only one.

  /// Operations so far, or their equal in other work. Decisions rest on this and not on the clock, so that
  /// runs repeat.
  double work = 0;
  double work_ceiling = INFINITY;  ///< For a solve that is only a trial.
  bool has_solution = false;
  double held_bytes = 0;  ///< By the slabs that are finished.
};

}  // namespace jetspan::detail::automatic
