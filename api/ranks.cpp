#include "jetspan/ranks.h"

#include <fmt/format.h>

#include <thread>

#include "api/joined.h"
#include "api/modules.h"
#include "core/interruption.h"
#include "core/resources.h"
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
    const std::vector<std::string> jobs = team.gather(job);
    if (const auto other = std::ranges::find_if(jobs, [&](const std::string& own) { return own != jobs[0]; });
        other != jobs.end()) {
      team.leave();
      throw InputError(fmt::format(
          "rank {} has another problem, or other settings, than rank 0. Every machine needs the same files",
          other - jobs.begin()));
    }
    const std::vector<double> least = team.least(
        {static_cast<double>(asked.threads > 0 ? asked.threads : threads_of_a_rank(team.neighbours())),
         asked.max_memory > 0 ? asked.max_memory : default_memory_budget() / 1e9 / team.neighbours()});
    options.threads = static_cast<int>(least[0]);
    if (asked.method == Method::automatic) options.max_memory = least[1];
  } catch (const Interrupted&) {
    throw ResourceError(team.reason().empty() ? "another rank has ended without joining this solve"
                                              : team.reason());
  }
}

}  // namespace detail
}  // namespace jetspan
