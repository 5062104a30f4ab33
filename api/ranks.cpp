#include "jetspan/ranks.h"

#include <fmt/format.h>

#include <thread>

#include "api/joined.h"
#include "api/modules.h"
#include "core/binary.h"
#include "core/formula.h"
#include "core/interruption.h"
#include "core/parameters.h"
#include "core/resources.h"
#include "core/sampling.h"
#include "io/problem_file.h"

namespace jetspan {

Ranks::Ranks() {
  void* entry = detail::load_module({"a distributed solve", "libjetspan_mpi.so", "jetspan_open_transport",
                                     "MPI and MUMPS (libopenmpi-dev and libmumps-dev)", "MPI and MUMPS"},
                                    detail::library_folder());
  team_ = std::make_unique<detail::Team>(
      std::unique_ptr<detail::Transport>(reinterpret_cast<decltype(&jetspan_open_transport)>(entry)()));
}

Ranks::~Ranks() = default;

int Ranks::rank() const { return team_->rank(); }
int Ranks::count() const { return team_->size(); }

void Ranks::withdraw(const std::string& why) { team_->quit(why); }

namespace detail {
namespace {

// mpirun may have tied a rank to its own cores, or to many that it shares.
int threads_of_a_rank(int neighbours) {
  const double machine = std::min<double>(std::thread::hardware_concurrency(), container_limits().processors);
  return std::clamp(static_cast<int>(machine / neighbours), 1, usable_processors());
}

void require_one(const std::vector<std::string>& messages, std::string_view fault) {
  for (std::size_t rank = 1; rank < messages.size(); ++rank)
    if (messages[rank] != messages[0]) throw InputError(fmt::format("rank {} {}", rank, fault));
}

ResourceError absence(const Team& team) {
  return ResourceError(team.reason().empty() ? "a rank has withdrawn, or has ended without joining this solve"
                                             : team.reason());
}

}  // namespace

Joined::Joined(const Description& problem, const Options& asked, const std::string& more)
    : team(*asked.ranks->team_), options(asked) {
  options.ranks = nullptr;
  // A stale copy of a file on one machine would otherwise be blended into the solution.
  const std::string job = std::to_string(std::hash<std::string>()(
      fmt::format("{}\n{} {} {} {} {}", problem_text(problem), static_cast<int>(asked.method),
                  asked.tolerance, asked.seed, asked.max_seconds, more)));
  team.rejoin();
  try {
    require_one(team.gather(job),
                "has another problem, or other settings, than rank 0. Every machine needs the same files");
    const std::vector<double> least = team.least(
        {static_cast<double>(asked.threads > 0 ? asked.threads : threads_of_a_rank(team.neighbours())),
         asked.max_memory > 0 ? asked.max_memory : default_memory_budget() / 1e9 / team.neighbours()});
    options.threads = static_cast<int>(least[0]);
    if (asked.method == Method::automatic) options.max_memory = least[1];
  } catch (const Interrupted&) {
    throw absence(team);
  }
}

void compare_callbacks(Team& team, const Model& model) try {
  constexpr int count = 16;
  Random random(1);
  Writer values;
  const std::vector<double> parameters = starts_of(model);
  const auto add = [&](NodeId residual, const Locus* locus) {
    if (!model.graph.uses(residual).callbacks || model.has_delay()) return;
    const Points points = locus == nullptr || locus->kind == Locus::Kind::once
                              ? sample_interior(model.domain, count, Sampling::halton, random)
                              : sample_locus(model, *locus, count, Sampling::halton, random);
    const Formula formula(model.graph, residual);
    const std::vector<double> normal(points.dimension, 0.5);
    for (Index i = 0; i < points.size(); ++i)
      values(formula({points[i], normal, parameters, [](Slot) { return 0.5; }}));
  };
  for (const Equation& equation : model.equations) add(equation.residual, nullptr);
  for (const Condition& condition : model.conditions) add(condition.residual, &condition.locus);
  require_one(team.gather(std::move(values.bytes)),
              "has callbacks that give other values than those of rank 0");
} catch (const Interrupted&) {
  throw absence(team);
}

}  // namespace detail
}  // namespace jetspan
