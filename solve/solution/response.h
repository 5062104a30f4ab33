#pragma once

#include "core/model.h"
#include "linalg/matrix.h"

namespace jetspan::detail {

/// How a solution's values at some places change with the model's first parameters: a matrix J, with a row
/// for each point of the places in turn, that is known only by its products. These throw Interrupted, and are
/// empty if the linearised problem has no solution.
class Response {
 public:
  virtual ~Response() = default;

  /// changes J'. Each row takes a solve of the linearised problem.
  virtual Matrix tangents(std::span<const Observations> places, ConstMatrixView changes) = 0;
  /// weights J, with `count` columns. Each row takes a solve of the adjoint problem.
  virtual Matrix gradients(std::span<const Observations> places, ConstMatrixView weights, Index count) = 0;
};

inline Index point_count(std::span<const Observations> places) {
  Index count = 0;
  for (const Observations& place : places) count += place.points.size();
  return count;
}

}  // namespace jetspan::detail
