#include "client/parameters/statement_parameters.h"

#include <algorithm>
#include <format>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "duckdb/common/type_visitor.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/expression/parameter_expression.hpp"
#include "duckdb/parser/expression/subquery_expression.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/statement/copy_statement.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/parser/statement/insert_statement.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression_binder/constant_binder.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/planner.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

using ParameterValues = duckdb::case_insensitive_map_t<ParameterValue>;

struct Appearance {
  duckdb::ParameterExpression* expression;
  bool is_argument;   // whether it is an argument of a function, or of an operator such as +
  std::size_t group;  // The items of one IN list share a type, so they are decided together.
};
using Appearances = duckdb::case_insensitive_map_t<std::vector<Appearance>>;

duckdb::QueryNode* query_within(duckdb::SQLStatement& statement) {
  const duckdb::SelectStatement* select = nullptr;
  if (statement.type == duckdb::StatementType::SELECT_STATEMENT) {
    select = &statement.Cast<duckdb::SelectStatement>();
  } else if (statement.type == duckdb::StatementType::INSERT_STATEMENT) {
    select = statement.Cast<duckdb::InsertStatement>().select_statement.get();
  } else if (statement.type == duckdb::StatementType::COPY_STATEMENT) {
    return statement.Cast<duckdb::CopyStatement>().info->select_statement.get();
  } else if (statement.type == duckdb::StatementType::CREATE_STATEMENT) {
    const duckdb::CreateInfo& info = *statement.Cast<duckdb::CreateStatement>().info;
    select = info.type == duckdb::CatalogType::TABLE_ENTRY ? info.Cast<duckdb::CreateTableInfo>().query.get() : nullptr;
  }
  return select == nullptr ? nullptr : select->node.get();
}

// NOLINTBEGIN(misc-no-recursion): as deep as the statement, which DuckDB's parser limits.
class AppearanceFinder {
 public:
  void visit(duckdb::QueryNode& query) {
    duckdb::ParsedExpressionIterator::EnumerateQueryNodeChildren(
        query, [&](auto& expression) { visit(*expression, /*is_argument=*/false, ++groups_); });
  }
  [[nodiscard]] Appearances take() { return std::move(found_); }

 private:
  void visit(duckdb::ParsedExpression& expression, bool is_argument, std::size_t group) {
    const duckdb::ExpressionClass kind = expression.GetExpressionClass();
    if (kind == duckdb::ExpressionClass::PARAMETER) {
      auto& parameter = expression.Cast<duckdb::ParameterExpression>();
      found_[parameter.identifier].push_back({.expression = &parameter, .is_argument = is_argument, .group = group});
    } else if (kind == duckdb::ExpressionClass::SUBQUERY) {
      visit(*expression.Cast<duckdb::SubqueryExpression>().subquery->node);
    }
    const bool is_call = kind == duckdb::ExpressionClass::FUNCTION || kind == duckdb::ExpressionClass::WINDOW;
    const bool is_list = expression.GetExpressionType() == duckdb::ExpressionType::COMPARE_IN ||
                         expression.GetExpressionType() == duckdb::ExpressionType::COMPARE_NOT_IN;
    duckdb::ParsedExpressionIterator::EnumerateChildren(expression, [&](duckdb::ParsedExpression& child) {
      visit(child, is_argument || is_call, is_list ? group : ++groups_);
    });
  }

  Appearances found_;
  std::size_t groups_ = 0;
};

// Counts the plan's casts from text to another type. A constant whose cast succeeds, as in `? < '2024-01-01'`, does not
// count.
std::size_t count_casts_of_text(duckdb::LogicalOperator& plan, duckdb::ClientContext& context) {
  const auto holds_text = [](const duckdb::LogicalType& type) {
    return duckdb::TypeVisitor::Contains(type, duckdb::LogicalTypeId::VARCHAR);
  };
  std::size_t count = 0;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(plan, [&](duckdb::unique_ptr<duckdb::Expression>* root) {
    duckdb::ExpressionIterator::EnumerateExpression(*root, [&](duckdb::Expression& expression) {
      if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
        const duckdb::Expression& input = *expression.Cast<duckdb::BoundCastExpression>().child;
        if (holds_text(input.return_type) && !holds_text(expression.return_type)) {
          duckdb::Value ignored;
          const bool is_safe =
              input.IsFoldable() && duckdb::ExpressionExecutor::TryEvaluateScalar(context, expression, ignored);
          count += is_safe ? 0 : 1;
        }
      }
    });
  });
  for (const auto& child : plan.children) {
    count += count_casts_of_text(*child, context);
  }
  return count;
}

