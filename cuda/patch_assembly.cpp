#include "cuda/patch_assembly.h"

#include <map>
#include <numeric>

#include "core/parallel.h"

namespace jetspan::detail::gpu {
namespace {

/// The weight of each point in the sum of an output's rows, once they have their moment weights: 1 + S'S 1.
std::vector<double> weights_in_sum(const PatchRows::Run& run, int output, Index moments) {
  std::vector<double> weights(run.points.rows(), 1.0);
  for (Index k = output * moments; k < (output + 1) * moments; ++k) {
    const double* const row = run.moment_weights.row(k);
    const double sum = std::accumulate(row, row + weights.size(), 0.0);
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] += sum * row[i];
  }
  return weights;
}

}  // namespace

struct PatchAssembly::Tables {
  std::vector<AssembleWaves::Strip> strips;
  std::vector<AssembleWaves::Piece> pieces;
  std::vector<std::uint64_t> derivatives;
};

Index PatchAssembly::add(std::span<const double> numbers) {
  return std::exchange(doubles_, doubles_ + std::ssize(arrays_.emplace_back(numbers)));
}

void PatchAssembly::add_run(const Front& front, const PatchRows& patch, const PatchRows::Run& run,
                            Tables& tables) {
  const Index count = run.points.rows(), terms = std::ssize(run.terms);
  if (count == 0 || terms == 0) return;
  const Index points = add(run.points.values()), factors = add(run.factors.values());
  const Index moment_weights = add(run.moment_weights.values()),
              moments = run.moment_weights.rows() / run.outputs;
  for (Index t = 0; t < terms; ++t) {
    const int output = run.terms[t].output, unknown = run.terms[t].slot.unknown;
    if (t == 0 || output != run.terms[t - 1].output || unknown != run.terms[t - 1].slot.unknown) {
      const RowPlace row = place_of_row(front, patch, run.first_row + output * (run.summed ? 1 : count));
      AssembleWaves::Piece piece{.target = row.start + Index{unknown} * patch.waves->size(),
                                 .points = points,
                                 .factors = factors + t * count,
                                 .weights = moment_weights + output * moments * count,
                                 .moments = static_cast<int>(moments),
                                 .stride = row.stride,
                                 .point_count = static_cast<int>(count),
                                 .first_term = static_cast<int>(tables.derivatives.size()),
                                 .summed = run.summed};
      if (run.summed) {
        piece.weights = add(sum_weights_.emplace_back(weights_in_sum(run, output, moments)));
        piece.moments = 1;
      }
      tables.pieces.push_back(piece);
    }
    ++tables.pieces.back().terms;
    tables.derivatives.push_back(run.terms[t].slot.derivative.bits());
  }
}

PatchAssembly::PatchAssembly(const PatchSystem& system, const FrontLayout& layout, int threads)
    : threads_(threads), row_doubles_(layout.patch_rows) {
  Tables tables;
  std::vector<Index> first_entries;
  std::map<const Waves*, Index> vectors;  // Most patches share theirs with others.
  for (std::size_t id = 0; id < system.patches.size(); ++id) {
    const PatchRows& patch = system.patches[id];
    const Front& front = layout.fronts[id];
    const auto first_piece = static_cast<int>(tables.pieces.size());
    for (const PatchRows::Run& run : patch.runs) add_run(front, patch, run, tables);

    const Matrix& waves = patch.waves->vectors();
    const auto [place, is_new] = vectors.try_emplace(patch.waves.get());
    if (is_new) place->second = add(waves.values());
    const auto axes = static_cast<int>(waves.rows()), pairs = static_cast<int>(waves.cols());
    for (int pair = 0; pair < pairs; pair += panel_width)
      tables.strips.push_back(
          {place->second, axes, pairs, pair, first_piece, static_cast<int>(tables.pieces.size())});
    first_entries.push_back(std::exchange(entry_count_, entry_count_ + std::ssize(patch.entries)));
  }
  std::vector<PlaceEntries::Entry> entries(entry_count_);
  parallel_for(std::ssize(system.patches), threads, [&](Index id) {
    const PatchRows& patch = system.patches[id];
    const Front& front = layout.fronts[id];
    // The shared columns go straight into the order in which the tree eliminates them.
    const std::vector<Index> columns = layout.tree.places(patch.groups, layout.tree.clusters[id]);
    for (Index next = first_entries[id]; const PatchRows::Entry& entry : patch.entries)
      entries[next++] = {place_of_row(front, patch, entry.row).start + front.own + columns[entry.column],
                         entry.value};
  });
  strips_ = doubles_ + tables_.add(tables.strips);
  pieces_ = doubles_ + tables_.add(tables.pieces);
  derivatives_ = doubles_ + tables_.add(tables.derivatives);
  entries_ = doubles_ + tables_.add(entries);
  add(tables_.doubles());
  strip_count_ = static_cast<int>(tables.strips.size());
}

void PatchAssembly::launch(Runtime& runtime, double* scratch, double* rows) const {
  if (row_doubles_ == 0) return;
  runtime.gather_to_device(arrays_, scratch, threads_);
  runtime.launch(Fill{{rows}, row_doubles_});
  if (strip_count_ > 0)
    runtime.launch(AssembleWaves{{Parcel::find<AssembleWaves::Strip>(scratch, strips_), strip_count_},
                                 Parcel::find<AssembleWaves::Piece>(scratch, pieces_),
                                 Parcel::find<std::uint64_t>(scratch, derivatives_),
                                 scratch,
                                 rows});
  if (entry_count_ > 0)
    runtime.launch(PlaceEntries{Parcel::find<PlaceEntries::Entry>(scratch, entries_), entry_count_, rows});
}

}  // namespace jetspan::detail::gpu
