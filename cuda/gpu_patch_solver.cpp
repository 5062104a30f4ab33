#include "cuda/gpu_patch_solver.h"

#include <algorithm>

#include "core/interruption.h"
#include "cuda/arenas.h"
#include "cuda/front_schedule.h"
#include "cuda/patch_assembly.h"

namespace jetspan::detail::gpu {
namespace {

/// About 5e10 operations. The host queues far faster than the card works, and a poll ends only what it has
/// not queued yet.
constexpr Index most_queued_tiles = 100'000;

/// Where the plan and the factors lie in the one array that a factorisation keeps.
struct Places {
  /// Adds the plan to `parcel`, which goes at the start.
  Places(const FrontLayout& layout, const FrontSchedule& schedule, Parcel& parcel)
      : fronts(parcel.add(layout.fronts)),
        blocks(parcel.add(layout.blocks)),
        sources(parcel.add(layout.sources)),
        tasks(parcel.add(schedule.tasks)),
        rows(whole_lines(parcel.size())),
        couplings(whole_lines(rows + layout.sizes.rows)),
        closed_rows(couplings + layout.sizes.couplings),
        values(closed_rows + layout.sizes.closed_rows),
        sides(values + layout.sizes.values),
        solution(sides + layout.sizes.sides),
        end(solution + layout.sizes.solution) {}

  Fronts in(double* start) const {
    return {.fronts = Parcel::find<Front>(start, fronts),
            .blocks = Parcel::find<RowBlock>(start, blocks),
            .sources = Parcel::find<int>(start, sources),
            .rows = start + rows,
            .couplings = start + couplings,
            .closed_rows = start + closed_rows,
            .values = start + values,
            .sides = start + sides,
            .solution = start + solution};
  }

  Index fronts, blocks, sources, tasks, rows, couplings, closed_rows, values, sides, solution, end;
};

/// All that a `FrontLayout` reads of a system.
std::vector<double> outline_of(const PatchSystem& system) {
  std::vector<double> outline{system.shared_ridge};
  const auto add = [&](auto... numbers) { (outline.push_back(static_cast<double>(numbers)), ...); };
  add(system.group_sizes.size());
  for (const Index size : system.group_sizes) add(size);
  for (const PatchRows& patch : system.patches) {
    add(patch.ridge, patch.unknowns, patch.waves->size(), patch.own_rows, patch.rows, patch.groups.size(),
        patch.runs.size());
    for (const int group : patch.groups) add(group);
    for (const PatchRows::Run& run : patch.runs) {
      add(run.first_row, run.summed ? 1 : run.points.rows(), run.terms.size());
      for (const PatchRows::Term& term : run.terms) add(term.output, term.slot.unknown);
    }
  }
  return outline;
}

/// It holds for any system with the same outline.
struct PatchPlan {
  PatchPlan(const PatchSystem& system, std::vector<double> its_outline, int multiprocessors)
      : outline(std::move(its_outline)),
        layout(system),
        schedule(layout, multiprocessors),
        places(layout, schedule, parcel) {}

  std::vector<double> outline;
  FrontLayout layout;
  FrontSchedule schedule;
  Parcel parcel;
  Places places;
};

class GpuFactors final : public PatchFactors {
 public:
  /// Sends the plan to `memory`, which reaches to the end of its places.
  GpuFactors(Runtime& runtime, std::shared_ptr<const PatchPlan> plan, Arenas::Loan memory, int threads)
      : runtime_(runtime),
        plan_(std::move(plan)),
        memory_(std::move(memory)),
        all_(places_.in(memory_.get())) {
    runtime_.gather_to_device(std::array{plan_->parcel.doubles()}, memory_.get(), threads);
  }

  double* rows() const { return all_.rows; }

  /// Queues the factorisation of the levels [first, last), with `open_rows` as that array of `Fronts`.
  void factorise(std::size_t first, std::size_t last, double* open_rows, const std::function<void()>& poll) {
    Fronts all = all_;
    all.open_rows = open_rows;
    Index queued = 0;
    for (std::size_t level = first; level < last; ++level) {
      if (poll) poll();
      for (const FrontSchedule::Launch& launch : schedule_.factorisation[level]) {
        if (queued > most_queued_tiles) {
          runtime_.wait();
          queued = 0;
          if (poll) poll();
        }
        queue(launch, all);
        queued += launch.tiles;
      }
    }
  }

  SharedSolution solve(std::vector<std::vector<double>> sides) const override {
    const Range range(runtime_, "substitute");
    std::vector<double> results(layout_.sizes.sides + layout_.sizes.solution);
    for (std::size_t id = 0; id < sides.size(); ++id)
      std::ranges::copy(sides[id], results.begin() + layout_.fronts[id].side);
    runtime_.upload(results.data(), all_.sides, layout_.patch_sides);
    for (const FrontSchedule::Launch& launch : schedule_.substitution) queue(launch, all_);
    runtime_.download(all_.sides, results.data(), std::ssize(results));
    return unpack(std::move(results));
  }

