#include "solve/drivers/weak/forward_steps.h"

#include "solve/drivers/weak/engine.h"
#include "solve/drivers/weak/transient.h"
#include "solve/response/march_response.h"

namespace jetspan::detail::weak {

ForwardSolve forward_steps(Budget& budget, const Model& model, const Evolution& evolution) {
  struct Memory {
    bool has_solved = false;
    std::optional<Model> plain;    ///< Without its readings, which may take the short cut.
    std::optional<Engine> engine;  ///< Of the responses.
  };
  return [&, memory = std::make_shared<Memory>()](const Vector& parameters, double tolerance,
                                                  const std::vector<int>& tangents) {
    const bool responds = !model.field_fit.fields.empty() && !tangents.empty();
    if (tangents.empty() && !memory->plain) memory->plain.emplace(model).observations.clear();
    Options options = budget.options;
    options.tolerance = tolerance;
    try {
      Result result = budget.lend(options, [&](Budget& own) {
        return solve_transient(own, tangents.empty() ? *memory->plain : model, evolution, parameters,
                               responds ? std::vector<int>() : tangents);
      });
      memory->has_solved = true;
      if (!responds || result.reference.field.patches().empty()) return result;
      if (!memory->engine)
        memory->engine.emplace(budget, evolution.instant, Roles{.finds_constants = false},
                               instant_parameters(evolution, parameters));
      result.response =
          march_response(memory->engine->discretiser, evolution, model, result.reference, tolerance);
      return result;
    } catch (const Unsuitable&) {
      if (!memory->has_solved) throw;
      return Result{};  // The fit takes a shorter step.
    }
  };
}

}  // namespace jetspan::detail::weak