// Finds the uses of parameters that must be literals, by binding the statement with several choices.
class LiteralSearch {
 public:
  LiteralSearch(duckdb::SQLStatement& statement, const ParameterValues& values, duckdb::ClientContext& context)
      : statement_(&statement), values_(&values), context_(&context) {
    const Appearances appearances = appearances_in(statement);
    for (const auto& [name, value] : values) {
      if (!value.literal) {
        continue;
      }
      const bool is_integer = value.literal->return_type.id() == duckdb::LogicalTypeId::INTEGER_LITERAL;
      const auto found = appearances.find(name);
      if (found == appearances.end()) {
        uses_.push_back({.name = name, .is_integer = is_integer});
        continue;
      }
      // A BIGINT that is not an argument always binds. Leaving it out spares most statements a second binding.
      for (std::size_t i = 0; i < found->second.size(); ++i) {
        if (!is_integer || found->second[i].is_argument) {
          uses_.push_back({.name = name, .appearance = i, .group = found->second[i].group, .is_integer = is_integer});
        }
      }
    }
  }

  Parameters run() {
    const std::size_t with_types = uses_.empty() ? 0 : try_binding();
    if (with_types == 0) {
      return apply_choice(*statement_);
    }
    // Text loses more of a value's meaning than an integer literal does, so text is the first to get its type back.
    std::ranges::sort(uses_, {}, [](const Use& use) { return std::pair(use.is_integer, use.group); });
    const std::span<Use> integers(std::ranges::find_if(uses_, &Use::is_integer), uses_.end());
    for (const std::span<Use> literals : {std::span(uses_), integers}) {
      choose(literals, /*as_literal=*/true);
      casts_ = try_binding();
      if (casts_ < with_types) {
        restore_types_by_halves(literals);
        break;
      }
      choose(literals, /*as_literal=*/false);
    }
    return apply_choice(*statement_);
  }

 private:
  static constexpr std::size_t kDoesNotBind = std::numeric_limits<std::size_t>::max();

  struct Use {
    std::string name;
    std::size_t appearance = 0;
    std::size_t group = 0;  // 0 if the use is in no group
    bool is_integer = false;
    bool as_literal = false;
  };

  static Appearances appearances_in(duckdb::SQLStatement& statement) {
    AppearanceFinder finder;
    if (duckdb::QueryNode* query = query_within(statement)) {
      finder.visit(*query);
    }
    return finder.take();
  }

  static void choose(std::span<Use> uses, bool as_literal) {
    for (Use& use : uses) {
      use.as_literal = as_literal;
    }
  }

  // Gives back their types to as many of `uses` as it can, by trying each half in turn. On entry all of `uses` are
  // literals, and it is known that they cannot all have their types.
  void restore_types_by_halves(std::span<Use> uses) {
    if (uses.size() <= 1 || (uses.front().group != 0 && uses.front().group == uses.back().group)) {
      return;
    }
    for (const std::span<Use> half : {uses.first(uses.size() / 2), uses.subspan(uses.size() / 2)}) {
      choose(half, /*as_literal=*/false);
      if (const std::size_t casts = try_binding(); casts <= casts_) {
        casts_ = casts;
      } else {
        choose(half, /*as_literal=*/true);
        restore_types_by_halves(half);
      }
    }
  }

