#include <doctest/doctest.h>
#include <fmt/format.h>

#include "core/interruption.h"
#include "device/cpu/cpu_device.h"
#include "solve/discrete/weak/share.h"
#include "solve/drivers/solve_auto.h"
#include "solve/forms/weak/channels.h"
#include "tests/auto/solved.h"
#include "tests/distributed/thread_transport.h"

using namespace jetspan;
using namespace jetspan::detail;

namespace {

template <class Work>
std::string outcome_of(const Work& work) try {
  work();
  return "done";
} catch (const Interrupted& interrupted) {
  return interrupted.out_of_memory ? "out of memory" : "interrupted";
} catch (const weak::Unsuitable& why) {
  return why.reason;
}

Outcome solved_by(const Model& model, Team* team) {
  const Options options{.tolerance = 1e-2, .threads = 1};
  Monitor monitor(options, team);
  Outcome outcome = solve_auto(model, options, *make_cpu_device(1), monitor, Couplings::patches);
  outcome.summary.profile = monitor.profile();
  return outcome;
}

const std::string holed_square = R"toml(
  domain.shape = "square - hole"
  shapes.square = { type = "box", min = [0, 0], max = [1, 1] }
  shapes.hole = { type = "disk", center = [0.4, 0.5], radius = 0.2 }
)toml";

}  // namespace

TEST_CASE("a rank that leaves stops the others, who learn why, and all can join again") {
  const auto seen = on_ranks(3, [](Team& team) {
    if (team.rank() == 1) team.leave("no disk");
    std::string story = outcome_of([&] { team.gather("a"); });
    story += ", " + team.reason() + ", ";
    story += outcome_of([&] { team.least({1}); });
    team.rejoin();
    return story + ", " + team.gather(std::to_string(team.rank()))[2];
  });
  CHECK(seen[0] == "interrupted, rank 1: no disk, interrupted, 2");
  CHECK(seen[1] == "interrupted, , interrupted, 2");
  CHECK(seen[2] == seen[0]);
}

TEST_CASE("a rank can give up waiting for one that is late") {
  std::promise<void> has_given_up;
  const auto seen = on_ranks(2, [&](Team& team) {
    std::vector<double> values{1};
    if (team.rank() == 1) has_given_up.get_future().wait();
    const std::string first = outcome_of([&] {
      values = team.sum(values, [&] {
        if (team.rank() == 0) throw Interrupted{};
      });
    });
    if (team.rank() == 0) has_given_up.set_value();
    return fmt::format("{} {} {}", first, values[0], outcome_of([&] { team.gather(""); }));
  });
  CHECK(seen[0] == "interrupted 1 interrupted");
  CHECK(seen[1] == "done 2 interrupted");
}

TEST_CASE("ranks that do not do the same are stopped") {
  for (const std::string& reason : on_ranks(2, [](Team& team) {
         std::vector<double> values(team.rank() + 1);
         return outcome_of([&] { team.sum(values); }) == "interrupted" ? team.reason() : "";
       }))
    CHECK(reason.find("differ") != std::string::npos);
}

TEST_CASE("every rank throws what the lowest item threw, and the team goes on") {
  for (const std::string& story : on_ranks(3, [](Team& team) {
         const Options options;
         Monitor monitor(options, &team);
         Budget budget(options, monitor);
         const weak::Share share(budget, {0, 2, 1, 2});
         const auto from = [&](int first) {
           return outcome_of([&] {
             share.run(1, [&](int item) {
               if (item >= first && item < 3) throw weak::Unsuitable{std::to_string(item)};
               if (item >= first) throw std::bad_alloc();
             });
           });
         };
         std::string all = from(1);
         all += " " + from(3) + " ";
         for (const std::string& own :
              share.collect(1, [&](int item) { return std::string(item, 'a' + team.rank()); }))
           all += own;
         return all;
       }))
    CHECK(story == "1 out of memory cbbccc");
}

TEST_CASE("three ranks find the solution that one process does") {
  std::string text;
  SUBCASE("nonlinear, with drift") {
    text = "unknowns = ['u']\nequations = ['laplace(u) = 5*u*u_x - 9']\nconditions = ['u = y on boundary']";
  }
  SUBCASE("complex modes") {
    text =
        "unknowns = ['u']\ncomplex = true\nequations = ['-laplace(u) + i*x*u = E*u']\n"
        "conditions = ['u = 0 on boundary']\neigen = { value = 'E', count = 1 }";
  }
  SUBCASE("steps in time") {
    text =
        "unknowns = ['u']\nequations = ['u_t = laplace(u) + 1 - u^2']\n"
        "conditions = ['u_n = x*t on boundary', 'u = 0 at t = 0']\ndomain.t = [0, 0.1]";
  }
  SUBCASE("a field from readings, by adjoint steps") {
    text =
        "unknowns = ['u']\nequations = ['u_t = laplace(u) + q']\n"
        "conditions = ['u_n = 0 on boundary', 'u = q at t = 0']\ndomain.t = [0, 0.1]\n"
        "fit.q = { field = ['x'], start = 0 }\ndata = [{ columns = ['x', 'y', 't', 'u', 'sigma'], rows = "
        "[[0.1, 0.2, 0.05, 1, 0.1], [0.5, 0.1, 0.1, 1.5, 0.1], [0.9, 0.5, 0.05, 2, 0.1]] }]";
  }
  const Model model = model_from_text(text + holed_square);
  const Outcome alone = solved_by(model, nullptr);
  REQUIRE(alone.summary.coupling == "weak");
  Points point{model.dimension(), {0.8, 0.3, 0.05}};
  point.coordinates.resize(model.dimension());
  const auto value_of = [&](const Outcome& outcome) {
    return std::abs(outcome.modes[0].field.evaluate(point, value_slots(1))(0, 0));
  };
  const std::vector<Outcome> shared = on_ranks(3, [&](Team& team) { return solved_by(model, &team); });
  for (const Outcome& own : shared) {
    CHECK(std::ranges::count(own.summary.profile, "fronts, by MUMPS", &Phase::name) == 1);
    CHECK(own.summary.status == Status::converged);
    CHECK(own.summary.patches == alone.summary.patches);
    // Rounding sets the phase of a complex mode, and its indicators change a little with that.
    CHECK(*own.summary.error_estimate ==
          doctest::Approx(*alone.summary.error_estimate).epsilon(model.eigen ? 0.3 : 0.01).scale(0));
    CHECK(value_of(own) == doctest::Approx(value_of(alone)).epsilon(1e-4).scale(0));
    CHECK(value_of(own) == value_of(shared[0]));
  }
}
