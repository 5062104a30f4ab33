#include "solve/discrete/weak/discretiser.h"

#include "core/binary.h"
#include "core/team.h"

namespace jetspan::detail::weak {
namespace {

/// The work on a patch, roughly. The rule of a cut part costs several times as much as its leaf.
double cost_of(const MeshPatch& patch, int dimension) {
  constexpr double power = 2.5, cut_factor = 4;
  return std::pow(static_cast<double>(Polynomials::count(dimension, patch.degree)), power) *
         (patch.partition->is_whole() ? 1
                                      : cut_factor * static_cast<double>(patch.partition->parts().size()));
}

struct Dealing {
  std::vector<int> owners;
  std::vector<bool> is_lacked;  ///< Some rank needs the outline.
};

/// A patch stays with the rank that has its rules, and so its leaf. The others go to the ranks with the least
/// new work, the dearest first. What this rank `knows` of those is out of date, and is dropped.
Dealing deal(Budget& budget, Team& team, const PatchMesh& mesh, int dimension, Spaces& knows) {
  enum Holding : char { nothing, outline, rules };
  std::string holdings;
  for (const auto& space : knows)
    holdings += static_cast<char>(!space ? nothing : space->owner == team.rank() ? rules : outline);
  const std::vector<std::string> all = team.gather(std::move(holdings), [&] { budget.check_clock(); });

  Dealing dealing;
  std::vector<std::pair<double, int>> fresh;
  for (int id = 0; id < std::ssize(mesh); ++id) {
    const auto first_with = [&](Holding holding) {
      return std::ranges::find(all, holding, [&](const std::string& held) { return held.at(id); });
    };
    const auto keeper = first_with(rules);
    dealing.owners.push_back(static_cast<int>(keeper - all.begin()));
    dealing.is_lacked.push_back(team.size() > 1 && (keeper == all.end() || first_with(nothing) != all.end()));
    if (keeper != all.end()) continue;
    fresh.emplace_back(-cost_of(mesh[id], dimension), id);
    knows[id] = nullptr;
  }
  std::ranges::sort(fresh);
  std::vector<double> loads(team.size());
  for (const auto& [negated_cost, id] : fresh) {
    const auto least = std::ranges::min_element(loads);
    *least -= negated_cost;
    dealing.owners[id] = static_cast<int>(least - loads.begin());
  }
  return dealing;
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

PatchSpace unpack(std::string_view bytes, const MeshPatch& patch) {
  PatchSpace space{.partition = patch.partition, .degree = patch.degree};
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

Vector Discretiser::in_frame_of(const PatchSpace& space, Vector parameters) const {
  if (!form.moves()) return parameters;
  const Brick& brick = space.partition->brick();
  const Path low = motion.from(brick.lo[0]), high = motion.from(brick.hi[0]);
  for (auto own = parameters.begin(); own != parameters.end(); own += form.parameter_count()) {
    const double elapsed = own[form.time()] - motion.origin,
                 stretch = (high.shift_at(elapsed) - low.shift_at(elapsed)) / brick.width(0),
                 strain = (high.speed_at(elapsed) - low.speed_at(elapsed)) / brick.width(0);
    std::ranges::copy(std::array{low.shift_at(elapsed) - stretch * low.start, stretch,
                                 low.speed_at(elapsed) - strain * low.start, strain},
                      own + form.parameter_count() - MovingFrame::parameter_count);
  }
  return parameters;
}

Spaces Discretiser::spaces_on(const PatchMesh& mesh) {
  const PhaseTimer timer(budget.monitor, "quadrature");
  const int dimension = arrangement->dimension();
  Team* team = budget.monitor.team();
  double work = 0;
  for (const MeshPatch& patch : mesh)
    work += std::pow(
        static_cast<double>(form.channels().unknowns * Polynomials::count(dimension, patch.degree)), 2);
  if (team != nullptr && work < team->least_work()) team = nullptr;

  Spaces spaces;
  for (const MeshPatch& patch : mesh) {
    auto known = patches.find({patch.brick(), patch.degree});
    spaces.push_back(known && (known->owner == Share::everyone) == (team == nullptr) ? std::move(known)
                                                                                     : nullptr);
  }
  Dealing dealing{std::vector(mesh.size(), Share::everyone), std::vector<bool>(mesh.size())};
  if (team != nullptr) dealing = deal(budget, *team, mesh, dimension, spaces);

  const Share share(budget, std::move(dealing.owners));
  const auto keep = [&](Index id, PatchSpace space) {
    space.owner = share.owner(id);
    patches.keep({mesh[id].brick(), mesh[id].degree},
                 spaces[id] = std::make_shared<const PatchSpace>(std::move(space)));
  };
  std::atomic<double> bytes = 0;
  const std::vector<std::string> outlines = share.collect(budget.threads, [&](int id) {
    budget.check_time();
    if (!spaces[id]) keep(id, maker.patch(mesh[id]));
    if ((bytes += spaces[id]->bytes) > budget.memory_budget) throw Interrupted{.out_of_memory = true};
    return dealing.is_lacked[id] ? pack(*spaces[id]) : "";
  });
  for (Index id = 0; id < std::ssize(mesh); ++id)
    if (!spaces[id]) keep(id, unpack(outlines[id], mesh[id]));
  return spaces;
}

}  // namespace jetspan::detail::weak
