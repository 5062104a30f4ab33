#pragma once

#include "solve/solution/result.h"
#include "solve/time/weak/record.h"

namespace jetspan::detail::weak {

/// The derivatives of a track by some parameters, with their records.
class Tangents {
 public:
  /// The first two must outlive this.
  Tangents(const Model& model, const Track& track, std::span<const int> parameters);

  /// See `Track::follow`.
  bool follow(double from, double to, const Track::Starts* starts, const Vector& scales, double accuracy);
  void accept(double from, double to);
  /// Sets a result's tangents and sensitivities. `own` is the estimate of its solution.
  void add_to(Result& result, const ErrorEstimate& own);

 private:
  std::vector<Track> tracks_;
  std::vector<Record> records_;
};

}  // namespace jetspan::detail::weak
