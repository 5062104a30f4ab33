#include "command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "arguments.h"
#include "jetspan/jetspan.h"
#include "summary.h"
#include "terminal.h"

namespace jetspan::cli {
namespace {

enum ExitCode { solved = 0, failed = 1, bad_input = 2, not_solved = 3 };

Problem read_problem(const Arguments& arguments) {
  Problem problem = Problem::from_file(arguments.input);
  for (const auto& [name, value] : arguments.settings) problem.set(name, value);
  return problem;
}

OutputFiles outputs_of(const Arguments& arguments) {
  return {arguments.output, arguments.plot, arguments.vtk};
}

void save_pictures(const Solution& solution, const Arguments& arguments, int threads) {
  const PlotOptions options{
      {arguments.expressions.begin(), arguments.expressions.end()}, arguments.at, arguments.deform, threads};
  if (arguments.plot) solution.save_svg(*arguments.plot, options);
  if (arguments.vtk) solution.save_vtk(*arguments.vtk, options);
}

Options options_of(const Problem& problem, Ranks* ranks) {
  Options options = problem.options();
  options.cancelled = InterruptGuard::was_interrupted;
  options.ranks = ranks;
  return options;
}

Solution solve_in_view(const Problem& problem, Ranks* ranks) {
  Options options = options_of(problem, ranks);
  const ProgressLine line;
  options.on_progress = [&line](const Progress& progress) { line.show(progress); };
  return solve(problem, options);
}

ExitCode run_solve(const Arguments& arguments, Ranks* ranks) {
  const Problem problem = read_problem(arguments);
  check_outputs(problem, outputs_of(arguments));
  // It stays until the solution is saved.
  std::optional<InterruptGuard> guard(std::in_place, ranks != nullptr);
  const Solution solution = solve_in_view(problem, ranks);
  const Summary& summary = solution.summary();

  // The file comes first, because a closed pipe ends the program; but a full disk must not cost the summary.
  std::exception_ptr failure;
  try {
    if (arguments.output) solution.save(*arguments.output);
  } catch (const ResourceError&) {
    failure = std::current_exception();
  }
  guard.reset();
  for (const std::string& note : summary.notes) tell("note: ", note);
  print(arguments.json ? json_summary(solution, arguments.profile) : text_summary(solution));
  if (arguments.profile && !arguments.json) print(profile_table(summary));
  if (!summary.message.empty()) tell(fmt::format("{}: ", to_string(summary.status)), summary.message);
  if (failure) std::rethrow_exception(failure);
  if (solution.mode_count() > 0) save_pictures(solution, arguments, problem.options().threads);
  return solution.succeeded() ? solved : not_solved;
}

// A spreadsheet would run a heading that starts with one of = + - @ as a formula, so it gets a space first.
std::string heading(const std::string& name) {
  const bool is_formula = name.find_first_of("=+-@") == 0;
  if (!is_formula && name.find_first_of(",\"\r\n") == std::string::npos) return name;
  std::string quoted = is_formula ? "\" " : "\"";
  for (const char byte : name) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

ExitCode run_sweep(const Arguments& arguments, Ranks* ranks) {
  if (arguments.output || arguments.vtk || arguments.json || arguments.profile)
    throw InputError(
        "jetspan solve: --sweep prints CSV, and can draw it with --plot; it keeps no solution for -o, --vtk, "
        "--json or --profile");
  const Problem problem = read_problem(arguments);
  check_outputs(problem, outputs_of(arguments));
  const InterruptGuard guard(ranks != nullptr);
  const std::vector<SweepRow> rows = sweep(problem, arguments.swept, options_of(problem, ranks));
  if (std::ranges::all_of(rows,
                          [&](const SweepRow& row) {
                            return row.is_refused && row.summary.message == rows[0].summary.message;
                          }) &&
      !InterruptGuard::was_interrupted())
    throw InputError(rows[0].summary.message);

  std::vector<std::string> names, headings;
  for (const SweptValue& swept : arguments.swept) headings.push_back(heading(names.emplace_back(swept.name)));
  headings.emplace_back("status");
  const auto columns = results_of(
      std::ranges::max(rows, {}, [](const SweepRow& row) { return results_of(row.summary).size(); }).summary);
  for (const auto& [name, value] : columns) headings.push_back(heading(name));
  std::string table = fmt::format("{}\n", fmt::join(headings, ","));
  ExitCode code = solved;
  for (const auto& [values, summary, is_refused] : rows) {
    auto results = results_of(summary);
    results.resize(columns.size(), {"", NAN});
    table +=
        fmt::format("{:.15g},{}", fmt::join(values, ","), is_refused ? "refused" : to_string(summary.status));
    for (const auto& [name, value] : results) table += fmt::format(",{}", std::isnan(value) ? NAN : value);
    table += '\n';
    if (summary.succeeded()) continue;
    tell(fmt::format("{} = {:.15g}: ", fmt::join(names, ", "), fmt::join(values, ", ")), summary.message);
    code = not_solved;
  }
  print(table);
  if (arguments.plot) save_sweep_svg(*arguments.plot, problem, names, rows);
  return code;
}

void print_table(const Solution& solution, std::span<const double> points, const Evaluation& values) {
  std::vector<std::string> headings = solution.coordinates();
  std::vector<const std::vector<double>*> columns;
  for (std::size_t k = 0; k < values.columns.size(); ++k) {
    const std::string& text = values.columns[k].name;
    const bool is_name = text.find_first_of("+-*/^() ") == std::string::npos;
    const auto add = [&](std::string_view part, const std::vector<double>& column) {
      headings.push_back(heading(part.empty() ? text
                                 : is_name    ? fmt::format("{}_{}", text, part)
                                              : fmt::format("{}({})", part, text)));
      columns.push_back(&column);
    };
    add(values.columns[k].is_complex ? "re" : "", values.columns[k].re);
    if (values.columns[k].is_complex) add("im", values.columns[k].im);
  }

  const std::size_t dimension = solution.coordinates().size();
  std::string buffer = fmt::format("{}\n", fmt::join(headings, ","));
  const auto out = std::back_inserter(buffer);
  for (std::size_t row = 0; row < points.size() / dimension; ++row) {
    fmt::format_to(out, "{}", fmt::join(points.subspan(row * dimension, dimension), ","));
    for (const std::vector<double>* column : columns)
      fmt::format_to(out, ",{}", std::isnan((*column)[row]) ? NAN : (*column)[row]);
    buffer += '\n';
    if (buffer.size() > (1U << 16)) print(std::exchange(buffer, ""));
  }
  print(buffer);
}

Solution load_with_warning(const std::string& path) {
  Solution solution = load(path);
  if (!solution.succeeded())
    tell("warning: ", fmt::format("this solution is {}: {}", to_string(solution.summary().status),
                                  solution.summary().message));
  return solution;
}

ExitCode run_eval(const Arguments& arguments) {
  const Solution solution = load_with_warning(arguments.input);
  const PointsFile file = read_points(arguments.points, solution);
  for (const std::string& note : file.notes) tell("note: ", note);
  const std::vector<std::string> names =
      arguments.expressions.empty() ? solution.unknowns() : arguments.expressions;
  const std::vector<Expr> expressions(names.begin(), names.end());
  const Evaluation values = solution.evaluate(expressions, file.points, {arguments.mode, arguments.threads});
  print_table(solution, file.points, values);
  if (values.outside > 0)
    tell("warning: ",
         fmt::format("{} of {} points {} outside the domain, where values are nan", values.outside,
                     file.points.size() / solution.coordinates().size(), values.outside == 1 ? "is" : "are"));
  return solved;
}

ExitCode run_plot(const Arguments& arguments) {
  if (!arguments.plot && !arguments.vtk)
    throw InputError("jetspan plot: say what to write, with --plot FILE.svg or --vtk FILE.vtu");
  const Solution solution = load_with_warning(arguments.input);
  check_outputs(solution, outputs_of(arguments));
  save_pictures(solution, arguments, arguments.threads);
  return solved;
}

ExitCode run_check(const Arguments& arguments) {
  const Problem problem = read_problem(arguments);
  print(problem.describe());
  if (arguments.plot) problem.save_svg(*arguments.plot);
  return solved;
}

/// What every rank but the first does. That one speaks for all, and its exit code is mpirun's.
ExitCode assist(const Arguments& arguments, Ranks& ranks) {
  const InterruptGuard guard(true);
  try {
    const Problem problem = read_problem(arguments);
    if (arguments.swept.empty())
      solve(problem, options_of(problem, &ranks));
    else
      sweep(problem, arguments.swept, options_of(problem, &ranks));
  } catch (const std::exception& error) {
    ranks.withdraw(error.what());
  }
  return solved;
}

ExitCode run(const Arguments& arguments, Ranks* ranks) {
  if (ranks != nullptr && ranks->rank() > 0) return assist(arguments, *ranks);
  switch (arguments.command) {
    case Arguments::Command::solve:
      return arguments.swept.empty() ? run_solve(arguments, ranks) : run_sweep(arguments, ranks);
    case Arguments::Command::eval: return run_eval(arguments);
    case Arguments::Command::plot: return run_plot(arguments);
    default: return run_check(arguments);
  }
}

}  // namespace

int run_command(int argc, const char* const* argv) {
  std::optional<Ranks> ranks;  // It outlives any message, since mpirun may cut off output at the end.
  try {
    const std::optional<Arguments> arguments = parse_arguments(argc, argv);
    return arguments ? run(*arguments, arguments->distributed ? &ranks.emplace() : nullptr) : solved;
  } catch (const InputError& error) {
    tell("", error.what());
    return bad_input;
  } catch (const std::bad_alloc&) {
    tell("", "there is not enough memory");
  } catch (const std::exception& error) {
    tell("", error.what());
  }
  return failed;
}

}  // namespace jetspan::cli
