#include "device/cpu/cpu_device.h"

#include <doctest/doctest.h>

#include "device/cpu/normal_matrix.h"
#include "tests/nn/symbolic_network.h"

namespace jetspan::detail {
namespace {

/// Blocks of every kind, with their residuals and Jacobian from the network written out as an expression.
class Fixture {
 public:
  /// The equations read these derivatives. "L" is a Laplacian.
  Fixture(const Architecture& shape, const std::vector<std::string_view>& derivatives, Index points,
          bool learn_radial = true)
      : layout(small_layout(shape, 2)) {
    layout.scalars = 1;
    layout.learn_radial = learn_radial;
    x = random_parameters(layout, random_);
    const NodeId u = field(0, ""), v = field(1, ""), constant = graph_.parameter(0);
    NodeId first = graph_.make(Op::sin, graph_.coordinate(0)),
           second = graph_.make(Op::multiply, constant, v);
    for (const std::string_view axes : derivatives) {
      first =
          graph_.make(Op::add, graph_.make(Op::tanh, first), graph_.make(Op::multiply, v, field(0, axes)));
      second = graph_.make(Op::subtract, second, field(1, axes));
    }
    add_block({first, second}, points, 1, 0);
    add_block({u, field(1, "x")}, 2 * points, 2, 1);
    add_block({graph_.make(Op::subtract, graph_.make(Op::multiply, u, u), constant)}, 150, 150, 1);
  }

  std::unique_ptr<Workspace> open(Device& device) const {
    std::unique_ptr<Workspace> workspace = device.open(layout);
    workspace->set_blocks(blocks);
    return workspace;
  }

  /// J' r
  std::vector<double> transposed_product(std::span<const double> r) const {
    std::vector<double> sum(layout.size());
    for (std::size_t i = 0; i < jacobian.size(); ++i)
      for (Index j = layout.first_trained(); j < layout.balance_offset(); ++j)
        sum[j] += r[i] * jacobian[i][j];
    return sum;
  }

  Layout layout;
  std::vector<double> x, residuals;
  std::vector<std::vector<double>> jacobian;
  std::vector<PointBlock> blocks;

 private:
  NodeId field(int unknown, std::string_view axes) {
    if (axes == "L") return graph_.make(Op::add, field(unknown, "xx"), field(unknown, "zz"));
    return graph_.field({unknown, along(axes)});
  }

  void add_block(std::vector<NodeId> outputs, Index count, Index span, int term) {
    PointBlock& block = blocks.emplace_back(
        PointBlock{std::make_shared<JetFormula>(graph_, outputs), random_points(layout, count, random_)});
    block.givens = block.formula->tape.givens(block.points);
    block.span = span;
    block.term = term;
    for (Index i = 0; i < count; ++i) block.factors.push_back(random_.uniform(0.1, 1));

    Graph graph = graph_;
    const SymbolicNetwork network(graph, layout, 1);
    std::unordered_map<NodeId, NodeId> written_out{
        {graph.parameter(0), graph.parameter(1 + static_cast<int>(layout.scalar_offset()))}};
    for (const Slot& slot : graph.slots(outputs)) written_out[graph.field(slot)] = network.derivative(slot);
    for (NodeId& output : outputs) output = graph.substitute(output, written_out);
    std::vector<double> parameters{0};
    parameters.insert(parameters.end(), x.begin(), x.end());
    const Tape tape(graph, outputs);
    const Tape::Result result = tape.run(block.points, {}, parameters);

    const Index offset = std::ssize(residuals);
    residuals.resize(offset + block.residual_count());
    jacobian.resize(residuals.size(), std::vector<double>(x.size()));
    for (Index i = 0; i < count; ++i) {
      const auto row = [&](int output) { return offset + output * block.rows() + i / span; };
      for (int output = 0; output < tape.output_count(); ++output)
        residuals[row(output)] += block.factors[i] * result.values(output, i);
      for (Index k = 0; k < result.partials.rows(); ++k)
        jacobian[row(tape.partials()[k].output)][tape.partials()[k].input - 1] +=
            block.factors[i] * result.partials(k, i);
    }
  }

