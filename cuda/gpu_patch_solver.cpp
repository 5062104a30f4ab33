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

class GpuFactors final : public PatchFactors {
 public:
  /// Only plans the work, and adds the plan to `parcel`.
  GpuFactors(Runtime& runtime, const PatchSystem& system, Parcel& parcel)
      : runtime_(runtime),
        layout_(system),
        schedule_(layout_, runtime.limits().multiprocessors),
        places_(layout_, schedule_, parcel) {}

  Index doubles() const { return places_.end; }
  /// Takes an array of `doubles()`, and sends the plan there.
  void move_into(Arenas::Loan memory, const Parcel& plan) {
    memory_ = std::move(memory);
    plan.send(runtime_, memory_.get());
    all_ = places_.in(memory_.get());
  }

  const FrontLayout& layout() const { return layout_; }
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
  Index bytes() const override { return doubles() * Index{sizeof(double)}; }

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
  FrontLayout layout_;
  FrontSchedule schedule_;
  Places places_;
  Arenas::Loan memory_;
  Fronts all_;  ///< Without the open rows.
};

class GpuPatchSolver final : public PatchSolver {
 public:
  explicit GpuPatchSolver(Runtime& runtime) : runtime_(runtime), arenas_(runtime) {}

  std::unique_ptr<PatchFactors> factorise(PatchSystem system, Monitor& monitor,
                                          const std::function<void()>& poll) override try {
    std::unique_ptr<GpuFactors> factors;
    Arenas::Loan scratch;
    {
      PhaseTimer timer(monitor, "factorise patches");
      const Range range(runtime_, "factorise patches");
      plan_.clear();
      factors = std::make_unique<GpuFactors>(runtime_, system, plan_);
      scratch = assemble(system, *factors);
      factors->factorise(0, 1, scratch.get(), poll);
      system = {};  // Freeing it takes a while, which the host has now.
      runtime_.wait();
      timer.flops = factors->layout().patch_flops;
    }
    PhaseTimer timer(monitor, "factorise faces");
    const Range range(runtime_, "factorise faces");
    factors->factorise(1, factors->layout().levels.size(), scratch.get(), poll);
    runtime_.wait();
    timer.flops = factors->layout().merge_flops;
    return factors;
  } catch (const OutOfMemory&) {
    throw Interrupted{.out_of_memory = true};
  }

 private:
  /// Gives the factors their memory, and queues the assembly. Returns the memory that holds the description
  /// of the rows, and is then free for the open rows.
  Arenas::Loan assemble(const PatchSystem& system, GpuFactors& factors) {
    const Range range(runtime_, "assemble patches");
    description_.clear();
    const PatchAssembly assembly(system, factors.layout(), description_);
    auto [kept, scratch] =
        arenas_.borrow(factors.doubles(), std::max(description_.size(), factors.layout().sizes.open_rows));
    factors.move_into(std::move(kept), plan_);
    description_.send(runtime_, scratch.get());
    assembly.launch(runtime_, scratch.get(), factors.rows());
    return std::move(scratch);
  }

  Runtime& runtime_;
  Arenas arenas_;
  Parcel plan_, description_;
};

}  // namespace

std::unique_ptr<PatchSolver> make_gpu_patch_solver(Runtime& runtime) {
  return std::make_unique<GpuPatchSolver>(runtime);
}

}  // namespace jetspan::detail::gpu
