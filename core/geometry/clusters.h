#pragma once

#include <vector>

#include "core/geometry/box_tree.h"

namespace jetspan::detail {

/// Each item that is in no cluster yet starts one, with all such items within `reach` of it. Calls
/// `visit(first, member)` once for each id, and all ids are below `id_count`.
template <class Visit>
void visit_clusters(const std::vector<BoxTree::Item>& items, std::size_t id_count, double reach,
                    const Visit& visit) {
  const BoxTree tree(items);
  std::vector<bool> settled(id_count);
  for (const BoxTree::Item& item : items)
    if (!settled[item.id])
      tree.visit(item.box.widened(reach), [&](int other) {
        if (!settled[other]) visit(item.id, other);
        settled[other] = true;
      });
}

}  // namespace jetspan::detail
