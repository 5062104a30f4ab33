// A lookup has two arguments. So in three dimensions, one lookup gives each height at which the upright line
// through (x, y) crosses the surface, and the side is the product of the signs of those heights less z.

#include "core/geometry/shape_side.h"

#include <atomic>

#include "core/geometry/primitive.h"
#include "core/geometry/region.h"
#include "jetspan/errors.h"

namespace jetspan::detail {
namespace {

/// Lines on a grid of this size find the most chords that one has. Others may have twice as many and a few.
constexpr int probe_lines = 40, spare_chords = 4;

class Zero final : public Lookup {
 public:
  double at(double /*x*/, double /*y*/) const override { return 0; }
  Interval range(Interval /*x*/, Interval /*y*/) const override { return {}; }
  const Lookup& derivative(int /*argument*/) const override { return *this; }
};

/// One whose slope does not matter, since only its sign is read.
class Stepwise final : public Lookup {
 public:
  Stepwise(std::function<double(double, double)> function, double largest,
           std::shared_ptr<const Domain> shape = {})
      : shape(std::move(shape)), function_(std::move(function)), largest_(largest) {}

  double at(double x, double y) const override { return function_(x, y); }
  Interval range(Interval /*x*/, Interval /*y*/) const override { return {-largest_, largest_}; }
  const Lookup& derivative(int /*argument*/) const override { return slope_; }

  std::shared_ptr<const Domain> shape;  ///< If this is its side.

 private:
  std::function<double(double, double)> function_;
  double largest_;
  Zero slope_;
};

/// Each thread remembers its last line, which a formula asks for once for each height.
class Columns {
 public:
  explicit Columns(std::shared_ptr<const Domain> domain) : domain_(std::move(domain)) {
    const Box& bounds = domain_->bounds();
    for (int i = 0; i < probe_lines; ++i)
      for (int j = 0; j < probe_lines; ++j)
        most_chords =
            std::max(most_chords, chords(std::lerp(bounds.lo[0], bounds.hi[0], (i + 0.47) / probe_lines),
                                         std::lerp(bounds.lo[1], bounds.hi[1], (j + 0.53) / probe_lines))
                                      .size());
    most_chords = 2 * most_chords + spare_chords;
  }

  double height(std::size_t k, double x, double y) const {
    thread_local std::tuple<std::uint64_t, double, double> key;
    thread_local Intervals line;
    if (key != std::tuple(id_, x, y)) {
      line = chords(x, y);
      key = {id_, x, y};
    }
    if (line.size() > most_chords)
      throw InputError("a shape that is a material has too many thin layers above one another");
    return k / 2 >= line.size() ? std::numeric_limits<double>::max()
           : k % 2 == 0         ? line[k / 2].lo
                                : line[k / 2].hi;
  }

  std::size_t most_chords = 0;

 private:
  Intervals chords(double x, double y) const { return domain_->shape()->shell->chords({x, y, 0}, 2); }

  static inline std::atomic<std::uint64_t> count_;
  std::shared_ptr<const Domain> domain_;
  std::uint64_t id_ = ++count_;
};

}  // namespace

NodeId side_of_shape(Graph& graph, const ShapePtr& shape) {
  const auto domain = std::make_shared<const Domain>(shape, std::vector<Range>());
  const auto handle_of = [&](Stepwise function) {
    const auto kept = std::make_shared<const Stepwise>(std::move(function));
    graph.keep(kept);
    return graph.constant(kept->handle());
  };
  const NodeId x = graph.coordinate(0), y = graph.coordinate(1);
  if (!shape->shell) {
    const auto side = [domain](double a, double b) {
      return domain->region()->contains(Vector2{a, b}, Vector2{}) ? -1 : 1;
    };
    return graph.make(Op::lookup, handle_of({side, 1, domain}), x, y);
  }
  const auto columns = std::make_shared<const Columns>(domain);
  const NodeId sign = handle_of({[](double height, double z) { return height <= z ? -1 : 1; }, 1});
  NodeId product = graph.constant(1);
  for (std::size_t k = 0; k < 2 * columns->most_chords; ++k) {
    const auto height = [columns, k](double a, double b) { return columns->height(k, a, b); };
    product =
        graph.make(Op::multiply, product,
                   graph.make(Op::lookup, sign, graph.make(Op::lookup, handle_of({height, INFINITY}), x, y),
                              graph.coordinate(2)));
  }
  return graph.make(Op::lookup, handle_of({[](double side, double /*unused*/) { return side; }, 1, domain}),
                    product, graph.constant(0));
}

const Domain* shape_of_side(const Graph& graph, NodeId function) {
  const Node& node = graph[function];
  const auto* own = node.op == Op::lookup
                        ? dynamic_cast<const Stepwise*>(&Lookup::of(graph[node.operands[0]].value))
                        : nullptr;
  return own != nullptr ? own->shape.get() : nullptr;
}

}  // namespace jetspan::detail
