#include "cuda/front_layout.h"

#include <algorithm>
#include <utility>

#include "cuda/heap.h"

namespace jetspan::detail::gpu {
namespace {

Index take(Index& used, Index count) { return std::exchange(used, used + count); }

/// The columns before those of the first unknown that the rows [first, last) of a patch read.
int leading_zeros(const PatchRows& patch, Index first, Index last) {
  int unknown = patch.unknowns;
  for (const PatchRows::Run& run : patch.runs) {
    const Index height = run.summed ? 1 : run.points.rows();
    for (const PatchRows::Term& term : run.terms) {
      const Index row = run.first_row + term.output * height;
      if (row < last && row + height > first) unknown = std::min(unknown, term.slot.unknown);
    }
  }
  return unknown * patch.waves->size();
}

MergeTree tree_of(const PatchSystem& system) {
  std::vector<std::vector<int>> groups;
  for (const PatchRows& patch : system.patches) groups.push_back(patch.groups);
  return {groups, system.group_sizes};
}

}  // namespace

FrontLayout::FrontLayout(const PatchSystem& system) : tree(tree_of(system)), levels(tree.levels()) {
  for (const PatchRows& patch : system.patches) add_patch(patch, system.shared_ridge);
  patch_rows = sizes.rows;
  patch_sides = sizes.sides;
  while (fronts.size() < tree.clusters.size()) add_merge();
  first_blocks.push_back(static_cast<int>(blocks.size()));
  place_open_rows();
}

Front& FrontLayout::add_front(int own) {
  const MergeTree::Cluster& cluster = tree.clusters[fronts.size()];
  const int width = own + static_cast<int>(cluster.width), closed = own + static_cast<int>(cluster.closed);
  first_blocks.push_back(static_cast<int>(blocks.size()));
  return fronts.emplace_back(
      Front{.triangle = {width, closed, take(sizes.closed_rows, trapezoid_size(closed, width))},
            .values = take(sizes.values, width),
            .solution = take(sizes.solution, closed),
            .rows = sizes.rows,
            .side = sizes.sides,
            .own = own,
            .children = {cluster.children[0], cluster.children[1]}});
}

void FrontLayout::add_patch(const PatchRows& patch, double shared_ridge) {
  Front& front = add_front(static_cast<int>(patch.own_columns()));
  front.own_ridge = patch.ridge;
  front.shared_ridge = shared_ridge;
  // The own rows go in while the triangle is still zero in the shared columns, which they can thus leave out.
  patch_flops += add_rows(static_cast<int>(patch.own_rows), front.own,
                          [&](int first, int last) { return leading_zeros(patch, first, last); });
  patch_flops +=
      add_rows(static_cast<int>(patch.rows - patch.own_rows), front.triangle.width, [&](int first, int last) {
        return leading_zeros(patch, patch.own_rows + first, patch.own_rows + last);
      });
}

void FrontLayout::add_merge() {
  Front& front = add_front(0);
  const int width = front.triangle.width;
  front.sources = std::ssize(sources);
  for (const int child : front.children) {
    const Index start = std::ssize(sources);
    sources.resize(start + width, -1);
    for (int source = fronts[child].triangle.closed; const Index column : tree.clusters[child].columns)
      sources[start + column] = source++;
  }
  const Index both = std::ssize(sources);
  for (int column = 0; column < width; ++column)
    if (sources[front.sources + column] >= 0 && sources[front.sources + width + column] >= 0)
      sources.push_back(column);
  front.overlap = static_cast<int>(std::ssize(sources) - both);
  merge_flops +=
      add_rows(front.overlap, width, [&](int first, int /*last*/) { return sources[both + first]; });
}

double FrontLayout::add_rows(int count, int width, const std::function<int(int, int)>& zeros) {
  if (count == 0) return 0;
  const int height = round_up(static_cast<int>(divide_up(count, divide_up(count, most_block_rows))), 4);
  double flops = 0;
  for (int row = 0; row < count; row += height) {
    RowBlock block{.values = fronts.back().values, .height = std::min(height, count - row), .width = width};
    block.first = zeros(row, row + block.height) / panel_width * panel_width;
    block.rows = take(sizes.rows, Index{block.height} * stride_of(width));
    block.side = take(sizes.sides, block.height);
    block.couplings = take(sizes.couplings, divide_up(width - block.first, panel_width) * panel_square);
    blocks.push_back(block);
    flops += 2.0 * block.height * (width - block.first) * (width - block.first);
  }
  return flops;
}

/// Held for the whole tree, the open rows would take more than all the factors of the merges.
void FrontLayout::place_open_rows() {
  const auto size_of = [&](int id) {
    const int open = fronts[id].triangle.width - fronts[id].triangle.closed;
    return trapezoid_size(open, open);
  };
  Heap heap;
  for (const std::vector<int>& level : levels) {
    for (const int id : level) {
      fronts[id].triangle.open_rows = heap.take(size_of(id));
      for (int b = first_blocks[id]; b < first_blocks[id + 1]; ++b) blocks[b].triangle = fronts[id].triangle;
    }
    for (const int id : level)
      for (const int child : fronts[id].children)
        if (child >= 0) heap.give_back(fronts[child].triangle.open_rows, size_of(child));
  }
  sizes.open_rows = heap.size();
}

RowPlace place_of_row(const Front& front, const PatchRows& patch, Index row) {
  const int own_stride = stride_of(front.own), stride = stride_of(front.triangle.width);
  if (row < patch.own_rows) return {front.rows + row * own_stride, own_stride};
  return {front.rows + patch.own_rows * own_stride + (row - patch.own_rows) * stride, stride};
}

}  // namespace jetspan::detail::gpu
