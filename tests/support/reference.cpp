#include "support/reference.h"

#include <stdexcept>

#include "duckdb.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/main/valid_checker.hpp"
#include "duckdb/parser/keyword_helper.hpp"

namespace merganser::testing {
namespace {

namespace fs = std::filesystem;

void append_as_text(duckdb::ClientContext& context, duckdb::DataChunk& chunk, std::vector<Row>& rows) {
  const std::size_t first = rows.size();
  rows.resize(first + chunk.size(), Row(chunk.ColumnCount()));
  for (std::size_t column = 0; column < chunk.ColumnCount(); ++column) {
    duckdb::Vector text(duckdb::LogicalType::VARCHAR);
    duckdb::VectorOperations::Cast(context, chunk.data[column], text, chunk.size());
    text.Flatten(chunk.size());
    for (std::size_t row = 0; row < chunk.size(); ++row) {
      if (duckdb::FlatVector::IsNull(text, row)) {
        continue;
      }
      rows[first + row][column] = duckdb::FlatVector::GetData<duckdb::string_t>(text)[row].GetString();
    }
  }
}

}  // namespace

std::string sql_string(const std::string& text) { return duckdb::KeywordHelper::WriteQuoted(text, '\''); }

std::string parquet_view(const std::string& name, const fs::path& source) {
  return "CREATE OR REPLACE VIEW " + duckdb::KeywordHelper::WriteQuoted(name, '"') + " AS FROM read_parquet(" +
         sql_string(fs::is_directory(source) ? source / "*.parquet" : source) + ")";
}

Reference::Reference() { open(); }
Reference::~Reference() = default;

void Reference::open() {
  duckdb::DuckDB database(nullptr);
  connection_ = std::make_unique<duckdb::Connection>(database);
  execute("SET threads = 1; SET autoinstall_known_extensions = false; SET parquet_metadata_cache = true");
  for (const std::string& sql : definitions_) {
    execute(sql);
  }
}

void Reference::execute(const std::string& sql) {
  const auto result = connection_->Query(sql);
  if (result->HasError()) {
    throw std::runtime_error(result->GetError() + "\nin: " + sql);
  }
}

void Reference::define(const std::string& sql) {
  execute(sql);
  definitions_.push_back(sql);
}

void Reference::write(const TableSpec& table, const fs::path& data) {
  const fs::path folder = data / table.name;
  fs::create_directories(folder);
  execute("CREATE OR REPLACE TEMP TABLE staged AS " + table.select);
  const auto rows = connection_->Query("SELECT count(*) FROM staged")->GetValue(0, 0).GetValue<std::int64_t>();
  for (int file = 0; file < table.files; ++file) {
    execute("COPY (FROM staged WHERE rowid >= " + std::to_string(rows * file / table.files) + " AND rowid < " +
            std::to_string(rows * (file + 1) / table.files) + ") TO " +
            sql_string(folder / ("part-" + std::to_string(100 + file) + ".parquet")) + " (ROW_GROUP_SIZE " +
            std::to_string(table.row_group_rows) + ")");
  }
  execute("DROP TABLE staged");
  define(parquet_view(table.name, folder));
}

Answer Reference::run(const std::string& sql) {
  if (duckdb::ValidChecker::IsInvalidated(*connection_->context->db)) {
    open();
  }
  const auto result = connection_->Query(sql);
  if (result->HasError()) {
    return {.error = result->GetError()};
  }
  Answer answer;
  for (const duckdb::LogicalType& type : result->types) {
    answer.types.push_back(type.ToString());
  }
  while (const auto chunk = result->Fetch()) {
    append_as_text(*connection_->context, *chunk, answer.rows);
  }
  return answer;
}

}  // namespace merganser::testing