  double flops() const override { return layout_.patch_flops + layout_.merge_flops; }
  Index bytes() const override { return places_.end * Index{sizeof(double)}; }

 private:
  void queue(const FrontSchedule::Launch& launch, const Fronts& all) const {
    const Task* const tasks = Parcel::find<Task>(memory_.get(), places_.tasks);
    runtime_.launch(launch.kernel({all, {tasks + launch.first_task, launch.task_count}}));
  }

  /// `results` holds the arrays `sides` and `solution`.
  SharedSolution unpack(std::vector<double> results) const {
    const MergeTree& tree = layout_.tree;
    SharedSolution solution{.shared = std::vector<std::vector<double>>(tree.group_sizes.size())};
    for (int id = 0; id < std::ssize(layout_.fronts); ++id) {
      const Front& front = layout_.fronts[id];
      auto from = results.begin() + layout_.sizes.sides + front.solution;
      if (id < tree.member_count) solution.own.emplace_back(from, from + front.own);
      from += front.own;
      for (const int group : tree.clusters[id].groups) {
        if (tree.closed_at[group] != id) break;
        solution.shared[group].assign(from, from + tree.group_sizes[group]);
        from += tree.group_sizes[group];
      }
    }
    results.resize(layout_.sizes.sides);
    solution.leftover = std::move(results);
    return solution;
  }

  Runtime& runtime_;
  std::shared_ptr<const PatchPlan> plan_;
  const FrontLayout& layout_ = plan_->layout;
  const FrontSchedule& schedule_ = plan_->schedule;
  const Places& places_ = plan_->places;
  Arenas::Loan memory_;
  Fronts all_;  ///< Without the open rows.
};

class GpuPatchSolver final : public PatchSolver {
 public:
  GpuPatchSolver(Runtime& runtime, int threads) : runtime_(runtime), threads_(threads), arenas_(runtime) {}

  std::unique_ptr<PatchFactors> factorise(PatchSystem system, Monitor& monitor,
                                          const std::function<void()>& poll) override try {
    std::shared_ptr<const PatchPlan> plan;
    std::unique_ptr<GpuFactors> factors;
    Arenas::Loan scratch;
    {
      PhaseTimer timer(monitor, "factorise patches");
      const Range range(runtime_, "factorise patches");
      plan = plan_for(system);
      std::tie(factors, scratch) = assemble(system, plan);
      factors->factorise(0, 1, scratch.get(), poll);
      system = {};  // Freeing it takes a while, which the host has now.
      runtime_.wait();
      timer.flops = plan->layout.patch_flops;
    }
    PhaseTimer timer(monitor, "factorise faces");
    const Range range(runtime_, "factorise faces");
    factors->factorise(1, plan->layout.levels.size(), scratch.get(), poll);
    runtime_.wait();
    timer.flops = plan->layout.merge_flops;
    return factors;
  } catch (const OutOfMemory&) {
    throw Interrupted{.out_of_memory = true};
  }

 private:
  std::shared_ptr<const PatchPlan> plan_for(const PatchSystem& system) {
    std::vector<double> outline = outline_of(system);
    const auto suits = [&] { return recent_[0] && recent_[0]->outline == outline; };
    if (!suits()) std::swap(recent_[0], recent_[1]);
    if (!suits())
      recent_[0] =
          std::make_shared<const PatchPlan>(system, std::move(outline), runtime_.limits().multiprocessors);
    return recent_[0];
  }

  /// Queues the assembly. The loan holds the description of the rows, and is then free for the open rows.
  std::pair<std::unique_ptr<GpuFactors>, Arenas::Loan> assemble(
      const PatchSystem& system, const std::shared_ptr<const PatchPlan>& plan) {
    const Range range(runtime_, "assemble patches");
    const PatchAssembly assembly(system, plan->layout, threads_);
    auto [kept, scratch] =
        arenas_.borrow(plan->places.end, std::max(assembly.doubles(), plan->layout.sizes.open_rows));
    auto factors = std::make_unique<GpuFactors>(runtime_, plan, std::move(kept), threads_);
    assembly.launch(runtime_, scratch.get(), factors->rows());
    return {std::move(factors), std::move(scratch)};
  }

  Runtime& runtime_;
  int threads_;
  Arenas arenas_;
  /// The latest first. A solve goes back and forth between a mesh and its reference.
  std::array<std::shared_ptr<const PatchPlan>, 2> recent_;
};

}  // namespace

std::unique_ptr<PatchSolver> make_gpu_patch_solver(Runtime& runtime, int threads) {
  return std::make_unique<GpuPatchSolver>(runtime, threads);
}

}  // namespace jetspan::detail::gpu
