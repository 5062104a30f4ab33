#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/graph.h"

namespace jetspan::detail {

/// A table: values on a full grid of its arguments. Beyond the grid it holds the value at its edge.
class Grid {
 public:
  enum class Interpolation { linear, cubic, step };
  static constexpr std::array<std::string_view, 3> interpolation_names{"linear", "cubic", "step"};

  /// `cells` has rows of `width`, in any order: the arguments, and then the value. Throws InputError, without
  /// a place.
  Grid(std::string its_name, std::span<const double> cells, int width, Interpolation its_interpolation);
  ~Grid();

  int argument_count() const { return static_cast<int>(knots.size()); }
  /// Whether it jumps in a way that no test in its formula shows.
  bool hides_jumps() const { return interpolation == Interpolation::step && !planes_.empty(); }
  NodeId formula(Graph& graph, std::span<const NodeId> arguments) const;
  /// The knots of an argument at which the interpolation is rough. Where many rows follow a smooth curve, it
  /// is not.
  std::vector<double> rough_knots(int argument) const;

  const std::string name;
  const Interpolation interpolation;
  std::vector<std::vector<double>> knots;  ///< By argument, ascending.

 private:
  class Surface;

  void fill(std::span<const double> cells, int width);
  Index stride(int argument) const;
  NodeId choice(Graph& graph, std::span<const NodeId> arguments, int argument, Index first, Index end,
                Index offset) const;

  std::vector<double> values_;  ///< The first argument runs fastest.
  std::vector<std::unique_ptr<Surface>>
      planes_;  ///< Over the first two arguments, for each knot of the others.
  std::vector<std::vector<std::unique_ptr<Surface>>> weights_;  ///< For those others, the share of each knot.
};

}  // namespace jetspan::detail
