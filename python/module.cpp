// The library's calls, one for one. The package in jetspan/ gives them the shape that Python users expect.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <exception>
#include <memory>

#include "command.h"
#include "jetspan/jetspan.h"

namespace jetspan::python {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using PointArray = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// Lets Python code run during a solve. The first exception that it raises ends the solve, and is kept.
class Visits {
 public:
  template <class Work>
  void run(const Work& work) {
    if (raised_) return;
    const nb::gil_scoped_acquire gil;
    try {
      work();
    } catch (...) {
      raised_ = std::current_exception();
    }
  }

  /// Taking the GIL may mean waiting for another thread, so signals are looked for only now and then.
  bool should_stop() {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_look_ > std::chrono::milliseconds(50)) {
      last_look_ = now;
      run([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
    }
    return static_cast<bool>(raised_);
  }

  /// Runs `work` without the GIL. What Python raised meanwhile comes before its result or its exception.
  template <class Work>
  auto host(const Work& work) {
    std::optional<decltype(work())> result;
    try {
      const nb::gil_scoped_release released;
      result = work();
    } catch (...) {
      if (!raised_) throw;
    }
    if (raised_) std::rethrow_exception(raised_);
    return *result;
  }

 private:
  std::exception_ptr raised_;
  std::chrono::steady_clock::time_point last_look_;
};

Solution solve_without_gil(const Problem& problem, const nb::object& progress, Ranks* ranks) {
  Visits visits;
  const bool reports = !progress.is_none();
  return visits.host([&] {
    Options options = problem.options();
    options.cancelled = [&] { return visits.should_stop(); };
    options.ranks = ranks;
    if (reports)
      options.on_progress = [&](const Progress& state) { visits.run([&] { progress(Progress(state)); }); };
    return solve(problem, options);
  });
}

std::vector<SweepRow> sweep_without_gil(
    const Problem& problem, const std::vector<std::pair<std::string, std::vector<double>>>& values,
    Ranks* ranks) {
  std::vector<SweptValue> swept;
  swept.reserve(values.size());
  for (const auto& [name, own] : values) swept.push_back({name, own});
  Visits visits;
  return visits.host([&] {
    Options options = problem.options();
    options.cancelled = [&] { return visits.should_stop(); };
    options.ranks = ranks;
    return sweep(problem, swept, options);
  });
}

std::string describe_without_gil(const Problem& problem) {
  Visits visits;
  return visits.host([&] { return problem.describe([&] { return visits.should_stop(); }); });
}

nb::object to_array(std::vector<double> values) {
  auto owned = std::make_unique<std::vector<double>>(std::move(values));
  const nb::capsule owner(owned.get(),
                          [](void* data) noexcept { delete static_cast<std::vector<double>*>(data); });
  std::vector<double>& data = *owned.release();
  return nb::ndarray<nb::numpy, double>(data.data(), {data.size()}, owner).cast();
}

/// `callable` takes the coordinates of all points in one array, and their count. It must not raise.
Function function_of(const nb::object& callable) {
  const std::shared_ptr<const nb::object> held(new nb::object(callable), [](const nb::object* object) {
    const nb::gil_scoped_acquire gil;
    delete object;
  });
  return vectorised([held](std::span<const double> points, std::span<double> values) {
    const nb::gil_scoped_acquire gil;
    const nb::object result = (*held)(to_array({points.begin(), points.end()}), values.size());
    std::copy_n(
        nb::cast<nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>>(result).data(),
        values.size(), values.begin());
  });
}

void add_callback(Problem& problem, const std::string& name, const std::vector<nb::object>& functions) {
  std::vector<Function> gradient;
  for (const nb::object& part : std::span(functions).subspan(1)) gradient.push_back(function_of(part));
  problem.callback(name, function_of(functions[0]), std::move(gradient));
}

PlotOptions plot_options(const std::vector<std::string>& expressions,
                         std::vector<std::pair<std::string, double>> at,
                         const std::optional<std::string>& deform, int threads) {
  return {{expressions.begin(), expressions.end()}, std::move(at), deform, threads};
}

nb::tuple evaluate(const Solution& solution, const std::vector<std::string>& expressions,
                   const PointArray& points, int mode, int threads) {
  Evaluation result;
  {
    const nb::gil_scoped_release released;
    result = solution.evaluate({expressions.begin(), expressions.end()}, {points.data(), points.size()},
                               {mode, threads});
  }
  nb::list columns;
  for (Evaluation::Column& column : result.columns)
    columns.append(nb::make_tuple(column.name, to_array(std::move(column.re)),
                                  column.is_complex ? to_array(std::move(column.im)) : nb::none()));
  return nb::make_tuple(columns, result.outside);
}

int run_command(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> words{"jetspan"};
  for (const nb::bytes& argument : arguments) words.push_back(argument.c_str());
  const nb::gil_scoped_release released;
  return cli::run_command(static_cast<int>(words.size()), words.data());
}

void bind_reports(nb::module_& module) {
  nb::class_<Progress>(module, "Progress",
                       "How far a solve has come. What does not apply to the stage is None.")
      .def_ro("stage", &Progress::stage)
      .def_ro("seconds", &Progress::seconds)
      .def_ro("step", &Progress::step)
      .def_ro("loss", &Progress::loss)
      .def_ro("time_reached", &Progress::time_reached)
      .def_ro("patches", &Progress::patches)
      .def_ro("error_estimate", &Progress::error_estimate);
  nb::class_<TrueError>(module, "TrueError").def_ro("l2", &TrueError::l2).def_ro("linf", &TrueError::linf);
  nb::class_<FittedConstant>(module, "FittedConstant")
      .def_ro("name", &FittedConstant::name)
      .def_ro("value", &FittedConstant::value)
      .def_ro("standard_error", &FittedConstant::standard_error);
  nb::class_<OutputValue>(module, "OutputValue")
      .def_ro("name", &OutputValue::name)
      .def_ro("value", &OutputValue::value)
      .def_ro("error", &OutputValue::error)
      .def_ro("is_unbounded", &OutputValue::is_unbounded)
      .def_ro("place", &OutputValue::place);
  nb::class_<SweepRow>(module, "SweepRow")
      .def_ro("values", &SweepRow::values)
      .def_ro("summary", &SweepRow::summary)
      .def_ro("is_refused", &SweepRow::is_refused);
  nb::class_<Summary>(module, "Summary")
      .def_prop_ro("results", &results_of)
      .def_ro("outputs", &Summary::outputs)
      .def_prop_ro("status", [](const Summary& summary) { return to_string(summary.status); })
      .def_ro("message", &Summary::message)
      .def_ro("notes", &Summary::notes)
      .def_ro("error_estimate", &Summary::error_estimate)
      .def_ro("residual", &Summary::residual)
      .def_ro("seconds", &Summary::seconds)
      .def_ro("error", &Summary::error)
      .def_ro("fitted", &Summary::fitted)
      .def_ro("eigenvalues", &Summary::eigenvalues)
      .def_ro("eigenvalues_im", &Summary::eigenvalues_im)
      .def_ro("patches", &Summary::patches)
      .def_ro("basis", &Summary::basis)
      .def_ro("coupling", &Summary::coupling)
      .def_ro("loss_history", &Summary::loss_history);
}

void bind_solution(nb::module_& module) {
  nb::class_<Solution>(module, "Solution")
      .def_prop_ro("summary", &Solution::summary)
      .def_prop_ro("succeeded", &Solution::succeeded)
      .def_prop_ro("method", [](const Solution& solution) { return to_string(solution.method()); })
      .def_prop_ro("title", &Solution::title)
      .def_prop_ro("coordinates", &Solution::coordinates)
      .def_prop_ro("bounds", &Solution::bounds)
      .def_prop_ro("unknowns", &Solution::unknowns)
      .def_prop_ro("is_complex", &Solution::is_complex)
      .def_prop_ro("mode_count", &Solution::mode_count)
      .def("evaluate", &evaluate)
      .def("save", &Solution::save, WithoutGil())
      .def("save_svg",
           nb::overload_cast<const std::filesystem::path&, const PlotOptions&>(&Solution::save_svg,
                                                                               nb::const_),
           WithoutGil())
      .def("save_vtk",
           nb::overload_cast<const std::filesystem::path&, const PlotOptions&>(&Solution::save_vtk,
                                                                               nb::const_),
           WithoutGil())
      .def("svg", nb::overload_cast<const PlotOptions&>(&Solution::svg, nb::const_), WithoutGil());
  nb::class_<PlotOptions>(module, "PlotOptions")
      .def(nb::new_(&plot_options), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("load", &load, WithoutGil());
}

void bind_problem(nb::module_& module) {
  nb::class_<Ranks>(module, "Ranks",
                    "The processes that mpirun has started, for `solve` and `sweep` to share.")
      .def(nb::init<>())
      .def_prop_ro("rank", &Ranks::rank)
      .def_prop_ro("count", &Ranks::count);
  nb::class_<Problem>(module, "Problem")
      .def_static("from_file", &Problem::from_file, WithoutGil())
      .def_static(
          "from_text",
          [](const std::string& toml, const std::string& name) { return Problem::from_text(toml, name); },
          WithoutGil())
      .def("set", [](Problem& problem, const std::string& name,
                     const std::string& value) { problem.set(name, value); })
      .def_prop_ro(
          "threads", [](const Problem& problem) { return problem.options().threads; }, WithoutGil())
      .def_prop_ro("coordinates", &Problem::coordinates, WithoutGil())
      .def("callback", &add_callback)
      .def("sweep", &sweep_without_gil, nb::arg("values"), nb::arg("ranks").none())
      .def("describe", &describe_without_gil)
      .def("save_svg", &Problem::save_svg, WithoutGil())
      .def("solve", &solve_without_gil, nb::arg("progress").none(), nb::arg("ranks").none());
}

}  // namespace
}  // namespace jetspan::python

NB_MODULE(_core, module) {
  using namespace jetspan::python;
  module.attr("version") = JETSPAN_VERSION;
  const nb::exception<jetspan::InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<jetspan::ResourceError> resource_error(module, "ResourceError", PyExc_OSError);
  for (const nb::handle type : {nb::handle(input_error), nb::handle(resource_error)})
    type.attr("__module__") = "jetspan";
  bind_reports(module);
  bind_solution(module);
  bind_problem(module);
  module.def("run_command", &run_command);
}
