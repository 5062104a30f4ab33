#include "solve/response/block_map.h"

#include "linalg/product.h"

namespace jetspan::detail::weak {

BlockMap BlockMap::by_patches(const System& system, const std::function<void(int, BlockMap&)>& add_patch) {
  std::vector<BlockMap> maps(system.patch_count());
  system.for_patches([&](int id) { add_patch(id, maps[id]); });
  BlockMap all;
  all.share_ = &system.share();
  for (BlockMap& map : maps) std::ranges::move(map.blocks_, std::back_inserter(all.blocks_));
  return all;
}

void BlockMap::apply(ConstMatrixView from, MatrixView total, Side side) const {
  Matrix own(share_ != nullptr ? total.rows : 0, total.cols);
  const MatrixView to = share_ != nullptr ? own.view() : total;
  const bool is_plain = side == Side::plain;
  for (const auto& [row, col, identity, values] : blocks_) {
    const Index rows = identity + values.rows(), cols = identity + values.cols();
    const ConstMatrixView x = from.block(is_plain ? col : row, 0, is_plain ? cols : rows, from.cols);
    const MatrixView y = to.block(is_plain ? row : col, 0, is_plain ? rows : cols, to.cols);
    if (identity > 0)
      add_multiple(1, x, y);
    else
      (is_plain ? multiply : multiply_tn)(values, x, y, Update::add);
  }
  if (share_ == nullptr) return;
  share_->sum(own.values());
  add_multiple(1, own, total);
}

Locator::Locator(const System& system) : system_(system), zero_(system.zero()), field_(system.field(zero_)) {}

Index Locator::first(int patch, int part, int unknown) const {
  return system_.coefficients(zero_, patch, part, unknown).data() - zero_.data();
}

std::vector<Locator::Group> Locator::locate(const Points& points) const {
  std::map<std::pair<int, int>, std::vector<Index>> found;
  for (Index i = 0; i < points.size(); ++i)
    if (const int patch = field_.locate(points[i]); patch >= 0)
      found[{patch, field_.patches()[patch].basis->piece_at(points[i])}].push_back(i);
  std::vector<Group> groups;
  for (auto& [place, indices] : found) {
    Points own{points.dimension};
    for (const Index i : indices) own.push_back(points[i]);
    groups.push_back({place.first, place.second, std::move(indices),
                      transposed(system_.space(place.first).parts[place.second].basis.at(own))});
  }
  return groups;
}

void Locator::add_values(int unknown, const Points& points, std::span<const Index> rows,
                         ConstMatrixView shares, BlockMap& map) const {
  const std::vector<int>& unknowns = system_.form().unknowns();
  const auto i = static_cast<int>(std::ranges::find(unknowns, unknown) - unknowns.begin());
  for (const Group& group : locate(points))
    for (Index j = 0; const Index point : group.points) {
      for (Index k = 0; k < shares.cols; ++k) {
        Matrix row(1, count(group.patch, i));
        add_multiple(shares(point, k), group.values.row(j), row.cols(), row.row(0));
        map.add(rows[point], k * size() + first(group.patch, group.part, i), std::move(row));
      }
      ++j;
    }
}

BlockMap projection(const Locator& from, const Locator& to, int vectors) {
  std::map<const PatchSpace*, int> same;
  for (int id = 0; id < from.system().patch_count(); ++id) same[&from.system().space(id)] = id;
  return BlockMap::by_patches(to.system(), [&](int id, BlockMap& map) {
    // Without `moments`, the two parts have one basis.
    const auto join = [&](int k, int old_id, int old_k, const Matrix* moments) {
      for (Index v = 0; v < vectors; ++v)
        for (int i = 0; i < to.system().form().channels().unknowns; ++i) {
          const Index row = v * to.size() + to.first(id, k, i),
                      col = v * from.size() + from.first(old_id, old_k, i);
          if (moments == nullptr)
            map.add_identity(row, col, to.count(id, i));
          else
            map.add(row, col, copy_of(moments->view().block(0, 0, to.count(id, i), from.count(old_id, i))));
        }
    };
    const PatchSpace& space = to.system().space(id);
    for (int k = 0; k < std::ssize(space.parts); ++k) {
      if (const auto found = same.find(&space); found != same.end()) {
        join(k, found->second, k, nullptr);
        continue;
      }
      const Samples& samples = space.parts[k].samples;
      for (const Locator::Group& group : from.locate(samples.points)) {
        Matrix weighted(samples.values->rows(), group.values.rows());
        for (Index j = 0; j < weighted.rows(); ++j)
          for (Index q = 0; q < weighted.cols(); ++q)
            weighted(j, q) = (*samples.values)(j, group.points[q]) * samples.points.weights[group.points[q]] /
                             space.parts[k].volume;
        const Matrix moments = product(weighted, group.values);
        join(k, group.patch, group.part, &moments);
      }
    }
  });
}

}  // namespace jetspan::detail::weak
