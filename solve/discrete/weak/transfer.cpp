#include "solve/discrete/weak/transfer.h"

#include <utility>

#include "linalg/product.h"
#include "solve/discrete/weak/line_transfer.h"

namespace jetspan::detail::weak {

void Transfer::fill(Embedding& embedding) {
  const PatchSpace &coarse = *embedding.spaces[0], &fine = *embedding.spaces[1];
  for (int k = 0; k < std::ssize(fine.parts); ++k) {
    const int part = embedding.parts.emplace_back(
        coarse.partition == fine.partition
            ? k
            : std::max(0, coarse.partition->part_near(fine.partition->parts()[k].witness)));
    embedding.functions.push_back(
        fine.parts[k].projection(coarse.parts[part].basis.at(fine.parts[k].samples.points)));
  }
}

Matrix Transfer::project(const System& from, ConstMatrixView rows, const System& to) {
  const PhaseTimer timer(to.budget().monitor, "transfer");
  std::map<Brick, int> by_brick;
  for (int id = 0; id < from.patch_count(); ++id) by_brick[from.space(id).partition->brick()] = id;
  std::vector<int> sources(to.patch_count(), -1);
  std::vector<Embedding*> embeddings(sources.size());
  Embeddings last = std::exchange(embeddings_, {});
  for (int id = 0; id < to.patch_count(); ++id) {
    const auto found = by_brick.find(to.space(id).partition->brick());
    if (found == by_brick.end()) continue;
    const std::array key{&from.space(sources[id] = found->second), &to.space(id)};
    // On a whole brick, the functions of a lower degree are the first of a higher one's.
    if (key[0] == key[1] || (key[0]->partition->is_whole() && key[1]->partition->is_whole())) continue;
    embeddings_.insert(last.extract(key));
    embeddings[id] = &embeddings_[key];
    embeddings[id]->spaces = {from.shared_space(sources[id]), to.shared_space(id)};
  }
  const bool moves = to.form().moves();
  const Field field = std::ranges::count(sources, -1) > 0 && !moves ? from.field(rows) : Field();
  return to.from_coefficients(rows.rows, [&](int id, int k) {
    if (sources[id] < 0)
      return moves ? project_on_line(from, rows, to.space(id)) : to.coefficients_of(field, id, k);
    if (embeddings[id] == nullptr) return from.coefficients_of(rows, sources[id], k);
    Embedding& embedding = *embeddings[id];
    if (embedding.parts.empty()) fill(embedding);
    return product(from.coefficients_of(rows, sources[id], embedding.parts[k]), embedding.functions[k]);
  });
}

}  // namespace jetspan::detail::weak
