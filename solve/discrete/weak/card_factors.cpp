#include "solve/discrete/weak/card_factors.h"

#include "core/parallel.h"
#include "solve/solution/factorise.h"

namespace jetspan::detail::weak {

CardFactors::CardFactors(const Budget& budget, std::span<const ElementLayout> layouts,
                         const FrontPlan& faces) {
  if (budget.accelerator == nullptr) return;
  std::vector<Index> own_sizes;
  for (const ElementLayout& layout : layouts) own_sizes.push_back(std::ssize(layout.own_places()));
  system_.emplace(faces.with_own_groups(own_sizes));
  if (!pays_on_card(budget, system_->flops(true))) system_.reset();
}

bool CardFactors::factorise(Budget& budget, std::span<const std::shared_ptr<const Leaf>> leaves) {
  const std::vector<int> originals = find_originals(leaves);
  std::vector<std::optional<SummedMember>> made(leaves.size());
  {
    const PhaseTimer timer(budget.monitor, "leaves");
    parallel_for(std::ssize(leaves), budget.threads, [&](Index id) {
      budget.check_time();
      if (originals[id] != id) return;
      const Leaf& leaf = *leaves[id];
      std::vector<Index> order = leaf.element.layout().own_places();
      order.insert(order.end(), leaf.shared.begin(), leaf.shared.end());
      made[id] = {leaf.element.matrix_terms(), std::move(order)};
    });
  }
  std::vector<const SummedMember*> members;
  bool symmetric = true;
  for (const int original : originals) {
    members.push_back(&*made[original]);
    symmetric = symmetric && members.back()->sum.is_symmetric();
  }
  if (!offer(budget, "leaves and fronts", system_->flops(symmetric), [&](Accelerator& card) {
        return system_->factorise(card, members, symmetric, budget.threads, [&] { budget.check_time(); });
      }))
    system_.reset();
  return is_wanted();
}

void CardFactors::release() {
  if (system_) system_->release();
}

Vector CardFactors::solve(Vector x, Side side, int width) const {
  const Index size = system_->plan().unknown_count() * width;
  system_->solve(std::span(x).first(size), side, 1, width);
  std::fill(x.begin() + size, x.end(), 0.0);
  return x;
}

}  // namespace jetspan::detail::weak
