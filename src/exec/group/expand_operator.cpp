#include "exec/group/expand_operator.h"

namespace merganser {
namespace {

struct NextSet : duckdb::OperatorState {
  std::size_t index = 0;
};

}  // namespace

ExpandOperator::ExpandOperator(duckdb::PhysicalPlan& plan, Types output_types, std::vector<SetKeys> sets,
                               std::size_t input_keys, PhysicalOperator& input)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(output_types),
                       input.estimated_cardinality),
      sets_(std::move(sets)),
      input_keys_(input_keys) {
  children.push_back(input);
}

duckdb::unique_ptr<duckdb::OperatorState> ExpandOperator::GetOperatorState(
    duckdb::ExecutionContext& /*context*/) const {
  return duckdb::make_uniq<NextSet>();
}

duckdb::OperatorResultType ExpandOperator::Execute(duckdb::ExecutionContext& /*context*/, DataChunk& in, DataChunk& out,
                                                   duckdb::GlobalOperatorState& /*shared*/,
                                                   duckdb::OperatorState& own) const {
  std::size_t& next = own.Cast<NextSet>().index;
  const SetKeys& keys = sets_[next];
  for (std::size_t k = 0; k < keys.size(); ++k) {
    keys[k] ? out.data[k].Reference(*keys[k]) : out.data[k].Reference(in.data[k]);
  }
  for (std::size_t c = input_keys_; c < in.ColumnCount(); ++c) {
    out.data[c - input_keys_ + keys.size()].Reference(in.data[c]);
  }
  out.SetCardinality(in);
  next = (next + 1) % sets_.size();
  return next == 0 ? duckdb::OperatorResultType::NEED_MORE_INPUT : duckdb::OperatorResultType::HAVE_MORE_OUTPUT;
}

}  // namespace merganser
