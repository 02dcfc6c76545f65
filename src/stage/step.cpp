#include "stage/step.h"

#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/planner/operator_extension.hpp"

namespace merganser {
namespace {

constexpr const char* kExtensionName = "merganser";

class StepReader : public duckdb::OperatorExtension {
 public:
  StepReader() {
    Bind = [](duckdb::ClientContext&, duckdb::Binder&, duckdb::OperatorExtensionInfo*, duckdb::SQLStatement&) {
      return duckdb::BoundStatement();
    };
  }
  std::string GetName() override { return kExtensionName; }

  duckdb::unique_ptr<duckdb::LogicalExtensionOperator> Deserialize(duckdb::Deserializer& in) override {
    Bytes step(in.ReadProperty<idx_t>(201, "step_size"));
    in.ReadProperty(202, "step", step.data(), step.size());
    auto op = duckdb::make_uniq<LogicalStep>(wire::decode<Step>(step), in.ReadProperty<Types>(203, "types"));
    in.ReadProperty(204, "expressions", op->expressions);
    return op;
  }
};

}  // namespace

LogicalStep::LogicalStep(Step what, Types output_types, std::string description)
    : step(std::move(what)), step_types(std::move(output_types)), label(std::move(description)) {
  types = step_types;
}

void LogicalStep::register_with(duckdb::DBConfig& config) {
  duckdb::OperatorExtension::Register(config, duckdb::make_shared_ptr<StepReader>());
}

duckdb::PhysicalOperator& LogicalStep::CreatePlan(duckdb::ClientContext& /*client*/,
                                                  duckdb::PhysicalPlanGenerator& generator) {
  if (planner == nullptr) {
    throw duckdb::InternalException("A step can run only on a segment");
  }
  return planner->plan(*this, generator);
}

duckdb::vector<duckdb::ColumnBinding> LogicalStep::GetColumnBindings() {
  return GenerateColumnBindings(0, step_types.size());
}

// DuckDB chooses among its range joins by these.
idx_t LogicalStep::EstimateCardinality(duckdb::ClientContext& client) {
  if (const auto* read = std::get_if<ReadStep>(&step)) {
    SetEstimatedCardinality(read->rows);
  }
  if (const auto* scan = std::get_if<ScanStep>(&step)) {
    SetEstimatedCardinality(scan->rows);
  }
  return LogicalOperator::EstimateCardinality(client);
}

std::string LogicalStep::GetExtensionName() const { return kExtensionName; }

void LogicalStep::Serialize(duckdb::Serializer& serializer) const {
  LogicalExtensionOperator::Serialize(serializer);
  const Bytes bytes = wire::encode(step);
  serializer.WriteProperty<idx_t>(201, "step_size", bytes.size());
  serializer.WriteProperty(202, "step", bytes.data(), bytes.size());
  serializer.WriteProperty(203, "types", step_types);
  serializer.WriteProperty(204, "expressions", expressions);
}

OperatorPtr make_step(Step step, Types types, std::string label, OperatorPtr child) {
  OperatorPtr op = duckdb::make_uniq<LogicalStep>(std::move(step), std::move(types), std::move(label));
  if (child) {
    op->children.push_back(std::move(child));
  }
  return op;
}

void for_each_step(Operator& root, const std::function<void(LogicalStep&)>& visit) {
  if (LogicalStep* step = LogicalStep::from(root)) {
    visit(*step);
  }
  for (const OperatorPtr& child : root.children) {
    for_each_step(*child, visit);
  }
}

}  // namespace merganser
