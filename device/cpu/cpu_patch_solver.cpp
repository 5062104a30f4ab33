#include "device/cpu/cpu_patch_solver.h"

#include "core/parallel.h"

namespace jetspan::detail {
namespace {

class CpuFactors final : public PatchFactors {
 public:
  CpuFactors(Elimination elimination, double flops, int threads)
      : elimination_(std::move(elimination)), flops_(flops), threads_(threads) {}

  SharedSolution solve(std::vector<std::vector<double>> sides) const override {
    return elimination_.solve(std::move(sides), threads_);
  }
  double flops() const override { return flops_; }
  Index bytes() const override { return elimination_.bytes(); }

 private:
  Elimination elimination_;
  double flops_;
  int threads_;
};

class CpuPatchSolver final : public PatchSolver {
 public:
  explicit CpuPatchSolver(int threads) : threads_(threads) {}

  std::unique_ptr<PatchFactors> factorise(PatchSystem system, Monitor& monitor,
                                          const std::function<void()>& poll) override {
    const Index count = std::ssize(system.patches);
    std::vector<Elimination::Member> members(count);
    double flops = 0;
    {
      PhaseTimer timer(monitor, "factorise patches");
      parallel_for(count, threads_, [&](Index id) {
        AssembledRows rows = assemble(system.patches[id]);
        members[id] = {std::make_shared<Leaf>(std::move(rows.own), std::move(rows.coupled),
                                              system.patches[id].ridge, 1, poll),
                       system.patches[id].groups};
      });
      for (const Elimination::Member& member : members) flops = timer.flops += member.leaf->flops();
    }
    PhaseTimer timer(monitor, "factorise faces");
    Elimination elimination(std::move(members), system.group_sizes, system.shared_ridge, threads_, poll);
    flops += timer.flops = elimination.flops();
    return std::make_unique<CpuFactors>(std::move(elimination), flops, threads_);
  }

 private:
  int threads_;
};

}  // namespace

std::unique_ptr<PatchSolver> make_cpu_patch_solver(int threads) {
  return std::make_unique<CpuPatchSolver>(threads);
}

}  // namespace jetspan::detail
