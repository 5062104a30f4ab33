#pragma once

#include "device/patch_rows.h"
#include "solve/forms/residual_form.h"
#include "solve/forms/symbol.h"
#include "solve/mesh/cells.h"
#include "solve/solution/field.h"

namespace jetspan::detail::least_squares {

/// What one least-squares solve covers: the whole domain, or a slab of time.
struct Subproblem {
  const Operators* operators = nullptr;
  std::vector<double> parameters;  ///< The given ones, and starting values for the free ones.
  /// The solution on the slab before. Without it, the model's own conditions start the slab.
  const Field* past = nullptr;
  bool backward = false;  ///< The past is at later times.
  bool marches = false;   ///< It is a slab.
};

/// A form at some points of one cell. Its residuals are the form's outputs less `target`.
struct Block {
  enum class Kind { equations, condition, start, interface, integrands };

  Kind kind = Kind::equations;
  const ResidualForm* form = nullptr;
  Points points;
  Matrix target;  ///< Outputs x points, or empty for zeros.
  /// An interface's other side, which is in the same cell if that alone spans a periodic axis.
  int face = -1, other_cell = -1, other_block = -1;
  int axis = -1;  ///< Across an interface.

  /// `partials` are from `run_block`, and must outlive the symbol.
  Symbol symbol(const Matrix& partials) const { return {form->tape, partials}; }
};

/// Points to check on lie between those to solve on.
enum class Purpose { solve, check };

/// For each axis, how many points a tensor grid on the cell has.
std::vector<int> point_counts(const Cell& cell, Purpose purpose);

/// The integrands, with a quadrature rule.
Block integrand_block(const Operators& operators, const Cell& cell, Purpose purpose);

/// The equations, then the conditions that hold in the cell, then the start of its slab.
std::vector<Block> cell_blocks(const Subproblem& subproblem, const Cell& cell, Purpose purpose);

/// The slab's first values are the last of the slab before, carried across any impulse between them.
/// The points' time does not matter.
Block start_block(const Subproblem& subproblem, const Cell& cell, const Points& points);

/// `points` with one coordinate set to a value.
Points moved_to(Points points, int axis, double position);

/// Runs the block's tape. `jets` has a row for each of the form's slots.
Tape::Result run_block(const Block& block, const Matrix& jets, std::span<const double> parameters);

/// The block's linearised rows, each times its weight, for amplitudes in units of their unknown's scale.
PatchRows::Run linearised_run(const Block& block, const Matrix& partials, const Matrix& weights,
                              const InputMap& map, const LocalScales& scales);

}  // namespace jetspan::detail::least_squares
