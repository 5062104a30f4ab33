// The files that a solution writes. None of them may replace an input.

#include <fmt/format.h>

#include "api/state.h"
#include "io/output.h"
#include "io/plot/shape_plot.h"
#include "io/plot/vtk.h"
#include "io/solution_file.h"
#include "jetspan/files.h"

namespace jetspan {
namespace {

namespace fs = std::filesystem;

void check_ending(const fs::path& path, std::string_view ending) {
  if (path.has_extension() && detail::lower_case(path.extension().string()) != ending)
    throw InputError(fmt::format("{}: this writes a {} file; give it that ending", path.string(), ending));
}

// `loaded_from` is empty for a solution that was not loaded.
void check_files(const OutputFiles& files, const detail::Compiled& problem, const fs::path& loaded_from) {
  std::vector<fs::path> outputs, inputs = problem.description.files;
  if (files.solution) outputs.push_back(*files.solution);
  if (files.svg) {
    check_ending(*files.svg, ".svg");
    outputs.push_back(*files.svg);
  }
  if (files.vtk) {
    check_ending(*files.vtk, ".vtu");
    for (const std::string& name : vtk_names(problem.model, files.vtk->filename().string()))
      outputs.push_back(files.vtk->parent_path() / name);
  }
  // Saving a solution over the file that it came from loses nothing, but a picture there would.
  if (files.svg || files.vtk) inputs.push_back(loaded_from);
  detail::probe_files(outputs, inputs);
}

}  // namespace

void check_outputs(const Problem& problem, const OutputFiles& files) {
  check_files(files, *problem.state_->configured(), {});
}

void check_outputs(const Solution& solution, const OutputFiles& files) {
  check_files(files, *solution.solved_->problem, solution.loaded_from_);
}

void Problem::save_svg(const fs::path& path) const {
  check_outputs(*this, {.svg = path});
  const auto compiled = state_->compiled();
  detail::write_file(path, shape_svg(compiled->model, compiled->description.title));
}

void check_writable(const fs::path& path) { detail::probe_files({&path, 1}); }

}  // namespace jetspan
