#include "cuda/member_sums.h"

#include <algorithm>
#include <map>

#include "core/parallel.h"

namespace jetspan::detail::gpu {
namespace {

/// The blocks of a load take at most this share of what a tall matrix may.
constexpr Index loads_a_matrix = 8;
constexpr Index job_doubles = divide_up(sizeof(BlockJob), sizeof(double));

Index doubles_of(const BlockSum::Block& block) { return block.view.rows * block.view.cols; }

/// `starts` has the place of each block.
BlockTerm term_on_card(const BlockSum& sum, const BlockSum::Term& term, std::span<const Index> starts) {
  BlockTerm made{.row = static_cast<int>(term.to.row),
                 .column = static_cast<int>(term.to.col),
                 .rows = static_cast<int>(term.to.rows),
                 .columns = static_cast<int>(term.cols),
                 .factor = term.factor};
  if (term.left == BlockSum::identity) return made;
  made.left = starts[term.left];
  made.row_step = static_cast<int>(sum.blocks()[term.left].view.cols);
  made.column_step = 1;
  if (term.side == Side::transposed) std::swap(made.row_step, made.column_step);
  if (term.right == BlockSum::identity) return made;
  made.right = starts[term.right];
  made.depth = static_cast<int>(sum.blocks()[term.right].view.rows);
  return made;
}

/// Covers a block with copies of `tile`.
void add_tiles(BlockTile tile, ConstMatrixView block, bool upper_only, std::vector<BlockTile>& tiles) {
  for (tile.row = 0; tile.row < block.rows; tile.row += BlockTile::most_rows)
    for (tile.column = 0; tile.column < block.cols; tile.column += BlockTile::most_columns) {
      tile.rows = at_most(BlockTile::most_rows, block.rows - tile.row);
      tile.columns = at_most(BlockTile::most_columns, block.cols - tile.column);
      if (!upper_only || tile.row < tile.column + tile.columns) tiles.push_back(tile);
    }
}

}  // namespace

void MemberSums::Sum::pack(Index first_partial) {
  const BlockSum& sum = member->sum;
  const std::vector<BlockSum::Block>& blocks = sum.blocks();
  std::vector<Index> starts(blocks.size());
  Index next_given = givens, next_partial = first_partial + partials;
  for (std::size_t id = 1; id < blocks.size(); ++id) {
    Index& next = blocks[id].is_given ? next_given : next_partial;
    starts[id] = std::exchange(next, next + doubles_of(blocks[id]));
  }

  std::vector<BlockSum::Term> sorted = sum.terms();
  std::ranges::stable_sort(sorted, {}, [](const BlockSum::Term& term) { return term.to.block; });
  std::vector<BlockTerm> terms;
  std::array<std::vector<BlockTile>, 2> tiles;
  for (BlockSum::Id id = 0; id < std::ssize(blocks); ++id) {
    if (blocks[id].is_given) continue;
    BlockTile tile{.first_term = static_cast<int>(terms.size()),
                   .target = starts[id],
                   .target_columns = static_cast<int>(blocks[id].view.cols)};
    while (terms.size() < sorted.size() && sorted[terms.size()].to.block == id)
      terms.push_back(term_on_card(sum, sorted[terms.size()], starts));
    tile.end_term = static_cast<int>(terms.size());
    const bool is_whole = id == BlockSum::whole;
    add_tiles(tile, blocks[id].view, is_whole && sum.is_symmetric(), tiles[is_whole ? 1 : 0]);
  }

  std::vector<int> places(blocks[BlockSum::whole].view.rows, -1);
  for (int k = 0; k < std::ssize(member->order); ++k) places[member->order[k]] = k;
  terms_at = parcel.add(terms);
  places_at = parcel.add(places);
  copies_at = parcel.add(copies);
  for (const int stage : {0, 1}) {
    tiles_at[stage] = parcel.add(tiles[stage]);
    tile_counts[stage] = static_cast<int>(tiles[stage].size());
  }
}

MemberSums::MemberSums(Runtime& runtime, std::span<const SummedMember* const> members,
                       std::span<const Index> starts, int threads)
    : runtime_(runtime), threads_(threads) {
  std::map<const SummedMember*, std::size_t> known;
  for (std::size_t id = 0; id < members.size(); ++id) {
    const auto [entry, is_new] = known.try_emplace(members[id], sums_.size());
    if (is_new) sums_.push_back({members[id]});
    sums_[entry->second].copies.push_back(starts[id]);
  }

  const Index most = runtime.limits().matrix_doubles / loads_a_matrix;
  std::vector<std::size_t> load_of;
  for (Sum& sum : sums_) {
    if (loads_.empty() || loads_.back().givens + loads_.back().partials >= most)
      loads_.push_back({.first = std::ssize(load_of)});
    load_of.push_back(loads_.size() - 1);
    Load& load = loads_.back();
    ++load.count;
    sum.givens = load.givens;
    sum.partials = load.partials;
    for (const BlockSum::Block& block : std::span(sum.member->sum.blocks()).subspan(1))
      (block.is_given ? load.givens : load.partials) += doubles_of(block);
  }
  parallel_for(std::ssize(sums_), threads, [&](Index k) { sums_[k].pack(loads_[load_of[k]].givens); });

  for (const Load& load : loads_) {
    Index size = load.givens + load.partials;
    for (const Sum& sum : std::span(sums_).subspan(load.first, load.count))
      size += sum.parcel.size() + 2 * job_doubles;
    scratch_doubles_ = std::max(scratch_doubles_, size);
  }
}

void MemberSums::add_up(double* result, double* scratch, const std::function<void()>& poll) const {
  const Range range(runtime_, "leaves");
  for (const Load& load : loads_) {
    if (poll) poll();
    add_up(load, result, scratch);
  }
}

void MemberSums::add_up(const Load& load, double* result, double* scratch) const {
  std::vector<std::span<const double>> givens, lists;
  std::array<std::vector<BlockJob>, 2> jobs;
  std::array<int, 2> most_tiles{};
  double* const first_list = scratch + load.givens + load.partials;
  double* next = first_list;
  for (const Sum& sum : std::span(sums_).subspan(load.first, load.count)) {
    for (const BlockSum::Block& block : sum.member->sum.blocks())
      if (block.is_given) givens.emplace_back(block.view.data, doubles_of(block));
    for (const int stage : {0, 1}) {
      jobs[stage].push_back({Parcel::find<BlockTerm>(next, sum.terms_at),
                             {Parcel::find<BlockTile>(next, sum.tiles_at[stage]), sum.tile_counts[stage]},
                             Parcel::find<int>(next, sum.places_at),
                             {Parcel::find<Index>(next, sum.copies_at), static_cast<int>(sum.copies.size())},
                             static_cast<int>(sum.member->order.size()),
                             sum.member->sum.is_symmetric()});
      most_tiles[stage] = std::max(most_tiles[stage], sum.tile_counts[stage]);
    }
    lists.push_back(sum.parcel.doubles());
    next += sum.parcel.size();
  }
  Parcel parcel;
  const std::array jobs_at{parcel.add(jobs[0]), parcel.add(jobs[1])};
  lists.push_back(parcel.doubles());
  runtime_.gather_to_device(givens, scratch, threads_);
  runtime_.gather_to_device(lists, first_list, threads_);
  for (const int stage : {0, 1})
    if (most_tiles[stage] > 0)
      runtime_.launch(SumBlocks{{Parcel::find<BlockJob>(next, jobs_at[stage]), static_cast<int>(load.count)},
                                most_tiles[stage],
                                scratch,
                                stage == 0 ? nullptr : result});
}

}  // namespace jetspan::detail::gpu
