// What a solution's pictures and VTK files show.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/evaluator.h"
#include "io/files.h"
#include "io/output.h"
#include "io/plot/plot.h"
#include "io/plot/vtk.h"
#include "io/solution_file.h"
#include "jetspan/files.h"
#include "jetspan/problem.h"

namespace jetspan {
namespace {

using detail::Quantity;

/// A complex value gives its parts and its modulus. A real vector stays whole.
void add_quantities(const std::string& name, std::vector<Evaluation::Column> columns,
                    std::vector<Quantity>& all) {
  const auto length = [](std::vector<double> sum, const std::vector<double>& part) {
    std::ranges::transform(sum, part, sum.begin(), [](double a, double b) { return std::hypot(a, b); });
    return sum;
  };
  if (columns[0].name == name + "[1]" && std::ranges::none_of(columns, &Evaluation::Column::is_complex)) {
    Quantity& vector = all.emplace_back(Quantity{name, std::vector<double>(columns[0].re.size())});
    for (Evaluation::Column& column : columns) {
      vector.values = length(std::move(vector.values), column.re);
      vector.components.push_back(std::move(column.re));
    }
    return;
  }
  for (const Evaluation::Column& column : columns)
    if (column.is_complex)
      all.insert(all.end(), {{column.name + "_re", column.re},
                             {column.name + "_im", column.im},
                             {column.name + "_abs", length(column.re, column.im)}});
    else
      all.push_back({column.name, column.re});
}

detail::Quantities quantities_of(const Solution& solution, std::vector<Expr> expressions, int threads) {
  return [&solution, threads, expressions = std::move(expressions)](std::size_t mode,
                                                                    const detail::Points& points) {
    std::vector<Quantity> all;
    if (expressions.empty()) return all;
    Evaluation values = solution.evaluate(expressions, points.coordinates,
                                          {.mode = static_cast<int>(mode) + 1, .threads = threads});
    auto next = values.columns.begin();
    for (const Expr& expression : expressions) {
      const auto first = next;
      const auto is_later_part = [&](const std::string& name) {
        return name.starts_with(expression.text() + "[") && name != first->name;
      };
      for (++next;
           first->name != expression.text() && next != values.columns.end() && is_later_part(next->name);)
        ++next;
      add_quantities(expression.text(), {std::make_move_iterator(first), std::make_move_iterator(next)}, all);
    }
    return all;
  };
}

std::map<int, double> held_axes(const detail::Model& model, const PlotOptions& options) {
  std::map<int, double> held;
  detail::Box slice = model.domain.bounds();
  for (const auto& [name, value] : options.at) {
    const int axis = static_cast<int>(std::ranges::find(model.coordinates, name) - model.coordinates.begin());
    if (axis == model.dimension())
      throw InputError(fmt::format("cannot hold '{}' in a picture: the coordinates are {}", name,
                                   fmt::join(model.coordinates, ", ")));
    if (!held.emplace(axis, value).second)
      throw InputError(fmt::format("{} is held twice in a picture", name));
    if (!(slice.lo[axis] <= value && value <= slice.hi[axis]))
      throw InputError(fmt::format("cannot draw at {} = {}: it runs from {} to {}", name, value,
                                   slice.lo[axis], slice.hi[axis]));
  }
  if (std::ssize(held) == model.dimension())
    throw InputError(
        "with every coordinate held there is nothing to draw; evaluate the solution at that point instead");
  return held;
}

detail::Scene scene_of(const Solution& solution, const detail::Solved& solved,
                       const std::vector<Expr>& expressions, const PlotOptions& options) {
  require_field(solved);
  const detail::Compiled& problem = *solved.problem;
  detail::Scene scene{problem.model, solved.outcome.modes, solved.outcome.summary, problem.description.title};
  scene.shown = quantities_of(solution, expressions, options.threads);
  scene.space = problem.scope.space();
  scene.held = held_axes(problem.model, options);
  scene.shows_patches = options.expressions.empty() && !options.deform;
  if (options.deform) {
    scene.shift = quantities_of(solution, {*options.deform}, options.threads);
    if (scene.shift(0, {problem.model.dimension()})[0].components.empty())
      throw InputError(fmt::format("cannot deform by '{}': it must be a real vector, such as [u, v]",
                                   options.deform->text()));
  }
  return scene;
}

std::vector<Expr> unknowns_of(const Solution& solution) {
  const std::vector<std::string> names = solution.unknowns();
  return {names.begin(), names.end()};
}

/// Of the outputs that are functions of one coordinate.
std::vector<detail::Panel> output_curves(const detail::Solved& solved, int threads) {
  constexpr int steps = 160;
  const detail::Compiled& problem = *solved.problem;
  const detail::Box& bounds = problem.model.domain.bounds();
  detail::Evaluator evaluator(problem, solved.outcome.modes[0], detail::checked_threads(threads), 0, 1e-3);
  std::vector<detail::Panel> panels;
  for (const detail::Output& output : problem.outputs) {
    const detail::Axes axes = evaluator.dependence(output.node);
    if (detail::axis_count(axes) != 1) continue;
    const int axis = detail::first_axis(axes);
    detail::Series curve;
    std::vector<double> at = bounds.hi;
    for (int step = 0; step <= steps; ++step) {
      at[axis] = std::lerp(bounds.lo[axis], bounds.hi[axis], static_cast<double>(step) / steps);
      curve.points.push_back({at[axis], evaluator.read(output.node, at).value});
    }
    panels.push_back(detail::family_panel({output.name, {curve}}, problem.model.coordinates[axis]));
  }
  return panels;
}

}  // namespace

std::string Solution::svg(const PlotOptions& options) const {
  const detail::Scene scene = scene_of(
      *this, *solved_, options.expressions.empty() ? unknowns_of(*this) : options.expressions, options);
  return plot_svg(scene, output_curves(*solved_, options.threads));
}

void Solution::save_svg(const std::filesystem::path& path, const PlotOptions& options) const {
  check_outputs(*this, {.svg = path});
  detail::write_file(path, svg(options));
}

void Solution::save_vtk(const std::filesystem::path& path, const PlotOptions& options) const {
  check_outputs(*this, {.vtk = path});
  std::vector<Expr> expressions = unknowns_of(*this), regions;
  const auto add = [&](const Expr& more) {
    if (std::ranges::find(expressions, more.text(), &Expr::text) == expressions.end())
      expressions.push_back(more);
  };
  std::ranges::for_each(options.expressions, add);
  if (options.deform) add(*options.deform);
  for (const std::string& name : solved_->problem->scope.tested_shapes())
    regions.emplace_back(fmt::format("inside({})", name));
  detail::Scene scene = scene_of(*this, *solved_, expressions, options);
  scene.regions = [&, tests = quantities_of(*this, regions, options.threads)](std::size_t mode,
                                                                              const detail::Points& points) {
    std::vector<Quantity> all = tests(mode, points);
    for (std::size_t k = 0; k < all.size(); ++k)
      all[k].name = "in " + solved_->problem->scope.tested_shapes()[k];
    return all;
  };
  write_vtk(scene, path.filename().string(), [&](const std::string& name, const std::string& content) {
    detail::write_file(path.parent_path() / name, content);
  });
}

void save_sweep_svg(const std::filesystem::path& path, const Problem& problem,
                    const std::vector<std::string>& names, const std::vector<SweepRow>& rows) {
  check_outputs(problem, {.svg = path});
  std::vector<detail::Family> families;
  std::size_t failed = 0;
  for (const SweepRow& row : rows) {
    const bool holds = row.summary.succeeded();
    failed += holds ? 0 : 1;
    const std::string label =
        fmt::format("{:.4g}", fmt::join(row.values.begin(), row.values.end() - 1, ", "));
    for (const auto& [name, value] : results_of(row.summary)) {
      auto family = std::ranges::find(families, name, &detail::Family::name);
      if (family == families.end()) family = families.insert(family, {name});
      if (family->series.empty() || family->series.back().label != label) family->series.push_back({label});
      family->series.back().points.push_back({row.values.back(), holds ? value : NAN});
    }
  }
  if (families.empty())
    throw InputError(
        "a picture of a sweep needs outputs, fitted constants or eigenvalues, and these solves gave none");
  std::vector<detail::Panel> panels;
  panels.reserve(families.size());
  for (const detail::Family& family : families) panels.push_back(detail::family_panel(family, names.back()));
  std::string subtitle = fmt::format("{} of {} solves succeeded", rows.size() - failed, rows.size());
  if (names.size() > 1)
    subtitle += fmt::format("; a curve for each {}", fmt::join(names.begin(), names.end() - 1, ", "));
  detail::write_file(path, figure_svg("Sweep of " + names.back(), subtitle, panels));
}

}  // namespace jetspan
