#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <list>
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
  std::vector<SweepRow> rows{
      {.summary = {.status = Status::not_converged, .message = "the sweep was interrupted"}}};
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

/// The numbers of some consecutive rows.
struct Run {
  std::size_t first = 0, end = 0;

  Run share(std::size_t index, std::size_t count) const {
    return {first + index * (end - first) / count, first + (index + 1) * (end - first) / count};
  }
};

/// Solves rows on threads of their own.
class Sweeper {
 public:
  static constexpr std::chrono::milliseconds pause{50};

  /// All must outlive this.
  Sweeper(const Problem& problem, const std::vector<SweptValue>& swept, const Options& options,
          std::span<SweepRow> rows, Run run)
      : swept_(swept), rows_(rows), asks_to_cancel_(options.cancelled), options_(options) {
    const std::size_t threads = detail::thread_count(options.threads),
                      runs = std::clamp<std::size_t>(run.end - run.first, 1,
                                                     options.device == DeviceKind::cpu ? threads : 1);
    options_.threads = static_cast<int>(threads / runs);
    options_.on_progress = {};
    options_.cancelled = [this] { return is_cancelled.load(); };
    for (std::size_t k = 0; k < runs; ++k)
      workers_.push_back(std::async(std::launch::async, &Sweeper::solve_run, this, problem,
                                    std::ref(runs_.emplace_back(run.share(k, runs)))));
  }

  /// Waits for a pause at most, and then asks whether to cancel. True if all rows have ended.
  bool is_done() {
    const bool done = std::ranges::all_of(workers_, [](const std::shared_future<void>& worker) {
      return worker.wait_for(pause) == std::future_status::ready;
    });
    ask();
    return done;
  }
  void ask() {
    if (!is_cancelled && asks_to_cancel_ && asks_to_cancel_()) is_cancelled = true;
  }
  void finish() {
    while (!is_done()) continue;
    for (const std::shared_future<void>& worker : workers_) worker.get();
  }
  /// The rows that have ended since the last call.
  std::vector<std::size_t> take_news() {
    std::vector<std::size_t> news;
    for (Underway& run : runs_)
      while (run.told < run.next) news.push_back(run.told++);
    return news;
  }

  std::atomic<bool> is_cancelled = false;

 private:
  /// The rows before `next` have ended, and those before `told` have been news.
  struct Underway {
    explicit Underway(Run run) : told(run.first), next(run.first), end(run.end) {}
    std::size_t told;
    std::atomic<std::size_t> next;
    std::size_t end;
  };

  void solve_run(Problem problem, Underway& run) {
    std::optional<Solution> last;
    for (; run.next < run.end && !is_cancelled; ++run.next) {
      SweepRow& row = rows_[run.next];
      try {
        for (std::size_t k = 0; k < swept_.size(); ++k) problem.set(swept_[k].name, row.values[k]);
        const Solution solution = solve(problem, options_, last ? &*last : nullptr);
        row.summary = solution.summary();
        if (solution.succeeded()) last = solution;
      } catch (const std::runtime_error& error) {
        row.summary.message = error.what();
        row.is_refused = !is_cancelled;
      }
    }
  }

  const std::vector<SweptValue>& swept_;
  std::span<SweepRow> rows_;
  const std::function<bool()>& asks_to_cancel_;
  Options options_;
  std::list<Underway> runs_;
  std::vector<std::shared_future<void>> workers_;  ///< Last, so that they end before the rest does.
};

/// The ranks pass on each row as it ends, so that one that dies takes only its unfinished rows with it.
void sweep_together(Sweeper& sweeper, detail::Team& team, std::span<SweepRow> rows) try {
  constexpr int patience = 10;  // Polls of a wait, once the sweep is cancelled.
  for (bool are_done = false; !are_done;) {
    detail::Writer writer;
    are_done = sweeper.is_done();
    writer(are_done, sweeper.is_cancelled.load());
    for (const std::uint64_t index : sweeper.take_news())
      writer(index, rows[index].is_refused, detail::encode_summary(rows[index].summary));
    int polls = 0;
    const std::vector<std::string> messages = team.gather(std::move(writer.bytes), [&] {
      sweeper.ask();
      if (sweeper.is_cancelled && ++polls > patience) throw detail::Interrupted{};
    });
    for (const std::string& message : messages) {
      detail::Reader reader(message);
      bool is_done = false, is_cancelled = false;
      reader(is_done, is_cancelled);
      are_done = are_done && is_done;
      if (is_cancelled) sweeper.is_cancelled = true;
      while (!reader.at_end()) {
        std::uint64_t index = 0;
        std::string summary;
        reader(index);
        reader(rows[index].is_refused, summary);
        rows[index].summary = detail::decode_summary(summary);
      }
    }
  }
} catch (const detail::Interrupted&) {
  sweeper.is_cancelled = true;
}

}  // namespace

std::vector<SweepRow> sweep(const Problem& problem, const std::vector<SweptValue>& swept,
                            const Options& options) {
  std::vector<SweepRow> rows = combinations(swept);
  Problem probe = problem;
  for (const SweptValue& own : swept) probe.set(own.name, own.values[0]);  // That refuses a wrong name.
  if (options.ranks == nullptr) {
    Sweeper(problem, swept, options, rows, {0, rows.size()}).finish();
    return rows;
  }
  std::string values;
  for (const SweptValue& own : swept) values += fmt::format("{}={} ", own.name, fmt::join(own.values, ","));
  detail::Joined joined(problem.state_->description(), options, values);
  joined.run([&] {
    Sweeper sweeper(problem, swept, joined.options, rows,
                    Run{0, rows.size()}.share(joined.team.rank(), joined.team.size()));
    sweep_together(sweeper, joined.team, rows);
    sweeper.finish();
  });
  return rows;
}

}  // namespace jetspan
