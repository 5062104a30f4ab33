// Weak patches and the learned layer, with nothing adapted: the card against the host.

#include "cuda/gpu_accelerator.h"
#include "solve/adapt/learned/terms.h"
#include "solve/discrete/learned/fit.h"
#include "tests/cuda/fixture.h"
#include "tests/support/weak_patches.h"

namespace jetspan::detail::gpu {
namespace {

using weak::FixedPatches;
using weak::Vector;

bool has_run(const Monitor& monitor, std::string_view phase) {
  return std::ranges::count(monitor.profile(), phase, &Phase::name) > 0;
}

/// What the factors make of a few right sides.
Vector preconditioned(FixedPatches& problem, int parts, int degree) {
  weak::System system = problem.system(parts, degree);
  Random random(1);
  Vector x(system.zero().size()), all;
  for (double& entry : x) entry = random.uniform(-0.1, 0.1);
  REQUIRE(system.linearise(x));
  for (const auto& [side, width] : {std::pair(Side::plain, 1), {Side::transposed, 4}}) {
    Vector changes(x.size() * width);
    for (double& entry : changes) entry = random.uniform(-1, 1);
    std::ranges::copy(system.precondition(system.apply(changes), side), std::back_inserter(all));
  }
  return all;
}

const std::string holed_square = R"toml(
  domain.shape = "box - hole"
  shapes.box = { type = "box", min = [0, 0], max = [1, 1] }
  shapes.hole = { type = "disk", center = [0.4, 0.5], radius = 0.2 }
  define.k = "if(x + y < 1.5, 1, 3 + x)")toml";

TEST_CASE("leaves on the card solve as the host's do") {
  std::string text;
  int parts = 1, degree = 3;
  double bound = 1e-10;  // Rounding, times the condition of a small mesh.
  bool pivots = false;
  SUBCASE("cut, in two materials") {
    text =
        "unknowns = ['u']\nequations = ['div(k*grad(u)) = u']\n"
        "conditions = ['u = x on hole', 'u_n + 3*u = 1 on box']" +
        holed_square;
  }
  SUBCASE("a solid of patches that are alike") {
    text =
        "unknowns = ['u']\nequations = ['laplace(u) = 1']\nconditions = ['u = 0 on boundary']\n"
        "domain = { x = [0, 1], y = [0, 1], z = [0, 1] }";
    parts = 4, degree = 2;
  }
  SUBCASE("a nonlinear flow, with a pressure and its mean") {
    text =
        "unknowns = ['u', 'v', 'p']\nconditions = ['u = y on box', 'u = 0 on hole', 'v = 0 on boundary', "
        "'mean(p) = 0']\n"
        "equations = ['u*u_x + p_x = div(k*grad(u))', 'u*v_x + p_y = div(k*grad(v))', 'u_x + v_y = 0']" +
        holed_square;
    bound = 3e-6;  // The multipliers' tiny diagonal takes digits from the factors of both.
    pivots = true;
  }
  SUBCASE("rubber") {
    text =
        "unknowns = ['u', 'v']\nconditions = ['u = y on boundary', 'v = 0 on boundary']\nequations = "
        "['diff(1e8*(u_x + v_y), x) + div(k*grad(u)) = 0', 'diff(1e8*(u_x + v_y), y) + div(k*grad(v)) = 0']" +
        holed_square;
    parts = 2, degree = 6;
    bound = 3e-6;  // Rounding, times the contrast.
  }
  SUBCASE("an indefinite one") {
    text = "unknowns = ['u']\nequations = ['laplace(u) + 300*u = 1']\nconditions = ['u = 0 on boundary']" +
           holed_square;
    pivots = true;
  }
  Probe probe(Path::cramped);
  const std::unique_ptr<Accelerator> card = make_gpu_accelerator(probe);
  FixedPatches on_host(text), on_card(text);
  on_card.budget.accelerator = card.get();
  CHECK(relative_gap(preconditioned(on_card, parts, degree), preconditioned(on_host, parts, degree)) < bound);
  CHECK(has_run(on_card.monitor, "leaves and fronts, on the card"));
  CHECK((probe.calls["GatherPivotRows"] > 0) == pivots);
}

TEST_CASE("leaves that a card has had get their factors on the host once it is full") {
  const std::string text =
      "unknowns = ['u']\nequations = ['div(k*grad(u)) = 1']\nconditions = ['u = 0 on boundary']" +
      holed_square;
  Probe probe(Path::fused);
  const std::unique_ptr<Accelerator> card = make_gpu_accelerator(probe);
  FixedPatches on_host(text), problem(text);
  problem.budget.accelerator = card.get();
  weak::System first = problem.system(1, 3);
  REQUIRE(first.linearise(first.zero()));
  probe.is_full = true;
  CHECK(preconditioned(problem, 1, 3) == preconditioned(on_host, 1, 3));
  CHECK(has_run(problem.monitor, "fronts, on the host"));
}

TEST_CASE("a learned layer whose rows the card makes is fitted as on the host") {
  const Model model = model_from_text(R"toml(
    unknowns = ["u", "v"]
    equations = ["laplace(u) + u*v = sin(x + y)", "laplace(v) - u_x = cos(2*pi*z)"]
    conditions = ["u = x*y on boundary", "v = 1 on boundary", "periodic z"]
    domain = { x = [0, 1], y = [0, 1], z = [0, 1] })toml");
  const auto fitted = [&](Accelerator* card) {
    const Options options{.threads = 2};
    Monitor monitor(options);
    Budget budget(options, monitor, card);
    learned::Context context{budget, learned::Forms(model, budget), Random(1)};
    learned::Approximation layer{{3, {{Feature::Kind::sum, {{0.1, 0.3}, {0, 0.4, 0.1}, {0, 0.2}}}}}};
    learned::add_univariate_terms(layer, 2, 3);
    layer.add(0, {{3, 4}});
    layer.add(1, {{0, 2}, {1, 1}, {3, 2}});
    learned::Collocation collocation(
        context, learned::draw_all(context, 100, layer.units.features, learned::Purpose::fit), layer);
    const Vector start = layer.units.hidden();
    learned::fit(collocation, layer, 1);
    CHECK(layer.units.hidden() != start);
    CHECK(has_run(monitor, "rows and ridge QR, on the card") == (card != nullptr));
    return collocation.residuals(layer);
  };
  Probe probe(Path::fused);
  CHECK(relative_gap(fitted(make_gpu_accelerator(probe).get()), fitted(nullptr)) < 1e-7);
}

}  // namespace
}  // namespace jetspan::detail::gpu
