#include "core/geometry/box_tree.h"

namespace jetspan::detail {

BoxTree::BoxTree(std::vector<Item> items) : items_(std::move(items)) {
  if (!items_.empty()) build(0, static_cast<int>(items_.size()));
}

void BoxTree::build(int first, int end) {
  constexpr int leaf_size = 4;
  const std::size_t own = nodes_.size();
  Brick box = items_[first].box, centers{box.center(), box.center()};
  for (int i = first; i < end; ++i) {
    box.enclose(items_[i].box);
    centers.enclose(items_[i].box.center());
  }
  nodes_.push_back({box, first, end - first <= leaf_size ? end : first});
  if (end - first > leaf_size) {
    const int axis = centers.widest_axis(), middle = (first + end) / 2;
    std::nth_element(items_.begin() + first, items_.begin() + middle, items_.begin() + end,
                     [axis](const Item& a, const Item& b) {
                       return a.box.lo[axis] + a.box.hi[axis] < b.box.lo[axis] + b.box.hi[axis];
                     });
    build(first, middle);
    build(middle, end);
  }
  nodes_[own].next = static_cast<int>(nodes_.size());
}

std::vector<int> BoxTree::touching(const Brick& brick) const {
  std::vector<int> found;
  visit(brick, [&](int id) { found.push_back(id); });
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace jetspan::detail
