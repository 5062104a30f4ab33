#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/devices.h"
#include "api/evaluator.h"
#include "api/goals.h"
#include "api/joined.h"
#include "api/state.h"
#include "api/table_ranges.h"
#include "core/monitor.h"
#include "core/parallel.h"
#include "core/problem/settings.h"
#include "io/solution_file.h"
#include "solve/drivers/solve_auto.h"
#include "solve/networks/solve_with_network.h"

namespace jetspan {
namespace {

// Settings that the chosen method does not read.
std::vector<std::string> unused_settings(const Options& options) {
  std::vector<std::string_view> names;
  if (options.method == Method::automatic) {
    names = detail::network_settings(options.network);
  } else {
    if (options.tolerance != Options().tolerance) names.emplace_back("tolerance");
    if (options.max_memory != Options().max_memory) names.emplace_back("max_memory");
  }
  if (names.empty()) return {};
  return {fmt::format("the method {} does not use {}", to_string(options.method), fmt::join(names, ", "))};
}

detail::Outcome run_method(const detail::Compiled& problem, const Options& options, detail::Monitor& monitor,
                           const detail::Mode* start) {
  const detail::Model& model = problem.model;
  const bool runs_tapes_on_card = options.device == DeviceKind::cuda && options.method != Method::automatic;
  for (detail::NodeId id = 0; id < model.graph.size() && runs_tapes_on_card; ++id)
    if (model.graph[id].op == detail::Op::lookup &&
        (model.graph.uses(id).fields || model.graph.uses(id).parameters))
      throw InputError("a table of an unknown or of a fitted constant needs the method auto, or the CPU");
  const std::unique_ptr<detail::Device> device = detail::make_device(options);
  if (options.method == Method::automatic)
    return solve_for_outputs(
        problem, options,
        [&](double tolerance, const detail::Mode* from) {
          Options own = options;
          own.tolerance = tolerance;
          return solve_auto(model, own, *device, monitor, detail::Couplings::all, from);
        },
        start);
  if (model.domain.is_open()) throw InputError("an open domain needs the method auto");
  if (!model.weak_feature.empty()) throw InputError(model.weak_feature + " needs the method auto");
  detail::Outcome outcome = solve_with_network(model, options, *device, monitor);
  if (!outcome.modes.empty())
    outcome.summary.outputs = outputs_of(problem, outcome.modes[0], detail::thread_count(options.threads));
  return outcome;
}

/// With `auto`, readings stand in for missing conditions if there is nothing else to fit.
void complete(detail::Solved& solved) {
  const detail::Description& stated = solved.problem->description;
  if (solved.method != Method::automatic || stated.data.empty() || !stated.fitted.empty() ||
      !stated.fields.empty())
    return;
  if (std::optional<detail::Description> whole = with_missing_conditions(*solved.problem))
    solved.problem = std::make_shared<const detail::Compiled>(compile(std::move(*whole)));
}

void make_complex(detail::Solved& solved) {
  detail::Description description = solved.problem->description;
  description.complex = true;
  description.notes.emplace_back(
      "an eigenvalue is complex, so the problem was solved as with complex = true");
  solved.problem = std::make_shared<const detail::Compiled>(compile(std::move(description)));
}

std::vector<std::string> team_notes(const detail::Team* team, const Summary& summary) {
  if (team == nullptr) return {};
  if (!team->reason().empty()) return {team->reason()};
  if (team->size() == 1) return {"there is only one rank; start more with mpirun"};
  if (summary.coupling == "weak") return {};
  return {fmt::format(
      "ranks share only the work of weak patches. This problem took {}, so each rank solved all of it",
      summary.basis)};
}

detail::Solved solve_problem(const auto& problem, const Options& options, const detail::Solved* start,
                             detail::Team* team) try {
  detail::Monitor monitor(options, team);
  detail::Solved solved{.problem = problem.compiled([&] { return monitor.is_due(); }),
                        .method = options.method};
  if (team != nullptr) compare_callbacks(*team, solved.problem->model);
  complete(solved);
  const detail::Mode* from = nullptr;
  if (const detail::Model& model = solved.problem->model;
      start != nullptr && start->problem->model.unknowns == model.unknowns &&
      start->problem->model.coordinates == model.coordinates &&
      start->problem->model.parameters.size() == model.parameters.size())
    if (const std::optional<detail::Mode>& other = start->outcome.other) from = &*other;
  solved.outcome = run_method(*solved.problem, options, monitor, from);
  if (solved.outcome.needs_complex) {
    make_complex(solved);
    solved.outcome = run_method(*solved.problem, options, monitor, nullptr);
  }
  if (const Summary& found = solved.outcome.summary; found.status == Status::converged)
    check_table_ranges(*solved.problem, solved.outcome.modes.data(),
                       std::max(options.tolerance, found.error_estimate.value_or(0)));

  Summary& summary = solved.outcome.summary;
  summary.seconds = monitor.own_seconds();
  summary.profile = monitor.profile();
  for (const std::vector<std::string>& notes :
       {team_notes(team, summary), unused_settings(options), solved.problem->model.notes})
    summary.notes.insert(summary.notes.begin(), notes.begin(), notes.end());
  summary.error = true_error(*solved.problem, solved.outcome, options);
  return solved;
} catch (const std::bad_alloc&) {
  throw ResourceError(
      "there is not enough memory for this solve; ask for a looser tolerance or fewer points");
}

detail::Solved solve_together(const auto& problem, const Options& options, const detail::Solved* start) {
  detail::Joined joined(problem.description(), options);
  if (options.method != Method::automatic || options.device != DeviceKind::cpu)
    throw InputError(
        "ranks share one solve only with the method auto, on the CPU. They share the rows of any sweep");
  return joined.run([&] { return solve_problem(problem, joined.options, start, &joined.team); });
}

}  // namespace

Solution solve(const Problem& problem, const Options& options, const Solution* start) {
  detail::check_options(options);
  const detail::Solved* from = start != nullptr ? start->solved_.get() : nullptr;
  return Solution(std::make_shared<const detail::Solved>(
      options.ranks != nullptr ? solve_together(*problem.state_, options, from)
                               : solve_problem(*problem.state_, options, from, nullptr)));
}

}  // namespace jetspan
