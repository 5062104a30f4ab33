#pragma once

#include "core/cut/arrangement.h"
#include "core/cut/interpolant.h"
#include "solve/solution/field.h"
#include "solve/solution/integrand.h"

namespace jetspan::detail {

/// Integrates an expression of a field over cells, which are boxes within its patches. The rules follow the
/// boundary, the field's interfaces and the integrand's switches, so they converge geometrically. Every
/// method may be called from several threads at once.
class Cubature {
 public:
  /// What one rule gives on a cell.
  struct Sums {
    double value = 0, size = 0, measure = 0;  ///< The integrals of f, |f| and 1.
    double undefined = 0;                     ///< The measure of the points at which f is not finite,
    std::vector<double> culprit;              ///< and one of them.
    double undecided = 0;  ///< The measure of the points at which the field's error decides a test.
    double uncertain = 0;  ///< What that error otherwise does to the integral, with rounding.
    double work = 0;       ///< In points.
  };

  struct Cell {
    const Patch* patch = nullptr;
    Box box;
    Sums coarse, fine;
    double doubt = 0;     ///< The error that both rules may share,
    int axis = 0;         ///< and the axis that is to blame for it.
    double forgiven = 0;  ///< How far the rules may differ because tests are undecided.

    /// `typical` is the mean size of the integrand.
    double error(double typical) const {
      return std::max(0.0, std::abs(fine.value - coarse.value) - forgiven) + doubt +
             typical * (std::abs(fine.measure - coarse.measure) + fine.undefined);
    }
  };

  /// `accuracy` is that of the geometry, and `uncertainty` the field's relative error. The model, the field
  /// and the integrand must outlive this.
  Cubature(const Model& model, const Field& field, const Integrand& integrand, double accuracy,
           double uncertainty);

  /// The patches, divided on the planes of the domain and of the integrand. They are not yet measured.
  const std::vector<Cell>& first_cells() const { return first_cells_; }
  void measure(Cell& cell, bool with_uncertainty) const;
  /// The axis along which halving a measured cell gains most. Adds the work that it took.
  int best_division(const Cell& cell, double& work) const;

 private:
  /// The zeros of the integrand's levels within a cell, for one piece of the field.
  struct Traces {
    std::vector<Interpolant> levels;
    std::vector<double> misplaced;  ///< As for `Integrand::doubt`.
    std::vector<const Surface*> surfaces;
    int axis = 0;  ///< To blame for the most misplaced.
  };
  /// A point of the rule on the axes that are not swept.
  struct Layer {
    std::vector<double> coordinates;
    double weight = 1;
  };

  void add_cells(const Patch& patch, const Box& box);
  void find_slot_errors();
  Brick brick_of(const Box& box) const;
  int count_for(const Patch& patch) const;
  int widest_axis(const Box& box, Axes axes) const;
  bool holds(const Cell& cell, int piece, const Vector3& point) const;
  std::vector<Layer> layers(const Cell& cell, int count) const;
  static Points on_layers(const Points& points, std::span<const Layer> layers);
  Points rule(const Cell& cell, int piece, std::span<const Surface* const> traced,
              std::span<const Layer> layers, int count) const;
  /// Levels x points: their values, and what the field's error leaves open of them.
  std::array<Matrix, 2> levels_at(const Patch& patch, int piece, const Points& points) const;
  bool only_grazes(const Cell& cell, int piece, const Interpolant& level, const Points& inside,
                   std::span<const double> values, std::span<const double> errors) const;
  /// Empty unless the layer has all the coordinates that are not swept.
  Traces trace(const Cell& cell, int piece, const Layer& layer) const;
  void add_uncertainty(Points points, const Matrix& slots, Sums& sums) const;
  void add_undecided(const Patch& patch, int piece, const Points& points, Sums& sums) const;
  void add_layers(const Cell& cell, int piece, const Traces& traces, std::span<const Layer> layers, int count,
                  bool with_uncertainty, Sums& sums, Integrand::Seen& seen) const;
  /// If each layer has traces of its own, `traces` gets the worst of them.
  void add_sums(const Cell& cell, int piece, Traces& traces, int count, bool with_uncertainty, Sums& sums,
                Integrand::Seen& seen) const;

  const Model& model_;
  const Domain& domain_;
  const Integrand& integrand_;
  double accuracy_, uncertainty_;
  int dimension_;
  int swept_;  ///< The first so many axes are cut by surfaces, and the others have plain Gauss rules.
  std::optional<Arrangement> arrangement_;
  std::vector<Cell> first_cells_;
  std::vector<double> slot_errors_;  ///< Of the levels' slots.
};

inline std::array<Box, 2> halves(const Box& box, int axis, double position) {
  std::array both{box, box};
  both[0].hi[axis] = both[1].lo[axis] = position;
  return both;
}

}  // namespace jetspan::detail
