#include "solve/solution/factorise.h"

#include <fmt/format.h>

#include "linalg/reflectors.h"

namespace jetspan::detail {
namespace {

/// `on_accelerator` says whether it has done the work. `on_host` returns the operations that it took.
void run(Budget& budget, std::string_view phase, double flops, const std::function<bool()>& on_accelerator,
         const std::function<double()>& on_host) {
  std::string name(phase);
  if (budget.accelerator != nullptr) {
    const double start = budget.monitor.own_seconds();
    if (on_accelerator()) {
      budget.work += flops;
      return budget.monitor.record(fmt::format("{}, on the card", phase),
                                   budget.monitor.own_seconds() - start, flops);
    }
    name += ", on the host";
  }
  PhaseTimer timer(budget.monitor, name);
  budget.work += timer.flops = on_host();
}

}  // namespace

void factorise_fronts(Budget& budget, Team* team, Multifrontal& system,
                      std::span<const Matrix* const> members, bool symmetric, double spare_bytes) {
  const auto poll = [&] { budget.check_time(); };
  const double flops = system.flops(symmetric);
  if (team != nullptr) {
    const PhaseTimer timer(budget.monitor, "fronts, by MUMPS", flops);
    if (!system.factorise(*team, members, symmetric, budget.threads, spare_bytes,
                          [&budget] { budget.check_clock(); }))
      throw Interrupted{.out_of_memory = true};
    budget.work += flops;
    return;
  }
  if (system.bytes(symmetric) > spare_bytes) throw Interrupted{.out_of_memory = true};
  run(
      budget, "fronts", flops,
      [&] { return system.factorise(*budget.accelerator, members, symmetric, budget.threads, poll); },
      [&] {
        system.factorise(members, symmetric, budget.threads, poll);
        return flops;
      });
}

void reflect(Budget& budget, MatrixView triangle, Matrix& rows, int threads, Reflection* kept) {
  if (kept != nullptr) *kept = nullptr;
  run(
      budget, "ridge QR", 2.0 * static_cast<double>(rows.rows() * rows.cols() * rows.cols()),
      [&] { return budget.accelerator->reflect(triangle, rows, threads, kept); },
      [&] {
        const auto made =
            std::make_shared<const Reflectors>(triangle, rows, threads, [&] { budget.check_time(); });
        if (kept != nullptr) *kept = [made](double* top, double* bottom) { made->apply(top, bottom); };
        return made->flops();
      });
}

}  // namespace jetspan::detail
