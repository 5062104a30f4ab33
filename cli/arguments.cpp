#include "arguments.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "jetspan/errors.h"

namespace jetspan::cli {
namespace {

using Command = Arguments::Command;

void add_path(CLI::App& command, const std::string& name, std::optional<std::string>& path,
              const std::string& type, const std::string& help) {
  const auto store = [&path, name](const std::string& value) {
    if (value.empty()) throw CLI::ValidationError(name, "the path is empty");
    path = value;
  };
  command.add_option_function<std::string>(name, store, help)->type_name(type);
}

/// An option that may be repeated, each time with NAME=VALUE.
void add_assignments(CLI::App& command, const std::string& option, const std::string& form,
                     const std::string& help,
                     const std::function<void(const std::string&, const std::string&)>& store) {
  const auto split = [=](const std::vector<std::string>& assignments) {
    for (const std::string& assignment : assignments) {
      const std::size_t sign = assignment.find('=');
      if (sign == std::string::npos) throw CLI::ValidationError(option + " " + assignment, "write " + form);
      store(CLI::detail::trim_copy(assignment.substr(0, sign)), assignment.substr(sign + 1));
    }
  };
  command.add_option_function<std::vector<std::string>>(option, split, help)
      ->type_name(form)
      ->allow_extra_args(false);
}

std::vector<double> numbers_in(const std::string& option, const std::string& text, char separator) {
  std::vector<double> numbers;
  for (std::string word : CLI::detail::split(text, separator)) {
    CLI::detail::trim(word);
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
    if (error != std::errc() || end != word.data() + word.size() || !std::isfinite(numbers.back()))
      throw CLI::ValidationError(option, "'" + word + "' is no number");
  }
  return numbers;
}

std::vector<double> swept_values(const std::string& text) {
  if (text.find(':') == std::string::npos) return numbers_in("--sweep", text, ',');
  const std::vector<double> range = numbers_in("--sweep", text, ':');
  if (range.size() != 3 || range[2] != std::floor(range[2]) || range[2] < 2 || range[2] > 1e6)
    throw CLI::ValidationError("--sweep", "write FROM:TO:COUNT, with a whole count from 2 to 1000000");
  std::vector<double> values;
  for (int k = 0; k < range[2]; ++k) values.push_back(std::lerp(range[0], range[1], k / (range[2] - 1)));
  return values;
}

void add_pictures(CLI::App& command, Arguments& arguments) {
  command.add_option("--expr", arguments.expressions, "Draw this in place of the unknowns")
      ->type_name("EXPRESSION")
      ->allow_extra_args(false);
  add_path(command, "--deform", arguments.deform, "VECTOR", "Draw the shape moved by this, magnified");
  add_assignments(command, "--at", "NAME=VALUE", "Draw the slice at this value of a coordinate",
                  [&arguments](const std::string& name, const std::string& value) {
                    arguments.at.emplace_back(name, numbers_in("--at", value, '\n').at(0));
                  });
  add_path(command, "--plot", arguments.plot, "FILE.svg", "Draw the solution");
  add_path(command, "--vtk", arguments.vtk, "FILE.vtu", "Write the solution for ParaView");
}

void add_problem(CLI::App& command, Arguments& arguments) {
  command.add_option("PROBLEM", arguments.input, "The problem file, in TOML")->required()->type_name("");
  add_assignments(command, "--set", "NAME=VALUE",
                  "Replace a [define] entry, or a setting as solver.NAME=VALUE",
                  [&arguments](const std::string& name, const std::string& value) {
                    arguments.settings.emplace_back(name, value);
                  });
}

void add_solve(CLI::App& command, Arguments& arguments) {
  add_problem(command, arguments);
  add_path(command, "-o,--output", arguments.output, "SOLUTION", "Save the solution, for eval and plot");
  const auto add_setting = [&](const std::string& option, const std::string& setting, const std::string& type,
                               const std::string& help) {
    const auto store = [&arguments, setting](const std::string& value) {
      arguments.settings.emplace_back("solver." + setting, value);
    };
    command.add_option_function<std::string>(option, store, help)->type_name(type)->take_last();
  };
  add_setting("--tolerance", "tolerance", "1e-6", "The relative L2 error wanted in each unknown");
  add_setting("--method", "method", "auto", "auto, basis, elm, pielm, rbf, pinn or lbpinn");
  add_setting("--device", "device", "cpu", "cpu or cuda");
  add_setting("--threads", "threads", "N", "By default, one for each core");
  add_setting("--seed", "seed", "N", "Of the random numbers");
  add_setting("--max-seconds", "max_seconds", "S", "End at about this time with the best solution so far");
  add_assignments(command, "--sweep", "NAME=1,2,5 or NAME=FROM:TO:COUNT",
                  "Solve for each of these values, and print CSV",
                  [&arguments](const std::string& name, const std::string& value) {
                    arguments.swept.push_back({name, swept_values(value)});
                  });
  command.add_flag("--distributed", arguments.distributed, "Share the work among the ranks of mpirun");
  command.add_flag("--json", arguments.json, "Print the summary as JSON");
  add_pictures(command, arguments);
  command.add_flag("--profile", arguments.profile, "Show the time and the speed of each phase");
}

void add_solution(CLI::App& command, Arguments& arguments) {
  command.add_option("SOLUTION", arguments.input, "A file from solve -o")->required()->type_name("");
  command.add_option("--threads", arguments.threads, "By default, one for each core")->type_name("N");
}

void add_eval(CLI::App& command, Arguments& arguments) {
  add_solution(command, arguments);
  command.add_option("POINTS", arguments.points, "A CSV file with a column for each coordinate")
      ->required()
      ->type_name("");
  command
      .add_option("--expr", arguments.expressions,
                  "A column to print in place of the unknowns, such as \"-k*u_x\"")
      ->type_name("EXPRESSION")
      ->allow_extra_args(false);
  command.add_option("--mode", arguments.mode, "Which eigenfunction, from 1")->type_name("K");
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Solves differential equations without a mesh.", "jetspan");
  app.set_version_flag("--version", "jetspan " JETSPAN_VERSION);
  app.footer(
      "Exit codes: 0 solved, 1 memory, disk or device failed, 2 bad input, 3 not converged or ill-posed.");
  app.require_subcommand(1);
  const auto add_command = [&](const std::string& name, Command command,
                               const std::string& help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&arguments, command] { arguments.command = command; });
  };
  add_solve(add_command("solve", Command::solve, "Solve a problem"), arguments);
  add_eval(add_command("eval", Command::eval, "Print a saved solution's values at points"), arguments);
  CLI::App& check =
      add_command("check", Command::check, "Print what a problem file means, and solve nothing");
  add_problem(check, arguments);
  add_path(check, "--plot", arguments.plot, "FILE.svg", "Draw the domain, with the conditions in colour");
  CLI::App& plot = add_command("plot", Command::plot, "Draw a saved solution, or write it for ParaView");
  add_solution(plot, arguments);
  add_pictures(plot, arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty())
      throw InputError(
          "jetspan: start with solve, eval, check or plot, as in 'jetspan solve PROBLEM.toml'; see 'jetspan "
          "--help'");
    const std::string command = "jetspan " + app.get_subcommands()[0]->get_name();
    throw InputError(command + ": " + error.what() + "; see '" + command + " --help'");
  }
  return arguments;
}

}  // namespace jetspan::cli