  Graph graph_;
  Random random_{11};
};

std::pair<double, std::vector<double>> loss_and_gradient(Workspace& workspace, std::vector<double> x) {
  Objective& objective = workspace.objective();
  const VectorId at = objective.new_vector(), gradient = objective.new_vector();
  objective.write(x, at);
  const double loss = objective.evaluate(at, gradient);
  objective.read(gradient, x);
  return {loss, x};
}

// Sums of some hundred terms in another order, through up to five derivatives.
constexpr double rounding = 1e-11;

void check_gradient(const Fixture& fixture) {
  const std::unique_ptr<Device> device = make_cpu_device(1);
  const std::unique_ptr<Workspace> workspace = fixture.open(*device);
  const auto [loss, gradient] = loss_and_gradient(*workspace, fixture.x);
  std::vector<double> doubled, residuals(fixture.residuals.size());
  double expected_loss = 0;
  for (const double r : fixture.residuals) {
    expected_loss += r * r;
    doubled.push_back(2 * r);
  }
  CHECK(loss == doctest::Approx(expected_loss).epsilon(rounding));
  CHECK(relative_gap(gradient, fixture.transposed_product(doubled)) < rounding);
  workspace->least_squares().residuals(fixture.x, residuals);
  CHECK(relative_gap(residuals, fixture.residuals) < rounding);
}

const std::vector<std::vector<std::string_view>> derivative_sets{
    {""},         {"x", "z"}, {"y", "xx"},    {"L", "y"}, {"L", "xy"}, {"xx", "xy", "yy"},
    {"xxy", "z"}, {"xxyy"},   {"xxxx", "xyz"}};

TEST_CASE("gradients through dense layers agree with symbolic ones at every order") {
  for (const Activation activation :
       {Activation::sin, Activation::cos, Activation::tanh, Activation::sigmoid, Activation::swish}) {
    for (const std::vector<std::string_view>& set : derivative_sets) {
      CAPTURE(activation);
      CAPTURE(set.front());
      check_gradient(Fixture({.inputs = 3, .widths = {2, 2}, .activation = activation}, set, 27));
    }
  }
}

TEST_CASE("gradients through radial functions agree with symbolic ones, on a centre too") {
  for (const RadialFunction radial :
       {RadialFunction::gaussian, RadialFunction::markoff, RadialFunction::imq}) {
    for (const std::vector<std::string_view>& set : derivative_sets) {
      CAPTURE(radial);
      CAPTURE(set.front());
      for (const bool learn : {true, false})
        check_gradient(Fixture({.inputs = 3, .centers = 2, .radial = radial, .widths = {2}}, set, 27, learn));
    }
  }
}

TEST_CASE("second derivatives share a channel only when they enter through their sum") {
  Graph graph;
  const NodeId xx = graph.field({0, along("xx")}), yy = graph.field({0, along("yy")}),
               sum = graph.make(Op::add, xx, yy);
  const auto channels = [&](std::vector<NodeId> outputs) {
    return JetFormula(graph, std::move(outputs)).channels.size();
  };
  CHECK(channels({sum}) == 4);
  CHECK(channels({graph.make(Op::multiply, graph.coordinate(0), sum)}) == 4);
  CHECK(channels({graph.make(Op::subtract, xx, yy)}) == 5);
  CHECK(channels({sum, xx}) == 5);
  CHECK(channels({graph.make(Op::add, sum, graph.make(Op::sign, xx))}) == 5);
  CHECK(channels({graph.make(Op::add, xx, graph.field({1, along("yy")}))}) == 5);
}

TEST_CASE("learned weights give the balanced loss and its gradient") {
  Fixture fixture({.inputs = 3, .widths = {3}}, {"xx"}, 9);
  fixture.layout.balanced_terms = 2;
  const std::array logs{0.3, -0.6};
  fixture.x.insert(fixture.x.end(), logs.begin(), logs.end());
  std::array sums{0.0, 0.0};
  std::vector<double> seeds;
  for (const double r : fixture.residuals) {
    const int term = std::ssize(seeds) < fixture.blocks[0].residual_count() ? 0 : 1;
    const double s = std::exp(logs[term]);
    sums[term] += r * r / (2 * s * s);
    seeds.push_back(r / (s * s));
  }
  std::vector<double> expected = fixture.transposed_product(seeds);
  for (const int term : {0, 1}) expected[fixture.layout.balance_offset() + term] = 1 - 2 * sums[term];

  const std::unique_ptr<Device> device = make_cpu_device(1);
  const auto [loss, gradient] = loss_and_gradient(*fixture.open(*device), fixture.x);
  CHECK(loss == doctest::Approx(sums[0] + sums[1] + logs[0] + logs[1]).epsilon(rounding));
  CHECK(relative_gap(gradient, expected) < rounding);
}

TEST_CASE("a damped step solves its normal equations, for tall and wide Jacobians") {
  const std::unique_ptr<Device> device = make_cpu_device(2);
  for (const Index points : {3, 260}) {
    for (const bool learn : {true, false}) {
      const Fixture fixture({.inputs = 3, .centers = 2, .widths = {3, 2}}, {"L", "y"}, points, learn);
      const std::unique_ptr<Workspace> workspace = fixture.open(*device);
      LeastSquares& problem = workspace->least_squares();
      for (const bool is_sharp : {false, true}) {
        if (is_sharp)
          CHECK(problem.sharpen() == (2 * problem.residual_count() >=
                                      fixture.layout.balance_offset() - fixture.layout.first_trained()));
        const double damping = 1e-4 * problem.linearize(fixture.x);
        REQUIRE(problem.factor(damping));
        std::vector<double> step(fixture.x.size()), predicted = fixture.residuals;
        problem.solve(fixture.residuals, step);
        // J' (r + J step) = -damping step
        for (std::size_t i = 0; i < predicted.size(); ++i)
          for (std::size_t j = 0; j < step.size(); ++j) predicted[i] += fixture.jacobian[i][j] * step[j];
        for (double& value : step) value *= -damping;
        CHECK(relative_gap(fixture.transposed_product(predicted), step) < 1e4 * rounding);
      }
    }
  }
}

TEST_CASE("the output layer's triangle has the Gram matrix of the scaled rows and the ridge") {
  Fixture fixture({.inputs = 3, .widths = {2, 5}}, {"L", "y"}, 260);
  fixture.blocks[1].row_norm = fixture.blocks[2].row_norm = 0;
  const std::unique_ptr<Device> device = make_cpu_device(2);
  std::vector<double> scales(fixture.residuals.size());
  const Matrix triangle = fixture.open(*device)->factor_output_layer(fixture.x, 0.01, scales);
  const Index size = triangle.rows();
  Matrix expected(size, size), actual(size, size);
  const auto add_products = [&](const double* row, Matrix& sum) {
    for (Index i = 0; i < size; ++i)
      for (Index j = 0; j < size; ++j) sum(i, j) += row[i] * row[j];
  };
  double total = 0;
  for (Index k = 0; k < std::ssize(scales); ++k) {
    std::vector<double> row(fixture.jacobian[k].begin() + fixture.layout.output_offset(),
                            fixture.jacobian[k].end());
    double square = 0;
    for (const double entry : row) square += entry * entry;
    const double scale = k < fixture.blocks[0].residual_count() ? 1 / std::sqrt(square) : 1;
    CHECK(scales[k] == doctest::Approx(scale).epsilon(rounding));
    total += scale * scale * square;
    row.push_back(-fixture.residuals[k]);
    for (double& entry : row) entry *= scale;
    add_products(row.data(), expected);
  }
  for (Index i = 0; i + 1 < size; ++i) expected(i, i) += 1e-4 * total;
  for (Index i = 0; i < size; ++i) add_products(triangle.row(i), actual);
  CHECK(relative_gap(actual.values(), expected.values()) < rounding);
}

TEST_CASE("a gradient repeats bit for bit on several threads, and agrees with one thread") {
  const Fixture fixture({.inputs = 3, .centers = 2, .widths = {3}}, {"L", "y"}, 300, false);
  const std::unique_ptr<Device> one = make_cpu_device(1), three = make_cpu_device(3);
  const auto first = loss_and_gradient(*fixture.open(*three), fixture.x);
  for (int repeat = 0; repeat < 3; ++repeat)
    CHECK(loss_and_gradient(*fixture.open(*three), fixture.x) == first);
  CHECK(relative_gap(first.second, loss_and_gradient(*fixture.open(*one), fixture.x).second) < rounding);
}

TEST_CASE("the tiled Cholesky solves across tile edges, and notices an indefinite matrix") {
  Random random(2);
  for (const Index size : {1, 96, 205}) {
    Matrix a(size + 200, size), transposed(size, size + 200);
    for (Index i = 0; i < a.rows(); ++i)
      for (Index j = 0; j < size; ++j) a(i, j) = transposed(j, i) = random.uniform(-1, 1);
    std::vector<double> expected(size), b(size);
    for (Index j = 0; j < size; ++j) b[j] = 0.5 * (expected[j] = random.uniform(-1, 1));
    for (Index i = 0; i < a.rows(); ++i) {
      double product = 0;
      for (Index j = 0; j < size; ++j) product += a(i, j) * expected[j];
      for (Index j = 0; j < size; ++j) b[j] += 2 * a(i, j) * product;
    }
    NormalMatrix normal(2);
    normal.reset(size);
    normal.add_column_products(a);
    normal.add_row_products(transposed);
    CHECK_FALSE(normal.factor(-normal.trace() - 1));
    REQUIRE(normal.factor(0.5));
    normal.solve(b);
    CHECK(relative_gap(b, expected) < 1e-12);
  }
}

}  // namespace
}  // namespace jetspan::detail
