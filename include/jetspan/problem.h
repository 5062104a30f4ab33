#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jetspan/expression.h"
#include "jetspan/options.h"
#include "jetspan/shape.h"
#include "jetspan/solution.h"

namespace jetspan {

/// A coefficient or source, as a function of all the coordinates in their order. It is called from several
/// threads at once. A jump in it is invisible to the solver, so state jumps with `if_else`.
using Function = std::function<double(std::span<const double>)>;

/// Makes one of a function that takes many points at once, one after the other, and fills in a value for
/// each.
JETSPAN_API Function
vectorised(std::function<void(std::span<const double> points, std::span<double> values)> fill);

struct TableOptions {
  enum class Interpolation { linear, cubic, step };
  Interpolation interpolation = Interpolation::linear;
  bool holds_outside = false;  ///< Beyond its range it keeps its last value. Otherwise that is an error.
};

/// One of a problem's tables, which is called as a function.
struct TableFunction {
  std::string name;
  template <class... Arguments>
  Expr operator()(const Arguments&... arguments) const {
    return Expr::call(name, {Expr(arguments)...});
  }
};

/// The values that a definition takes in a sweep.
struct SweptValue {
  std::string name;
  std::vector<double> values;
};

struct SweepRow {
  std::vector<double> values;
  Summary summary;
  bool is_refused = false;  ///< There is no solution for these values, and the summary's message says why.
};

/// All that a problem file says. Its parts may be stated in any order; they are checked together by
/// `describe` and `solve`, which throw InputError. The const methods may run on several threads at once.
class JETSPAN_API Problem {
 public:
  explicit Problem(const std::string& title = "");
  static Problem from_file(const std::filesystem::path& path);
  /// `name` stands for the file in messages. Data files are looked for in `folder`.
  static Problem from_text(const std::string& toml, const std::string& name = "problem",
                           const std::filesystem::path& folder = {});

  Problem(const Problem& other);
  Problem& operator=(const Problem& other);
  ~Problem();

  // Each that declares a name returns it.
  /// An end may be `inf`, or an expression of other coordinates, of fitted constants, and of unknowns that
  /// lack this coordinate.
  Expr coordinate(const std::string& name, const Expr& from, const Expr& to);
  /// Its coordinates, which are `Expr("x")` and so on, come before those with a range.
  void domain(const Shape& shape);
  /// For `inside` and `on`, a shape that need not be part of the domain.
  void add_shape(const Shape& shape);
  /// Names the axes of space. In a solid of revolution the first is the radius.
  void axes(const std::vector<std::string>& names, bool axisymmetric = false);
  /// A name, or one such as "s(t)" for a function of fewer coordinates.
  Expr unknown(const std::string& name);
  Expr unknown(const std::string& name, const Shape& region);
  /// The last number of a row is the value, and the others are its arguments, on a full grid.
  TableFunction table(const std::string& name, const std::vector<std::vector<double>>& rows,
                      const TableOptions& options = {});
  /// The same from the named columns of a CSV file, or from all.
  TableFunction table_file(const std::string& name, const std::filesystem::path& path,
                           const std::vector<std::string>& columns = {}, const TableOptions& options = {});
  /// A number for the summary, made of integrals, means, extremes and values.
  Expr output(const std::string& name, const Expr& value);
  /// The unknowns and outputs that must meet the tolerance. By default all must.
  void tolerance_for(const std::vector<Expr>& names);
  /// Makes every unknown complex, and returns the imaginary unit.
  Expr make_complex();
  Expr define(const std::string& name, const Expr& value);
  /// Under `diff` a callback needs its `gradient`: a function for each coordinate.
  Expr callback(const std::string& name, Function value, std::vector<Function> gradient = {});

  void equation(const Relation& relation);
  void equation(const Relation& relation, const Shape& region);
  void equation(const std::string& text);
  void condition(const Relation& relation, const Place& place);
  /// One that holds once, such as `mean(p) == 0`.
  void condition(const Relation& relation);
  void condition(const std::string& text);
  /// What an unknown is before the time `start`, for `delay`. It also gives the initial value.
  void history(const Relation& relation, const Expr& start);
  void periodic(const Expr& coordinate);
  /// In an open domain, a complex unknown radiates as exp(i k r).
  void outgoing(const Expr& unknown);

  void guess(const Expr& unknown, const Expr& value);
  /// Only for reporting the true error.
  void exact(const Expr& unknown, const Expr& value);
  /// A constant to find from extra conditions or from data.
  Expr fit(const std::string& name, const Expr& start);
  /// A function of these coordinates to find from data.
  Expr fit_field(const std::string& name, const std::vector<Expr>& coordinates, const Expr& start);
  /// Columns name coordinates, unknowns or "sigma". NaN is a missing reading.
  void data(const std::vector<std::string>& columns, const std::vector<std::vector<double>>& rows);
  /// Reads a CSV file at once, so the coordinates and unknowns must be declared before.
  void data_file(const std::filesystem::path& path);
  Expr eigenvalue(const std::string& name, int count, const Expr& near = 0);

  /// As `--set`: replaces a definition, a fitted constant's start, or a setting named "solver.NAME".
  void set(const std::string& name, const Expr& value);

  /// What `[solver]` and `set` state, over the defaults. It checks only the names and the settings.
  Options options() const;
  /// What was understood, as `jetspan check` prints it. `cancelled` is polled as in `Options`.
  std::string describe(const std::function<bool()>& cancelled = {}) const;
  /// A picture of the domain, with each condition's place in a colour.
  void save_svg(const std::filesystem::path& path) const;
  /// The warnings among that.
  std::vector<std::string> notes() const;
  /// In the order that points have them.
  std::vector<std::string> coordinates() const;

 private:
  friend Solution solve(const Problem& problem, const Options& options, const Solution* start);
  friend std::vector<SweepRow> sweep(const Problem& problem, const std::vector<SweptValue>& swept,
                                     const Options& options);
  friend void check_outputs(const Problem& problem, const OutputFiles& files);
  struct State;
  std::unique_ptr<State> state_;
};

/// A solve that misses its tolerance is no exception: look at the summary's status.
/// `options` stand in place of the problem's own; to change only some, start from `problem.options()`.
/// A steady solve goes on from the mesh and the values of `start`, which solves the same equations with other
/// constants.
JETSPAN_API Solution solve(const Problem& problem, const Options& options, const Solution* start = nullptr);
inline Solution solve(const Problem& problem) { return solve(problem, problem.options()); }

/// Solves for every combination of the values, with the last running fastest. Each thread, of each rank,
/// takes a run of rows, and starts each solve from the one before. The limit on time is for each row.
JETSPAN_API std::vector<SweepRow> sweep(const Problem& problem, const std::vector<SweptValue>& swept,
                                        const Options& options);

}  // namespace jetspan
