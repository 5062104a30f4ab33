#pragma once

#include <optional>
#include <span>

#include "core/multi_index.h"
#include "linalg/matrix.h"

namespace jetspan::detail {

/// A network's inputs are (x - center) * scale, axis by axis.
struct InputMap {
  std::vector<double> center, scale;

  /// The map that takes a box to [-1, 1]^d.
  static InputMap onto_unit_box(const Box& box) {
    InputMap map;
    for (int axis = 0; axis < box.dimension(); ++axis) {
      map.center.push_back(box.center(axis));
      map.scale.push_back(2 / box.width(axis));
    }
    return map;
  }
};

/// A frozen network without its output layer: `size()` functions, of which each unknown is a weighted sum.
class Basis {
 public:
  virtual ~Basis() = default;

  virtual int size() const = 0;

  /// Slots x points: derivatives of the unknowns with respect to the unmapped coordinates.
  /// `weights` is unknowns x `size()`. May be called from several threads at once.
  virtual Matrix evaluate(const InputMap& map, ConstMatrixView weights, const Points& points,
                          std::span<const Slot> slots) const = 0;

  /// False at a point of the patch's box that the functions are not meant for.
  virtual bool covers(std::span<const double> /*point*/) const { return true; }
  /// Whether the functions also hold everywhere beyond the box of a field's only patch.
  virtual bool reaches_infinity() const { return false; }
  /// A rule for integrals of products of the functions, if they know a better one than the domain does.
  virtual std::optional<Points> rule() const { return std::nullopt; }

  /// Boxes that tile a patch's, on each of which a polynomial of moderate degree comes near the functions.
  virtual std::vector<Box> smooth_cells(const Box& region) const { return {region}; }
  /// That degree, if the number of functions does not tell it.
  virtual std::optional<int> cell_degree() const { return std::nullopt; }

  /// The functions may be smooth only on each of several pieces of the box.
  virtual int piece_count() const { return 1; }
  virtual int piece_at(std::span<const double> /*point*/) const { return 0; }
  /// As `evaluate`, with one piece's functions, which go on smoothly beyond it.
  virtual Matrix evaluate_piece(int /*piece*/, const InputMap& map, ConstMatrixView weights,
                                const Points& points, std::span<const Slot> slots) const {
    return evaluate(map, weights, points, slots);
  }

 protected:
  /// `evaluate`, through `piece_at` and `evaluate_piece`.
  Matrix evaluate_by_pieces(const InputMap& map, ConstMatrixView weights, const Points& points,
                            std::span<const Slot> slots) const;
};

}  // namespace jetspan::detail
