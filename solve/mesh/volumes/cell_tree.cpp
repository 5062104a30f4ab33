#include "solve/mesh/volumes/cell_tree.h"

#include <algorithm>
#include <utility>

namespace jetspan::detail::volumes {
namespace {

/// Cells merge only where this much more than their joint size is allowed, or they would soon be divided
/// again.
constexpr double reluctance = 1.25;

}  // namespace

CellTree::CellTree(int dimension, unsigned periodic, int level)
    : dimension_(dimension), periodic_(periodic), cells_(1) {
  while (cells_[0].level < level)
    for (const Cell& parent : std::exchange(cells_, {}))
      for (int corner = 0; corner < children(); ++corner) cells_.push_back(child(parent, corner));
  find_faces();
}

Cell CellTree::child(const Cell& parent, int corner) const {
  Cell piece{parent.level + 1};
  for (int axis = 0; axis < dimension_; ++axis)
    piece.index[axis] = 2 * parent.index[axis] + (corner >> axis & 1);
  return piece;
}

// The size that is allowed grows with the distance from each cell.
std::vector<double> CellTree::allowed_sizes(std::span<const int> wanted, int margin) const {
  std::vector<double> allowed, steps;
  for (int cell = 0; cell < size(); ++cell) {
    allowed.push_back((wanted[cell] < cells_[cell].level ? reluctance : 1) / (1 << wanted[cell]));
    steps.push_back(cells_[cell].size() / (2 * margin));
  }
  for (bool has_changed = true; std::exchange(has_changed, false);)
    for (const int from : {0, 1})
      for (const std::vector<Face>& faces : faces_)
        for (std::size_t k = 0; k < faces.size(); ++k) {
          const Face& face = faces[from == 0 ? k : faces.size() - 1 - k];
          if (face[0] == outside || face[1] == outside) continue;
          const double beyond = allowed[face[from]] + steps[face[0]] + steps[face[1]];
          if (beyond >= allowed[face[1 - from]]) continue;
          allowed[face[1 - from]] = beyond;
          has_changed = true;
        }
  return allowed;
}

std::vector<CellTree::Origin> CellTree::adapt(std::span<const int> wanted, int margin) {
  const std::vector<double> allowed = allowed_sizes(wanted, margin);
  std::vector<Cell> cells;
  std::vector<Origin> origins;
  for (int first = 0; first < size();) {
    const Cell& cell = cells_[first];
    bool merges = ((cell.index[0] | cell.index[1] | cell.index[2]) & 1) == 0;
    for (int sibling = first; sibling < first + children() && merges; ++sibling)
      merges = cells_[sibling].level == cell.level && allowed[sibling] >= 2 * reluctance * cell.size();
    if (merges)
      cells.push_back({cell.level - 1, {cell.index[0] / 2, cell.index[1] / 2, cell.index[2] / 2}});
    else if (allowed[first] >= cell.size())
      cells.push_back(cell);
    else
      for (int corner = 0; corner < children(); ++corner) cells.push_back(child(cell, corner));
    origins.resize(cells.size(), {first, cells.back().level - cell.level});
    first += merges ? children() : 1;
  }
  if (std::ranges::all_of(origins, [](Origin origin) { return origin.change == 0; })) return {};
  cells_ = std::move(cells);
  find_faces();
  return origins;
}

void CellTree::find_faces() {
  nodes_.clear();
  for (std::vector<Face>& faces : faces_) faces.clear();
  int next = 0;
  const int root = build(0, next);
  for (int axis = 0; axis < dimension_; ++axis) {
    const bool is_periodic = (periodic_ >> axis & 1U) != 0;
    add_faces(axis, root, is_periodic ? root : outside);
    if (!is_periodic) add_faces(axis, outside, root);
  }
}

int CellTree::build(int level, int& next) {
  if (cells_[next].level == level) return -2 - next++;
  const auto first = static_cast<int>(nodes_.size());
  nodes_.resize(first + children());
  for (int corner = 0; corner < children(); ++corner) {
    const int node = build(level + 1, next);
    nodes_[first + corner] = node;
    for (int axis = 0; axis < dimension_; ++axis)
      if ((corner >> axis & 1) != 0) add_faces(axis, nodes_[first + corner - (1 << axis)], node);
  }
  return first;
}

void CellTree::add_faces(int axis, int below, int above) {
  if (below < 0 && above < 0) return faces_[axis].push_back({-2 - below, -2 - above});  // `outside` stays.
  for (int corner = 0; corner < children(); ++corner)
    if ((corner >> axis & 1) == 0)
      add_faces(axis, below < 0 ? below : nodes_[below + corner + (1 << axis)],
                above < 0 ? above : nodes_[above + corner]);
}

}  // namespace jetspan::detail::volumes
