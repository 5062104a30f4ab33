#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <utility>

#include "api/joined.h"
#include "api/state.h"
#include "core/binary.h"
#include "core/interruption.h"
#include "core/parallel.h"
#include "io/solution_file.h"
#include "jetspan/errors.h"
#include "jetspan/problem.h"

namespace jetspan {
namespace {

constexpr double most_rows = 1e6;

std::vector<SweepRow> combinations(const std::vector<SweptValue>& swept) {
  std::vector<SweepRow> rows(1);
  double count = 1;
  for (const SweptValue& own : swept) {
    if ((count *= static_cast<double>(own.values.size())) > most_rows)
      throw InputError(fmt::format("a sweep has at most {:.0f} rows", most_rows));
    if (own.values.empty() || std::ranges::count(swept, own.name, &SweptValue::name) > 1)
      throw InputError(fmt::format("{} must be swept once, over some values", own.name));
    for (const SweepRow& row : std::exchange(rows, {}))
      for (const double value : own.values) rows.emplace_back(row).values.push_back(value);
  }
  return rows;
}

void solve_run(Problem problem, const std::vector<SweptValue>& swept, const Options& options,
               std::span<SweepRow> rows) {
  std::optional<Solution> last;
  for (SweepRow& row : rows) try {
      if (options.cancelled()) throw ResourceError("the sweep was interrupted");
      for (std::size_t k = 0; k < swept.size(); ++k) problem.set(swept[k].name, row.values[k]);
      const Solution solution = solve(problem, options, last ? &*last : nullptr);
      row.summary = solution.summary();
      if (solution.succeeded()) last = solution;
    } catch (const std::runtime_error& error) {
      row = {row.values, {.status = Status::not_converged, .message = error.what()}, true};
    }
}

std::span<SweepRow> run_of(std::span<SweepRow> rows, std::size_t index, std::size_t count) {
  const std::size_t first = index * rows.size() / count, end = (index + 1) * rows.size() / count;
  return rows.subspan(first, end - first);
}

struct Standing {
  bool is_done = false, is_cancelled = false;
};

/// Solves the rows on threads of their own. `confer` is called now and then, and takes this process' standing
/// to that of all.
void solve_rows(const Problem& problem, const std::vector<SweptValue>& swept, const Options& options,
                std::span<SweepRow> rows, const std::function<Standing(Standing)>& confer) {
  const std::size_t threads = detail::thread_count(options.threads),
                    runs = std::clamp<std::size_t>(rows.size(), 1,
                                                   options.device == DeviceKind::cpu ? threads : 1);
  std::atomic<bool> is_cancelled = false;
  Options own = options;
  own.threads = static_cast<int>(threads / runs);
  own.on_progress = {};
  own.cancelled = [&] { return is_cancelled.load(); };
  std::vector<std::future<void>> workers;
  for (std::size_t run = 0; run < runs; ++run)
    workers.push_back(std::async(std::launch::async, solve_run, problem, std::cref(swept), std::cref(own),
                                 run_of(rows, run, runs)));
  constexpr std::chrono::milliseconds pause(50);
  for (Standing all; !all.is_done;) {
    const bool is_done = std::ranges::all_of(workers, [&](const std::future<void>& worker) {
      return worker.wait_for(pause) == std::future_status::ready;
    });
    all = confer({is_done, is_cancelled || (options.cancelled && options.cancelled())});
    is_cancelled = all.is_cancelled;
  }
  for (std::future<void>& worker : workers) worker.get();
}

void solve_together(const Problem& problem, const std::vector<SweptValue>& swept, detail::Joined& joined,
                    std::span<SweepRow> rows) try {
  detail::Team& team = joined.team;
  const std::span<SweepRow> own = run_of(rows, team.rank(), team.size());
  solve_rows(problem, swept, joined.options, own, [&](Standing standing) {
    try {
      const std::vector<double> least =
          team.least({standing.is_done ? 1.0 : 0.0, standing.is_cancelled ? 0.0 : 1.0});
      return Standing{least[0] > 0, least[1] == 0};
    } catch (const detail::Interrupted&) {
      return Standing{standing.is_done, true};
    }
  });
  detail::Writer writer;
  for (const SweepRow& row : own) writer(row.is_refused, detail::encode_summary(row.summary));
  for (std::size_t rank = 0; const std::string& message : team.gather(std::move(writer.bytes))) {
    detail::Reader reader(message);
    for (SweepRow& row : run_of(rows, rank++, team.size())) {
      std::string summary;
      reader(row.is_refused, summary);
      row.summary = detail::decode_summary(summary);
    }
  }
} catch (const detail::Interrupted&) {
  throw ResourceError(joined.team.reason());
}

}  // namespace

std::vector<SweepRow> sweep(const Problem& problem, const std::vector<SweptValue>& swept,
                            const Options& options) {
  std::vector<SweepRow> rows = combinations(swept);
  Problem probe = problem;
  for (const SweptValue& own : swept) probe.set(own.name, own.values[0]);  // That refuses a wrong name.
  if (options.ranks == nullptr) {
    solve_rows(problem, swept, options, rows, std::identity());
    return rows;
  }
  std::string values;
  for (const SweptValue& own : swept) values += fmt::format("{}={} ", own.name, fmt::join(own.values, ","));
  detail::Joined joined(problem.state_->description(), options, values);
  joined.run([&] { solve_together(problem, swept, joined, rows); });
  return rows;
}

}  // namespace jetspan
