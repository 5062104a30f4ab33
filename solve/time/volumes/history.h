#pragma once

#include "solve/discrete/volumes/scheme.h"
#include "solve/solution/field.h"

namespace jetspan::detail::volumes {

/// Keeps a march as patches: one for each cell and each stretch of time in which it is nearly linear.
class History {
 public:
  /// The model has time. It and the tree must outlive this.
  History(const Model& model, const CellTree& tree, int depth, double start);

  /// A step that ends at `time`, with the slopes at its start. `ranges` are those of the unknowns.
  void add(double time, const Matrix& before, const Matrix& after, const Scheme::Slopes& slopes,
           std::span<const double> ranges);
  /// After the tree has changed.
  void follow(std::span<const CellTree::Origin> origins);

  double bytes() const;
  Field take_field();

 private:
  /// Integrals of one unknown on one cell since its patch began, less its value then.
  struct Sums {
    double first = 0, plain = 0, by_time = 0, squares = 0;
    std::array<double, 3> slopes{};
  };
  struct Open {
    Cell cell;
    double since = 0;
  };

  void close(int cell);

  const Model& model_;
  const CellTree& tree_;
  int depth_;
  Index unknowns_;
  double time_;
  std::shared_ptr<const Basis> basis_;
  std::vector<Open> open_;
  std::vector<Sums> sums_;  ///< By cell, and then by unknown.
  std::vector<Patch> patches_;
};

}  // namespace jetspan::detail::volumes
