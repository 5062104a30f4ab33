#pragma once

#include <vector>

#include "core/geometry/brick.h"

namespace jetspan::detail {

/// A spatial index: a bounding volume hierarchy over numbered boxes.
class BoxTree {
 public:
  struct Item {
    Brick box;
    int id = 0;
  };

  BoxTree() = default;
  explicit BoxTree(std::vector<Item> items);

  std::size_t size() const { return items_.size(); }

  /// Visits each item whose box passes `test`, which must also pass every box that holds such a one. It
  /// stops, and returns true, once `visit` does.
  template <class Test, class Visit>
  bool search(const Test& test, const Visit& visit) const {
    for (std::size_t k = 0; k < nodes_.size();) {
      const Node& node = nodes_[k];
      const bool passes = test(node.box);
      for (int i = node.first; passes && i < node.end; ++i)
        if (test(items_[i].box) && visit(items_[i].id)) return true;
      k = passes ? k + 1 : node.next;
    }
    return false;
  }

  /// Visits the items that touch a brick.
  template <class Visit>
  void visit(const Brick& brick, const Visit& visit) const {
    search([&](const Brick& box) { return box.touches(brick); },
           [&](int id) {
             visit(id);
             return false;
           });
  }

  /// Those items, in ascending order.
  std::vector<int> touching(const Brick& brick) const;

 private:
  /// In depth-first order. Only a leaf has items.
  struct Node {
    Brick box;
    int first = 0, end = 0;
    int next = 0;  ///< The first node that is not below it.
  };

  void build(int first, int end);

  std::vector<Item> items_;
  std::vector<Node> nodes_;
};

}  // namespace jetspan::detail
