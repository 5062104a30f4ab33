#include "solve/drivers/fields/values.h"

#include "linalg/norm.h"

namespace jetspan::detail {

int fitted_count(const Model& model) {
  const FittedField& last = model.field_fit.fields.back();
  return last.first + static_cast<int>(last.degrees.size());
}

double root_mean_square(std::span<const double> values) {
  return values.empty() ? 0 : norm(values) / std::sqrt(static_cast<double>(values.size()));
}

Matrix linearised(const Tape& tape, const Points& points, std::span<const double> parameters, Index count) {
  const Tape::Result found = tape.run(points, Matrix(0, points.size()), parameters);
  Matrix rows(points.size(), count + 1);
  for (Index i = 0; i < points.size(); ++i) {
    for (Index p = 0; p < found.partials.rows(); ++p)
      rows(i, tape.partials()[p].input) = found.partials(p, i);
    rows(i, count) = found.values(0, i);
  }
  return rows;
}

void recentre(Matrix& rows, std::span<const double> change) {
  const Index count = std::ssize(change);
  for (Index i = 0; i < rows.rows(); ++i)
    rows(i, count) = dot(rows.row(i), change.data(), count) - rows(i, count);
}

std::vector<double> field_sizes(const Model& model, const Points& points,
                                std::span<const double> parameters) {
  std::vector<double> sizes;
  for (const FittedField& field : model.field_fit.fields) {
    const Tape tape(model.graph, {&field.value, 1}, Tape::Derivatives::none);
    sizes.push_back(root_mean_square(tape.run(points, Matrix(0, points.size()), parameters).values.values()));
  }
  return sizes;
}

}  // namespace jetspan::detail
