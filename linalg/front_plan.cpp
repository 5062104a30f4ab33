#include "linalg/front_plan.h"

#include <algorithm>
#include <numeric>

namespace jetspan::detail {

FrontPlan::FrontPlan(std::vector<std::vector<int>> groups, std::vector<Index> group_sizes)
    : member_groups(std::move(groups)), starts(group_sizes.size()) {
  std::exclusive_scan(group_sizes.begin(), group_sizes.end(), starts.begin(), Index{0});
  tree = MergeTree(member_groups, std::move(group_sizes), MergeTree::Order::least_fill);
}

FrontPlan FrontPlan::with_own_groups(std::span<const Index> sizes) const {
  FrontPlan plan = *this;
  const int count = tree.member_count;
  const auto renumber = [&](std::vector<int>& groups, int id) {
    for (int& group : groups) group += count;
    if (id < count) groups.insert(groups.begin(), id);
  };
  for (int id = 0; id < std::ssize(tree.clusters); ++id) renumber(plan.tree.clusters[id].groups, id);
  plan.tree.closed_at.insert(plan.tree.closed_at.begin(), count, 0);
  for (int id = 0; id < count; ++id) {
    renumber(plan.member_groups[id], id);
    plan.tree.clusters[id].width += sizes[id];
    plan.tree.clusters[id].closed += sizes[id];
    plan.tree.closed_at[id] = id;
  }
  std::vector<Index>& all = plan.tree.group_sizes;
  all.insert(all.begin(), sizes.begin(), sizes.end());
  plan.starts.resize(all.size());
  std::exclusive_scan(all.begin(), all.end(), plan.starts.begin(), Index{0});
  return plan;
}

double FrontPlan::flops(bool symmetric) const {
  double total = 0;
  for (const auto& cluster : tree.clusters)
    total += Front::flops(cluster.closed, cluster.width - cluster.closed, symmetric);
  return total;
}

// The factors, and at the worst time a front beside its children's Schur complements.
double FrontPlan::bytes(bool symmetric) const {
  double kept = 0, widest = 0;
  for (const auto& cluster : tree.clusters) {
    kept += (symmetric ? 1.0 : 2.0) * static_cast<double>(cluster.closed * cluster.width);
    widest = std::max(widest, static_cast<double>(cluster.width));
  }
  return sizeof(double) * (kept + 2 * widest * widest);
}

std::vector<int> FrontPlan::open_groups(int id) const {
  if (!has_front(id)) return member_groups[id];
  std::vector<int> groups = tree.clusters[id].groups;
  std::erase_if(groups, [&](int group) { return tree.closed_at[group] == id; });
  return groups;
}

}  // namespace jetspan::detail
