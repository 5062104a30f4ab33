#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <utility>

#include "core/parallel.h"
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

}  // namespace

std::vector<SweepRow> sweep(const Problem& problem, const std::vector<SweptValue>& swept,
                            const Options& options) {
  std::vector<SweepRow> rows = combinations(swept);
  Problem probe = problem;
  for (const SweptValue& own : swept) probe.set(own.name, own.values[0]);  // That refuses a wrong name.
  const std::size_t threads = detail::thread_count(options.threads),
                    runs = options.device == DeviceKind::cpu ? std::min(threads, rows.size()) : 1;
  std::atomic<bool> is_cancelled = false;
  Options own = options;
  own.threads = static_cast<int>(threads / runs);
  own.on_progress = {};
  own.cancelled = [&] { return is_cancelled.load(); };
  std::vector<std::future<void>> workers;
  for (std::size_t run = 0; run < runs; ++run) {
    const std::size_t first = run * rows.size() / runs, end = (run + 1) * rows.size() / runs;
    workers.push_back(std::async(std::launch::async, solve_run, problem, std::cref(swept), std::cref(own),
                                 std::span(rows).subspan(first, end - first)));
  }
  for (std::future<void>& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
      if (options.cancelled && !is_cancelled) is_cancelled = options.cancelled();
    worker.get();
  }
  return rows;
}

}  // namespace jetspan
