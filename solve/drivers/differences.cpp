#include "solve/drivers/differences.h"

#include "core/collocation.h"
#include "linalg/product.h"
#include "solve/forms/policy.h"
#include "solve/solution/moments.h"

namespace jetspan::detail {
namespace {

/// (above - below) / span.
class Difference final : public Basis {
 public:
  Difference(Field below, Field above, double span)
      : below_(std::move(below)), above_(std::move(above)), span_(span) {}

  int size() const override { return 0; }

  Matrix evaluate(const InputMap& /*map*/, ConstMatrixView /*weights*/, const Points& points,
                  std::span<const Slot> slots) const override {
    Matrix change = above_.evaluate(points, slots);
    add_multiple(-1, below_.evaluate(points, slots), change);
    for (double& entry : change.values()) entry /= span_;
    return change;
  }

 private:
  Field below_, above_;
  double span_;
};

class Differencer {
 public:
  Differencer(const Model& model, PlainSolve solve)
      : model_(model),
        solve_(std::move(solve)),
        points_(fill_points(
            model.domain, model.domain.bounds(),
            std::vector(model.dimension(), std::max(4, 96 / model.dimension() / model.dimension())))) {}

  Result operator()(const std::vector<double>& parameters, double tolerance,
                    const std::vector<int>& constants) {
    Result result = solve_(parameters, tolerance);
    if (result.errors.empty()) return result;
    result.modes[0].parameters = parameters;
    result.reference = result.modes[0];
    result.unmet = nullptr;
    result.sensitivities = Matrix(std::ssize(constants), model_.unknown_count());
    const std::vector<Moments> sizes = moments(result.reference.field);
    steps_.resize(constants.size());
    const double difference = policy.fit.difference * std::cbrt(tolerance);
    for (Index j = 0; j < std::ssize(constants); ++j) {
      const double value = parameters[constants[j]];
      if (steps_[j] == 0) steps_[j] = difference * (value == 0 ? 1 : std::abs(value));
      std::array<Field, 2> fields;
      for (const int side : {0, 1}) {
        std::vector<double> moved = parameters;
        moved[constants[j]] += side == 0 ? -steps_[j] : steps_[j];
        fields[side] = std::move(solve_(moved, tolerance).modes[0].field);
      }
      const Box& bounds = model_.domain.bounds();
      const Field& tangent = result.tangents.emplace_back(
          std::vector<Patch>{{bounds, InputMap::onto_unit_box(bounds),
                              std::make_shared<Difference>(fields[0], fields[1], 2 * steps_[j]),
                              Matrix(model_.unknown_count(), 0)}});
      double largest = 0;
      for (Index k = 0; const Moments& change : moments(tangent)) {
        const double size = sizes[k].deviation() > 0 ? sizes[k].deviation() : sizes[k].magnitude();
        if (size > 0) result.sensitivities(j, k) = std::hypot(change.mean, change.deviation()) / size;
        largest = std::max(largest, result.sensitivities(j, k++));
      }
      if (largest > 0) steps_[j] = std::clamp(difference / largest, steps_[j] / 100, steps_[j] * 10);
    }
    return result;
  }

 private:
  std::vector<Moments> moments(const Field& field) const {
    const Matrix values = field.evaluate(points_, value_slots(model_.unknown_count()));
    std::vector<Moments> all;
    for (Index k = 0; k < values.rows(); ++k)
      all.push_back(moments_of({values.row(k), values.row(k) + values.cols()}, points_.weights));
    return all;
  }

  const Model& model_;
  PlainSolve solve_;
  Points points_;
  std::vector<double> steps_;  ///< By constant.
};

}  // namespace

ForwardSolve forward_solves_by_differences(const Model& model, PlainSolve solve) {
  return Differencer(model, std::move(solve));
}

}  // namespace jetspan::detail
