// Under CASE, COALESCE, AND or OR, a TRY may be evaluated for only some of a batch's rows. DuckDB then applies the
// selection twice, and returns other rows' values. A function is given only the selected rows, so this guard moves each
// TRY into a function.
#include "duck/guards/guard_list.h"
#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/lambda_functions.hpp"

namespace merganser {
namespace {

constexpr duckdb::field_id_t kTriedField = 100;

struct Tried : duckdb::FunctionData {
  explicit Tried(ExpressionPtr tried) : expression(std::move(tried)) {}

  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<Tried>(expression->Copy());
  }
  [[nodiscard]] bool Equals(const FunctionData& other) const override {
    return expression->Equals(*other.Cast<Tried>().expression);
  }

  ExpressionPtr expression;  // the TRY, which reads the function's arguments by position
};

struct TryState : duckdb::FunctionLocalState {
  TryState(duckdb::ClientContext& client, const Expression& tried) : executor(client, tried) {}

  duckdb::ExpressionExecutor executor;
};

duckdb::ScalarFunction try_function() {
  duckdb::ScalarFunction function(
      "__merganser_try", {}, duckdb::LogicalType::ANY,
      [](duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
        duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<TryState>().executor.ExecuteExpression(arguments,
                                                                                                           result);
      });
  function.varargs = duckdb::LogicalType::ANY;
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetBindCallback(
      [](duckdb::ClientContext&, duckdb::ScalarFunction&, Expressions&) -> duckdb::unique_ptr<duckdb::FunctionData> {
        throw duckdb::BinderException("This function is internal. Use TRY.");
      });
  function.SetInitStateCallback([](duckdb::ExpressionState& state, const duckdb::BoundFunctionExpression&,
                                   duckdb::FunctionData* data) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    return duckdb::make_uniq<TryState>(state.GetContext(), *data->Cast<Tried>().expression);
  });
  function.SetSerializeCallback(
      [](duckdb::Serializer& out, const duckdb::optional_ptr<duckdb::FunctionData> data,
         const duckdb::ScalarFunction&) { out.WriteProperty(kTriedField, "tried", data->Cast<Tried>().expression); });
  function.SetDeserializeCallback(
      [](duckdb::Deserializer& in, duckdb::ScalarFunction& bound) -> duckdb::unique_ptr<duckdb::FunctionData> {
        auto tried = in.ReadProperty<ExpressionPtr>(kTriedField, "tried");
        bound.SetReturnType(tried->return_type);
        return duckdb::make_uniq<Tried>(std::move(tried));
      });
  return function;
}

// Whether later steps must still find this part in the plan. That holds for columns, parameters, and functions without
// arguments, such as now().
bool is_input(Expression& part) {
  using enum duckdb::ExpressionClass;
  const duckdb::ExpressionClass kind = part.GetExpressionClass();
  return kind == BOUND_COLUMN_REF || kind == BOUND_REF || kind == BOUND_PARAMETER ||
         (kind == BOUND_FUNCTION && as_call(part)->children.empty());
}

void move_try_into_function(ExpressionPtr& expression) {
  if (const auto* call = as_call(*expression)) {
    auto* lambda = dynamic_cast<duckdb::ListLambdaBindData*>(call->bind_info.get());
    if (lambda != nullptr && lambda->lambda_expr) {
      for_each_part(lambda->lambda_expr, move_try_into_function);
    }
  }
  if (expression->GetExpressionType() != duckdb::ExpressionType::OPERATOR_TRY) {
    return;
  }
  const std::string name = expression->GetName();
  Expressions arguments;
  for_each_part(expression, [&](ExpressionPtr& part) {
    if (!is_input(*part)) {
      return;
    }
    ExpressionPtr argument = duckdb::make_uniq<duckdb::BoundReferenceExpression>(part->return_type, arguments.size());
    arguments.push_back(std::exchange(part, std::move(argument)));
  });
  // A TRY with no inputs has the same value in every row, so selecting the wrong rows does no harm.
  if (arguments.empty()) {
    return;
  }
  const duckdb::LogicalType type = expression->return_type;
  duckdb::ScalarFunction function = try_function();
  function.SetReturnType(type);
  expression = duckdb::make_uniq<duckdb::BoundFunctionExpression>(type, std::move(function), std::move(arguments),
                                                                  duckdb::make_uniq<Tried>(std::move(expression)));
  expression->SetAlias(name);
}

}  // namespace

// The function must be in the catalog, because a segment looks it up by name.
void register_try_function(duckdb::ExtensionLoader& catalog) { catalog.RegisterFunction(try_function()); }

void guard_try(duckdb::Binder& /*binder*/, OperatorPtr& plan) {
  for_each_operator(plan, [](OperatorPtr& op) { for_each_expression(*op, move_try_into_function); });
}

}  // namespace merganser
