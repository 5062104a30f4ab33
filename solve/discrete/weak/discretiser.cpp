#include "solve/discrete/weak/discretiser.h"

#include <climits>

#include "core/binary.h"

namespace jetspan::detail::weak {
namespace {

constexpr int nobody = -1;

/// What a rank holds of a patch.
enum Holding : char { nothing = 0, outline = 1, rules = 2, other_degree = 4 };

/// The work on a patch, roughly. The rule of a cut part costs several times as much as its leaf.
double cost_of(const MeshPatch& patch, int dimension) {
  constexpr double power = 2.5, cut_factor = 4;
  return std::pow(static_cast<double>(Polynomials::count(dimension, patch.degree)), power) *
         (patch.partition->is_whole() ? 1
                                      : cut_factor * static_cast<double>(patch.partition->parts().size()));
}

/// Gives those that have no owner to the ranks with the least new work, the dearest first.
void deal(const PatchMesh& mesh, int dimension, int ranks, std::vector<int>& owners) {
  std::vector<std::pair<double, int>> fresh;
  for (int id = 0; id < std::ssize(mesh); ++id)
    if (owners[id] == nobody) fresh.emplace_back(-cost_of(mesh[id], dimension), id);
  std::ranges::sort(fresh);
  std::vector<double> loads(ranks);
  for (const auto& [negated_cost, id] : fresh) {
    const auto least = std::ranges::min_element(loads);
    *least -= negated_cost;
    owners[id] = static_cast<int>(least - loads.begin());
  }
}

std::string pack(const PatchSpace& space) {
  Writer writer;
  writer(space.halvings, space.defect, space.bytes);
  for (const PartSpace& part : space.parts) {
    const Polynomials::Record& record = part.basis.record();
    writer(record.origin, record.frame, record.steps, part.zone, part.volume);
  }
  return std::move(writer.bytes);
}

PatchSpace unpack(std::string_view bytes, const MeshPatch& patch, int owner) {
  PatchSpace space{.partition = patch.partition, .degree = patch.degree, .owner = owner};
  Reader reader(bytes);
  reader(space.halvings, space.defect, space.bytes);
  if (space.halvings > 0)
    space.partition =
        std::make_shared<const Partition>(patch.partition->arrangement(), patch.brick(), space.halvings);
  while (!reader.at_end()) {
    Polynomials::Record record{patch.degree};
    reader(record.origin, record.frame, record.steps);
    PartSpace& part = space.parts.emplace_back(PartSpace{Polynomials(std::move(record))});
    reader(part.zone, part.volume);
  }
  return space;
}

}  // namespace

Share share_of(Budget& budget, const Spaces& spaces) {
  std::vector<int> owners;
  for (const auto& space : spaces) owners.push_back(space->owner);
  return {budget, std::move(owners)};
}

// A patch stays with the rank that has its rules, which also has its leaf. Through time, two solutions are
// compared on the rules of one, so all degrees of a box are on one rank.
Spaces Discretiser::spaces_on(const PatchMesh& mesh) {
  const PhaseTimer timer(budget.monitor, "quadrature");
  const Share team(budget, {});
  const auto is_own = [&](const PatchSpace& space) { return space.owner == team.rank(); };
  Spaces spaces;
  std::string holdings;
  for (const MeshPatch& patch : mesh) {
    const auto& known = spaces.emplace_back(patches.find({patch.brick(), patch.degree}));
    const bool has_other = team.ranks() > 1 && !form.is_steady() &&
                           patches.find_between({patch.brick(), 0}, {patch.brick(), INT_MAX}, is_own);
    holdings += static_cast<char>((!known           ? nothing
                                   : is_own(*known) ? rules
                                                    : outline) |
                                  (has_other ? other_degree : nothing));
  }
  std::vector<int> owners(mesh.size(), nobody);
  std::vector<bool> is_made(mesh.size()), is_lacked(mesh.size());
  for (int rank = 0; const std::string& held : team.gather(std::move(holdings))) {
    for (std::size_t id = 0; id < mesh.size(); ++id) {
      if ((held.at(id) & (rules | other_degree)) != 0) owners[id] = rank;
      if ((held[id] & rules) != 0) is_made[id] = true;
      if ((held[id] & (rules | outline)) == 0) is_lacked[id] = true;
    }
    ++rank;
  }
  deal(mesh, arrangement->dimension(), team.ranks(), owners);

  const Share share(budget, std::move(owners));
  std::atomic<double> bytes = 0;
  const std::vector<std::string> outlines = share.collect(budget.threads, [&](int id) {
    budget.check_time();
    if (!is_made[id]) {
      PatchSpace made = maker.patch(mesh[id]);
      made.owner = share.rank();
      patches.keep({mesh[id].brick(), mesh[id].degree},
                   spaces[id] = std::make_shared<const PatchSpace>(std::move(made)));
    }
    if ((bytes += spaces[id]->bytes) > budget.memory_budget) throw Interrupted{.out_of_memory = true};
    return share.ranks() > 1 && (!is_made[id] || is_lacked[id]) ? pack(*spaces[id]) : "";
  });
  for (Index id = 0; id < std::ssize(mesh); ++id)
    if (!share.owns(id) && !(is_made[id] && spaces[id]))
      patches.keep({mesh[id].brick(), mesh[id].degree}, spaces[id] = std::make_shared<const PatchSpace>(
                                                            unpack(outlines[id], mesh[id], share.owner(id))));
  return spaces;
}

}  // namespace jetspan::detail::weak
