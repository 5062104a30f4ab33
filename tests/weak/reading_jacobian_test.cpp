#include "solve/response/reading_jacobian.h"

#include <doctest/doctest.h>

#include "linalg/gaussian_fit.h"
#include "linalg/norm.h"
#include "solve/solution/response.h"

namespace jetspan::detail {
namespace {

/// Readings of a smoothing kernel times cosines, which count their solves.
class Blur final : public Response {
 public:
  Blur(Index readings, Index count) : jacobian(readings, count) {
    for (Index i = 0; i < readings; ++i)
      for (Index j = 0; j < count; ++j)
        jacobian(i, j) = std::cos(3.0 * static_cast<double>(i * j) / static_cast<double>(readings)) * 1e3 *
                         std::pow(0.7, j);
  }
  Matrix tangents(std::span<const Observations> /*places*/, ConstMatrixView changes) override {
    solves += changes.rows;
    return product(changes, transposed(jacobian));
  }
  Matrix gradients(std::span<const Observations> /*places*/, ConstMatrixView weights,
                   Index /*count*/) override {
    solves += weights.rows;
    return product(weights, jacobian);
  }

  Matrix jacobian;
  Index solves = 0;
};

TEST_CASE("a few combinations of many readings give the fit of all, however many parameters there are") {
  constexpr Index readings = 300;
  Model model;
  model.observations = {{0, {1, std::vector(readings, 0.0)}}};
  Random random(1);
  std::vector<double> misfits(readings);
  for (double& misfit : misfits) misfit = random.uniform(-2, 2);
  for (const Index count : {120, 240}) {
    const auto blur = std::make_shared<Blur>(readings, count);
    const Result result{.response = blur};
    const auto fit_to = [&](const Matrix& rows) {
      const GaussianRows own(rows);
      const GaussianFit::Term term{&own};
      return GaussianFit({&term, 1}, std::vector(count, 1.0));
    };
    ReadingJacobian jacobian(model, {}, count);
    const auto sketched = [&] {
      for (jacobian.linearise(result, misfits);;)
        if (GaussianFit fit = fit_to(jacobian.rows(misfits));
            !jacobian.enlarge(fit.spread(), fit.mean(), fit.distance(fit.mean()), 1))
          return fit;
    };
    sketched();
    blur->solves = 0;
    const GaussianFit fit = sketched();
    CHECK(blur->solves < 45);

    Matrix all(readings, count + 1);
    add_multiple(1, blur->jacobian, all.view().block(0, 0, readings, count));
    for (Index i = 0; i < readings; ++i) all(i, count) = misfits[i];
    const GaussianFit exact = fit_to(all);
    std::vector<double> miss = fit.mean();
    add_multiple(-1, exact.mean().data(), count, miss.data());
    CHECK(exact.distance(miss) < 0.1);
    CHECK(norm(fit.spread().values()) == doctest::Approx(norm(exact.spread().values())).epsilon(0.01));
  }
}

}  // namespace
}  // namespace jetspan::detail
