#include "cuda/dense_layout.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core/parallel.h"
#include "cuda/heap.h"

namespace jetspan::detail::gpu {
namespace {

/// With more closed unknowns, a call for each front is faster than a batched one. Members are batched at any
/// size, since they come in hundreds.
constexpr Index most_batched = 256;
/// A batch's complements stay until the last is gathered, so their size is bounded.
constexpr Index most_batch_doubles = Index{1} << 26;
/// So many padded sizes lie between two powers of two.
constexpr Index sizes_an_octave = 2;

int padded(Index size, bool is_batched) {
  const auto octave = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(size)));
  const Index step = std::max(line_doubles, is_batched ? octave / sizes_an_octave : 0);
  return static_cast<int>(divide_up(size, step) * step);
}

class Planner {
 public:
  Planner(const FrontPlan& plan, DenseLayout& layout)
      : plan_(plan),
        tree_(plan.tree),
        layout_(layout),
        gathered_at_(tree_.clusters.size()),
        front_of_(tree_.clusters.size(), -1) {
    for (const MergeTree::Cluster& cluster : tree_.clusters)
      for (const int child : cluster.children)
        if (child >= 0) gathered_at_[child] = cluster.height;
    place_members();
    for (int height = 0; const std::vector<int>& level : tree_.levels()) {
      add_level(level);
      for (const auto& [start, size] : last_used_[height++]) work_.give_back(start, size);
    }
    layout_.work_doubles = work_.size();
    layout_.indices.resize(index_count_);
  }

  /// Writes a front's own part of the indices, and links it to its children.
  void link(Index place) const {
    const int id = clusters_[place];
    const MergeTree::Cluster& cluster = tree_.clusters[id];
    DenseFront& front = layout_.fronts[place];
    int* unknowns = layout_.indices.data() + front.unknowns;
    for (const int group : cluster.groups)
      for (Index i = 0; i < tree_.group_sizes[group]; ++i)
        *unknowns++ = static_cast<int>(plan_.starts[group] + i);
    for (int k = 0; k < 2; ++k) {
      const bool is_itself = id < tree_.member_count && k == 0;
      const int from = is_itself ? id : cluster.children[k];
      if (from < 0 || (!is_itself && tree_.clusters[from].closed == tree_.clusters[from].width)) continue;
      DenseFront::Child& child = front.children[k];
      const bool is_member = is_itself || !plan_.has_front(from);
      if (is_member) {
        child = {layout_.member_starts[from], 1, tree_.clusters[from].width};
      } else {
        const DenseFront& below = layout_.fronts[front_of_[from]];
        child = {below.complement, 1, below.rest, 0, below.values + below.closed};
      }
      child.sources = front.unknowns + (k + 1) * cluster.width;
      int* const sources = layout_.indices.data() + child.sources;
      std::fill_n(sources, cluster.width, -1);
      const std::vector<Index> places =
          tree_.places(is_member ? plan_.member_groups[from] : plan_.open_groups(from), cluster);
      for (int i = 0; i < std::ssize(places); ++i) sources[places[i]] = i;
    }
  }

 private:
  struct Shape {
    int pivots, rest;
    bool is_batched;
    auto operator<=>(const Shape&) const = default;
  };

  Index take_work(Index size, int last_height) {
    const Index start = work_.take(whole_lines(size));
    last_used_[last_height].emplace_back(start, whole_lines(size));
    return start;
  }

  void place_members() {
    std::vector<Index>& starts = layout_.member_starts;
    int last_height = 0;
    for (int id = 0; id < tree_.member_count; ++id) {
      starts.push_back(starts.back() + tree_.clusters[id].width * tree_.clusters[id].width);
      if (!plan_.has_front(id)) last_height = std::max(last_height, gathered_at_[id]);
    }
    take_work(starts.back(), last_height);
  }