  Parameters apply_choice(duckdb::SQLStatement& statement) const {
    Parameters parameters;
    for (const auto& [name, value] : *values_) {
      parameters.emplace(name, value.typed);
    }
    duckdb::case_insensitive_map_t<std::size_t> literal_uses;
    for (const Use& use : uses_) {
      literal_uses[use.name] += use.as_literal ? 1 : 0;
    }
    const Appearances appearances = appearances_in(statement);
    for (const Use& use : uses_) {
      if (!use.as_literal) {
        continue;
      }
      std::string name = use.name;
      const auto found = appearances.find(name);
      if (found != appearances.end() && found->second.size() > literal_uses[name]) {
        name += " as a literal";
        found->second.at(use.appearance).expression->identifier = name;
        statement.named_param_map.emplace(name, statement.named_param_map.size() + 1);
      }
      parameters[name] = values_->at(use.name).literal.value_or(duckdb::BoundParameterData());
    }
    return parameters;
  }

  // Returns how many casts of text the present choice leads to, or kDoesNotBind.
  std::size_t try_binding() const {
    try {
      std::size_t casts = 0;
      run_harmlessly(*context_, [&] {
        auto copy = statement_->Copy();
        copy->named_param_map = statement_->named_param_map;
        duckdb::Planner planner(*context_);
        planner.parameter_data = apply_choice(*copy);
        planner.CreatePlan(std::move(copy));
        casts = planner.plan ? count_casts_of_text(*planner.plan, *context_) : kDoesNotBind;
      });
      return casts;
    } catch (const std::exception&) {
      if (context_->IsInterrupted()) {
        throw;
      }
      return kDoesNotBind;
    }
  }

  duckdb::SQLStatement* statement_;
  const ParameterValues* values_;
  duckdb::ClientContext* context_;
  std::vector<Use> uses_;
  std::size_t casts_ = 0;  // the number of casts under the best choice so far
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void run_harmlessly(duckdb::ClientContext& context, const std::function<void()>& action) {
  std::exception_ptr failure;
  context.RunFunctionInTransaction([&] {
    try {
      action();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

StatementParameters::StatementParameters(const NamedParameters& given, duckdb::ClientContext& context) {
  if (given.empty()) {
    return;
  }
  run_harmlessly(context, [&] {
    for (const auto& [name, parameter] : given) {
      if (!values_.emplace(name, evaluate_parameter(parameter, context)).second) {
        throw SqlError(std::format("The parameter ${} was given twice, as its name ignores letter case", name));
      }
    }
  });
}

StatementParameters::StatementParameters(const std::function<Values()>& evaluate, duckdb::ClientContext& context) {
  run_harmlessly(context, [&] {
    for (const auto& [name, value] : evaluate()) {
      values_.emplace(name, parameter_of(value));
    }
  });
}

StatementParameters::StatementParameters(const duckdb::ExecuteStatement& execute, duckdb::ClientContext& context) {
  context.RunFunctionInTransaction([&] {
    const auto binder = duckdb::Binder::CreateBinder(context);
    binder->SetCanContainNulls(true);
    for (const auto& [name, argument] : execute.named_values) {
      auto parsed = argument->Copy();
      const auto bound = duckdb::ConstantBinder(*binder, context, "EXECUTE statement").Bind(parsed);
      // A constant keeps the type of a literal, which gives way to what it meets.
      values_[name].typed = {duckdb::ExpressionExecutor::EvaluateScalar(context, *bound, /*allow_unfoldable=*/true),
                             duckdb::ExpressionBinder::GetExpressionReturnType(*bound)};
    }
  });
}

void StatementParameters::check(const duckdb::SQLStatement& statement) const {
  const bool only_prepares = statement.type == duckdb::StatementType::PREPARE_STATEMENT;
  const std::size_t needed = only_prepares ? 0 : statement.named_param_map.size();
  std::string missing;
  for (const auto& [name, position] : statement.named_param_map) {
    if (!only_prepares && !values_.contains(name)) {
      missing += (missing.empty() ? ". There is no value for $" : ", $") + name;
    }
  }
  if (values_.size() != needed || !missing.empty()) {
    throw SqlError(
        std::format("The statement takes {} parameter(s), but {} were given{}", needed, values_.size(), missing));
  }
}

Parameters StatementParameters::fit_to(duckdb::SQLStatement& statement, duckdb::ClientContext& context) const {
  if (statement.named_param_map.empty() || values_.empty()) {
    return {};
  }
  return LiteralSearch(statement, values_, context).run();
}

}  // namespace merganser
