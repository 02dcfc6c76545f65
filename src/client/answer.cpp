#include "client/answer.h"

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/main/materialized_query_result.hpp"

namespace merganser {

Answer answer_of(ResultKind kind, const std::string& column, const duckdb::LogicalType& type,
                 const std::vector<duckdb::Value>& values, Session& session) {
  auto& allocator = duckdb::Allocator::DefaultAllocator();
  const duckdb::vector<duckdb::LogicalType> types = {type};
  auto collection = duckdb::make_uniq<duckdb::ColumnDataCollection>(allocator, types);
  duckdb::DataChunk chunk;
  chunk.Initialize(allocator, types);
  for (const duckdb::Value& value : values) {
    chunk.Reset();
    chunk.SetValue(0, 0, value);
    chunk.SetCardinality(1);
    collection->Append(chunk);
  }
  return {kind,
          duckdb::make_uniq<duckdb::MaterializedQueryResult>(
              duckdb::StatementType::SELECT_STATEMENT, duckdb::StatementProperties(),
              duckdb::vector<std::string>{column}, std::move(collection), session.context().GetClientProperties())};
}

Answer answer_of(Rows rows) {
  switch (rows->properties.return_type) {
    case duckdb::StatementReturnType::QUERY_RESULT:
      return {ResultKind::kRows, std::move(rows)};
    case duckdb::StatementReturnType::CHANGED_ROWS:
      return {ResultKind::kCount, std::move(rows)};
    default:
      return {ResultKind::kNothing, std::move(rows)};
  }
}

Answer no_answer(Session& session) {
  return answer_of(ResultKind::kNothing, "Success", duckdb::LogicalType::BOOLEAN, {}, session);
}

Answer count_answer(std::uint64_t rows, Session& session) {
  return answer_of(ResultKind::kCount, "Count", duckdb::LogicalType::BIGINT,
                   {duckdb::Value::BIGINT(static_cast<std::int64_t>(rows))}, session);
}

}  // namespace merganser
