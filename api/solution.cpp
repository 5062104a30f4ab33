#include "jetspan/solution.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/evaluator.h"
#include "api/far_integrals.h"
#include "api/stated_range.h"
#include "core/language/limits.h"
#include "core/language/unicode.h"
#include "core/problem/settings.h"
#include "io/files.h"
#include "io/output.h"
#include "io/solution_file.h"
#include "io/table.h"
#include "jetspan/files.h"

namespace jetspan {

const Summary& Solution::summary() const { return solved_->outcome.summary; }
bool Solution::succeeded() const { return summary().succeeded(); }
Method Solution::method() const { return solved_->method; }
const std::string& Solution::title() const { return solved_->problem->description.title; }
const std::vector<std::string>& Solution::coordinates() const { return solved_->problem->model.coordinates; }
bool Solution::is_complex() const { return solved_->problem->model.complex; }
int Solution::mode_count() const { return static_cast<int>(solved_->outcome.modes.size()); }

std::vector<std::array<double, 2>> Solution::bounds() const {
  const detail::Box box = detail::stated_bounds(*solved_);
  std::vector<std::array<double, 2>> ends;
  for (int axis = 0; axis < box.dimension(); ++axis) ends.push_back({box.lo[axis], box.hi[axis]});
  return ends;
}

std::vector<std::string> Solution::unknowns() const {
  std::vector<std::string> names;
  for (const detail::Text& name : solved_->problem->description.unknowns) names.push_back(name.value);
  return names;
}

Evaluation Solution::evaluate(const std::vector<Expr>& expressions, std::span<const double> points,
                              const EvaluationOptions& options) const {
  detail::require_field(*solved_);
  if (options.mode < 1 || options.mode > mode_count())
    throw InputError(
        fmt::format("there is no mode {}; this solution has {}, counted from 1", options.mode, mode_count()));
  if (points.size() % coordinates().size() != 0)
    throw InputError(fmt::format("{} numbers do not make whole points of {}", points.size(),
                                 fmt::join(coordinates(), ", ")));

  const int threads = detail::checked_threads(options.threads);
  Evaluation result;
  detail::read_with_far_integrals(*solved_, threads, [&](const detail::Outcome& outcome) {
    detail::Evaluator evaluator(*solved_->problem, outcome.modes[options.mode - 1], threads,
                                outcome.summary.error_estimate.value_or(0));
    result = {};
    std::vector<detail::NodeId> nodes;
    for (const Expr& expression : expressions)
      for (const auto& [part, index] : evaluator.translate(expression, solved_->has_callbacks)) {
        result.columns.push_back(
            {.is_complex = !evaluator.graph().is_zero(part.im), .name = expression.text() + index});
        nodes.push_back(part.re);
        if (result.columns.back().is_complex) nodes.push_back(part.im);
      }
    detail::Evaluator::Values values = evaluator.run(nodes, evaluator.reference_points(points));
    auto row = values.rows.begin();
    for (Evaluation::Column& column : result.columns) {
      column.re = std::move(*row++);
      if (column.is_complex) column.im = std::move(*row++);
    }
    result.outside = values.outside;
    return evaluator.far_error();
  });
  return result;
}

std::vector<double> Solution::values(const Expr& expression, std::span<const double> points,
                                     const EvaluationOptions& options) const {
  Evaluation result = evaluate({expression}, points, options);
  if (result.columns.size() > 1)
    throw InputError(
        fmt::format("'{}' has several components; ask for one, or use evaluate", expression.text()));
  if (result.columns[0].is_complex)
    throw InputError(
        fmt::format("'{}' is complex; ask for its re, im or abs, or use evaluate", expression.text()));
  return std::move(result.columns[0].re);
}

double Solution::value(const Expr& expression, std::initializer_list<double> point,
                       const EvaluationOptions& options) const {
  if (point.size() != coordinates().size())
    throw InputError(fmt::format("a point has the coordinates {}, but {} numbers were given",
                                 fmt::join(coordinates(), ", "), point.size()));
  return values(expression, point, options)[0];
}

void Solution::save(const std::filesystem::path& path) const {
  check_outputs(*this, {.solution = path});
  detail::write_file(path, encode_solution(*solved_));
}

Solution load(const std::filesystem::path& path) {
  const std::string bytes = detail::read_file(path, detail::max_solution_bytes);
  return Solution(std::make_shared<const detail::Solved>(detail::decode_solution(bytes, path.string())),
                  std::filesystem::absolute(path));
}

std::vector<std::pair<std::string, double>> results_of(const Summary& summary) {
  std::vector<std::pair<std::string, double>> results;
  for (const OutputValue& output : summary.outputs) results.emplace_back(output.name, output.value);
  for (const FittedConstant& constant : summary.fitted) results.emplace_back(constant.name, constant.value);
  for (std::size_t k = 0; k < summary.eigenvalues.size(); ++k)
    results.emplace_back(fmt::format("eigenvalue {}", k + 1), summary.eigenvalues[k]);
  for (std::size_t k = 0; k < summary.eigenvalues_im.size(); ++k)
    results.emplace_back(fmt::format("eigenvalue {}.im", k + 1), summary.eigenvalues_im[k]);
  return results;
}

std::string_view to_string(Method method) {
  return detail::method_names.at(static_cast<std::size_t>(method));
}

std::string_view to_string(Status status) {
  constexpr std::array names{"converged", "not_converged", "ill_posed", "finished"};
  return names.at(static_cast<std::size_t>(status));
}

PointsFile read_points(const std::filesystem::path& path, const Solution& solution) {
  const std::vector<std::string>& names = solution.coordinates();
  detail::Table table = detail::read_table(path.string(), detail::read_file(path, detail::max_table_bytes),
                                           {names, {}, solution.unknowns()});
  for (std::size_t cell = 0; cell < table.cells.size(); ++cell)
    if (std::isnan(table.cells[cell]))
      throw InputError(fmt::format("{}:{}:1: this point has no {}; fill it in or remove the row",
                                   path.string(), table.lines[cell / names.size()],
                                   names[cell % names.size()]));
  return {std::move(table.cells), std::move(table.notes)};
}

std::string printable(std::string_view text) { return detail::printable(text); }

}  // namespace jetspan
