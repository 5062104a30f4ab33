#include "solve/response/steady_response.h"

#include <numeric>

#include "linalg/product.h"
#include "solve/response/block_map.h"
#include "solve/response/linearised_step.h"

namespace jetspan::detail::weak {
namespace {

/// J = -V inverse(A) B, where V gives the values at the places.
class SteadyResponse final : public Response {
 public:
  SteadyResponse(std::unique_ptr<System> system, Vector state, double accuracy)
      : system_(std::move(system)), stage_{.parameters = system_->parameters(state)}, accuracy_(accuracy) {
    stage_.state = std::move(state);
  }

  Matrix tangents(std::span<const Observations> places, ConstMatrixView changes) override try {
    Matrix values(point_count(places), changes.rows);
    values_at(places).apply(step().solve(step().parameter_terms(changes), Side::plain, accuracy_), values);
    return transposed(values);
  } catch (const Unsuitable&) {
    return {};
  }

  Matrix gradients(std::span<const Observations> places, ConstMatrixView weights, Index count) override try {
    Matrix sources(std::ssize(stage_.state), weights.rows), result(weights.rows, count);
    values_at(places).apply(transposed(weights), sources, Side::transposed);
    step().add_parameter_gradients(step().solve(sources, Side::transposed, accuracy_), result);
    return result;
  } catch (const Unsuitable&) {
    return {};
  }

 private:
  const LinearisedStep& step() {
    if (!step_)
      step_.emplace(*system_, std::span(&stage_, 1), system_->form().is_linear(), LinearisedStep::Timing());
    return *step_;
  }

  /// -V
  BlockMap values_at(std::span<const Observations> places) const {
    const Locator locator(*system_);
    BlockMap map;
    for (Index first = 0; const Observations& place : places) {
      std::vector<Index> rows(place.points.size());
      std::iota(rows.begin(), rows.end(), first);
      Matrix shares(place.points.size(), 1);
      std::ranges::fill(shares.values(), -1.0);
      locator.add_values(place.unknown, place.points, rows, shares, map);
      first += place.points.size();
    }
    return map;
  }

  std::unique_ptr<System> system_;
  LinearisedStep::Stage stage_;
  double accuracy_;
  std::optional<LinearisedStep> step_;
};

}  // namespace

std::shared_ptr<Response> steady_response(std::unique_ptr<System> system, Vector state, double accuracy) {
  return std::make_shared<SteadyResponse>(std::move(system), std::move(state), accuracy);
}

}  // namespace jetspan::detail::weak
