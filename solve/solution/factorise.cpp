#include "solve/solution/factorise.h"

#include <fmt/format.h>

#include "linalg/reflectors.h"

namespace jetspan::detail {
namespace {

std::string host_phase(const Budget& budget, std::string_view phase) {
  return fmt::format("{}{}", phase, budget.accelerator == nullptr ? "" : ", on the host");
}

}  // namespace

bool pays_on_card(const Budget& budget, double flops) {
  return budget.accelerator != nullptr && budget.accelerator->pays(flops, budget.threads);
}

bool offer(Budget& budget, std::string_view phase, double flops,
           const std::function<bool(Accelerator&)>& work) {
  const double start = budget.monitor.own_seconds();
  if (!pays_on_card(budget, flops) || !work(*budget.accelerator)) return false;
  budget.work += flops;
  budget.monitor.record(fmt::format("{}, on the card", phase), budget.monitor.own_seconds() - start, flops);
  return true;
}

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
  if (offer(budget, "fronts", flops, [&](Accelerator& card) {
        return system.factorise(card, members, symmetric, budget.threads, poll);
      }))
    return;
  const std::string phase = host_phase(budget, "fronts");
  PhaseTimer timer(budget.monitor, phase);
  system.factorise(members, symmetric, budget.threads, poll);
  budget.work += timer.flops = flops;
}

bool reflect_on_card(Budget& budget, MatrixView triangle, const TabulatedColumns& leading, const Matrix& rest,
                     int threads, Reflection* kept) {
  if (kept != nullptr) *kept = nullptr;
  return offer(budget, leading.count > 0 ? "rows and ridge QR" : "ridge QR",
               qr_flops(rest.rows(), triangle.cols),
               [&](Accelerator& card) { return card.reflect(triangle, leading, rest, threads, kept); });
}

void reflect(Budget& budget, MatrixView triangle, Matrix& rows, int threads, Reflection* kept) {
  if (reflect_on_card(budget, triangle, {}, rows, threads, kept)) return;
  const std::string phase = host_phase(budget, "ridge QR");
  PhaseTimer timer(budget.monitor, phase);
  const auto made = std::make_shared<const Reflectors>(triangle, rows, threads, [&] { budget.check_time(); });
  if (kept != nullptr) *kept = [made](double* top, double* bottom) { made->apply(top, bottom); };
  budget.work += timer.flops = made->flops();
}

}  // namespace jetspan::detail