  void add_level(const std::vector<int>& clusters) {
    std::map<Shape, std::vector<int>> shapes;
    for (const int id : clusters) {
      const MergeTree::Cluster& cluster = tree_.clusters[id];
      const bool is_batched = cluster.closed <= most_batched || id < tree_.member_count;
      if (plan_.has_front(id) && cluster.width > 0)
        shapes[{padded(cluster.closed, is_batched), padded(cluster.width - cluster.closed, is_batched),
                is_batched}]
            .push_back(id);
    }
    DenseLayout::Level& level = layout_.levels.emplace_back();
    const auto first = static_cast<int>(clusters_.size());
    for (auto& [shape, ids] : shapes) {
      std::ranges::stable_sort(ids, {}, [this](int id) { return gathered_at_[id]; });
      const Index height = shape.pivots + shape.rest;
      const Index most = shape.is_batched ? std::max<Index>(1, most_batch_doubles / (height * height)) : 1;
      for (Index start = 0; start < std::ssize(ids); start += most)
        level.batches.push_back(
            add_batch(std::span(ids).subspan(start, std::min(most, std::ssize(ids) - start)), shape));
    }
    level.closed = add_strips(first, &DenseFront::closed);
    level.open = add_strips(first, &DenseFront::open);
  }

  DenseLayout::Batch add_batch(std::span<const int> ids, Shape shape) {
    if (ids.size() == 1) {
      const MergeTree::Cluster& alone = tree_.clusters[ids[0]];
      shape = {padded(alone.closed, false), padded(alone.width - alone.closed, false)};
    }
    const Index count = std::ssize(ids), pivots = shape.pivots, rest = shape.rest;
    const Index panel = (pivots + rest) * pivots, pivoted = layout_.symmetric ? 0 : count;
    const Index corner_doubles = count * pivots * pivots;
    const int height = tree_.clusters[ids[0]].height;
    // Above the leaves, the inverse of a Cholesky factor is as accurate as a substitution, even in rubber.
    const bool keeps_corner = !layout_.symmetric || height == 0;
    const Index corners = !keeps_corner ? take_work(corner_doubles, height)
                                        : std::exchange(layout_.factor_doubles,
                                                        layout_.factor_doubles + corner_doubles),
                scales = take_work(2 * pivoted * pivots, height), swaps = 2 * (scales + pivoted * pivots),
                complements = take_work(count * rest * rest, gathered_at_[ids.back()]);
    const DenseLayout::Batch batch{static_cast<int>(clusters_.size()), static_cast<int>(count)};
    for (Index k = 0; k < count; ++k) {
      const MergeTree::Cluster& cluster = tree_.clusters[ids[k]];
      front_of_[ids[k]] = static_cast<int>(clusters_.size());
      clusters_.push_back(ids[k]);
      layout_.fronts.push_back({.closed = static_cast<int>(cluster.closed),
                                .open = static_cast<int>(cluster.width - cluster.closed),
                                .pivots = shape.pivots,
                                .rest = shape.rest,
                                .keeps_corner = keeps_corner,
                                .corner = corners + k * pivots * pivots,
                                .complement = complements + k * rest * rest,
                                .scales = scales + k * pivots,
                                .swaps = swaps + k * pivots,
                                .left = layout_.factor_doubles + k * panel,
                                .right = layout_.factor_doubles + (pivoted + k) * panel,
                                .unknowns = index_count_,
                                .values = layout_.value_count});
      index_count_ += 3 * cluster.width;
      layout_.value_count += cluster.width;
    }
    layout_.factor_doubles += (count + pivoted) * panel;
    return batch;
  }

  DenseLayout::Strips add_strips(int first_front, int DenseFront::*size) {
    const auto first = static_cast<int>(layout_.strips.size());
    // The longest products start first.
    for (auto id = static_cast<int>(layout_.fronts.size()) - 1; id >= first_front; --id)
      for (int start = 0; start < layout_.fronts[id].*size; start += Strip::length)
        layout_.strips.push_back({id, start});
    return {first, static_cast<int>(layout_.strips.size()) - first};
  }

  const FrontPlan& plan_;
  const MergeTree& tree_;
  DenseLayout& layout_;
  std::vector<int> gathered_at_;  ///< By cluster: the height of its parent.
  std::vector<int> front_of_, clusters_;
  Heap work_;
  std::map<int, std::vector<std::pair<Index, Index>>> last_used_;  ///< By height: starts and sizes in it.
  Index index_count_ = 0;
};

}  // namespace

DenseLayout::DenseLayout(const FrontPlan& plan, bool is_symmetric, int threads)
    : symmetric(is_symmetric), unknown_count(plan.unknown_count()) {
  const Planner planner(plan, *this);
  parallel_for(std::ssize(fronts), threads, [&](Index place) { planner.link(place); });
}

}  // namespace jetspan::detail::gpu
