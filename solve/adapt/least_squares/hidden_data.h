#pragma once

#include "solve/discrete/least_squares/block.h"

namespace jetspan::detail::least_squares {

/// Points at which a form's given formulas are far from all that a block's own points have seen.
struct Witness {
  Axes axes = 0;  ///< Those that the formula depends on.
  Block block;
};

/// For the equations, the integrands or a condition on one side, in a cell.
std::vector<Witness> find_witnesses(const Model& model, const Cell& cell, const Block& block,
                                    std::span<const double> parameters);

/// For a condition with a `where`: places in the cell where it holds that points of those counts miss.
std::vector<Witness> find_missed_places(const Model& model, const Cell& cell, const ResidualForm& form,
                                        std::span<const int> counts);

}  // namespace jetspan::detail::least_squares
