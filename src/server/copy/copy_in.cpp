#include "server/copy/copy_in.h"

#include <format>

#include "client/describe.h"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "server/catalog/pg_dialect.h"
#include "server/copy/row_parser.h"
#include "server/session/sqlstate.h"
#include "server/values/value_reader.h"
#include "utf8proc_wrapper.hpp"

namespace merganser::server {
namespace {

struct ReceivedBinding : duckdb::TableFunctionData {
  const duckdb::ColumnDataCollection* rows = nullptr;
};

struct ReceivedScan : duckdb::GlobalTableFunctionState {
  duckdb::ColumnDataScanState position;
};

duckdb::unique_ptr<duckdb::FunctionData> bind_received(duckdb::ClientContext& /*context*/,
                                                       duckdb::TableFunctionBindInput& input,
                                                       duckdb::vector<duckdb::LogicalType>& types,
                                                       duckdb::vector<std::string>& names) {
  auto binding = duckdb::make_uniq<ReceivedBinding>();
  binding->rows = input.info->Cast<CopyIn::Received>().rows;
  if (binding->rows == nullptr) {
    throw duckdb::BinderException("This function serves only COPY … FROM STDIN");
  }
  types = binding->rows->Types();
  while (names.size() < types.size()) {
    names.push_back(std::format("column{}", names.size()));
  }
  return binding;
}

duckdb::unique_ptr<duckdb::GlobalTableFunctionState> start_received(duckdb::ClientContext& /*context*/,
                                                                    duckdb::TableFunctionInitInput& input) {
  auto scan = duckdb::make_uniq<ReceivedScan>();
  input.bind_data->Cast<ReceivedBinding>().rows->InitializeScan(scan->position,
                                                                duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
  return scan;
}

void scan_received(duckdb::ClientContext& /*context*/, duckdb::TableFunctionInput& input, duckdb::DataChunk& rows) {
  input.bind_data->Cast<ReceivedBinding>().rows->Scan(input.global_state->Cast<ReceivedScan>().position, rows);
}

duckdb::unique_ptr<duckdb::NodeStatistics> count_received(duckdb::ClientContext& /*context*/,
                                                          const duckdb::FunctionData* binding) {
  return duckdb::make_uniq<duckdb::NodeStatistics>(binding->Cast<ReceivedBinding>().rows->Count());
}

// Returns nothing once the client is done.
std::string receive_copy_data(Channel& channel) {
  while (true) {
    ClientMessage message = channel.read_message();
    if (auto* data = std::get_if<CopyData>(&message)) {
      if (!data->bytes.empty()) {
        return std::move(data->bytes);
      }
    } else if (std::holds_alternative<CopyDone>(message)) {
      return {};
    } else if (const auto* fail = std::get_if<CopyFail>(&message)) {
      throw PgError(kCancelled, "COPY from stdin failed: " + fail->cause);
    } else if (!std::holds_alternative<Flush>(message) && !std::holds_alternative<Sync>(message)) {
      throw FatalError(kProtocolViolation, "The client sent another message in the midst of a COPY");
    }
  }
}

class RowCollector {
 public:
  RowCollector(const CopyCommand& copy, const duckdb::child_list_t<duckdb::LogicalType>& columns,
               duckdb::ClientContext& context)
      : copy_(copy), context_(context) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const auto& [name, type] : columns) {
      const PgType sent = pg_type_for(type);
      // The rest stays text, which the INSERT casts a vector at a time.
      const bool is_converted =
          sent != pg_type(Pg::kText) && (copy.format == CopyFormat::kBinary || has_own_text_form(sent));
      columns_.push_back({.converted_from = is_converted ? std::optional(sent) : std::nullopt,
                          .forces_null = names_column(copy.force_null, name),
                          .forbids_null = names_column(copy.force_not_null, name)});
      types.push_back(is_converted ? type : duckdb::LogicalType::VARCHAR);
    }
    rows_ = std::make_unique<duckdb::ColumnDataCollection>(duckdb::BufferManager::GetBufferManager(context), types);
    chunk_.Initialize(context, types);
  }

  void add(std::vector<CopyField>& row) {
    if (row.empty() && copy_.format != CopyFormat::kBinary) {
      if (columns_.size() > 1) {
        return;
      }
      row.push_back({.bytes = "", .is_null = copy_.null.empty()});
    }
    if (row.size() != columns_.size()) {
      throw PgError(kBadCopyFormat,
                    std::format("The row has {} field(s), and there are {} column(s)", row.size(), columns_.size()));
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      put_value(row[i], columns_[i], chunk_.data[i]);
    }
    chunk_.SetCardinality(chunk_.size() + 1);
    if (chunk_.size() == STANDARD_VECTOR_SIZE) {
      flush();
    }
  }

  const duckdb::ColumnDataCollection& flush() {
    rows_->Append(chunk_);
    chunk_.Reset();
    return *rows_;
  }

 private:
  struct Target {
    std::optional<PgType> converted_from;
    bool forces_null;
    bool forbids_null;
  };

  void put_value(const CopyField& field, const Target& target, duckdb::Vector& values) const {
    if (field.is_null ? !target.forbids_null : target.forces_null && field.bytes == copy_.null) {
      values.SetValue(chunk_.size(), duckdb::Value(values.GetType()));
    } else if (target.converted_from) {
      const duckdb::Value value =
          read_value(field.bytes, *target.converted_from, copy_.format == CopyFormat::kBinary, context_);
      values.SetValue(chunk_.size(), value.CastAs(context_, values.GetType()));
    } else if (duckdb::Utf8Proc::IsValid(field.bytes.data(), field.bytes.size())) {
      duckdb::FlatVector::GetData<duckdb::string_t>(values)[chunk_.size()] =
          duckdb::StringVector::AddString(values, field.bytes);
    } else {
      throw PgError("22021", "A field is not UTF-8");
    }
  }

  const CopyCommand& copy_;
  duckdb::ClientContext& context_;
  std::vector<Target> columns_;
  std::unique_ptr<duckdb::ColumnDataCollection> rows_;
  duckdb::DataChunk chunk_;
};

void receive_rows(const CopyCommand& copy, RowCollector& collector, const Session& session, Channel& channel) {
  std::string data;
  RowParser parser(copy, [&] {
    session.throw_if_interrupted();
    return std::string_view(data = receive_copy_data(channel));
  });
  try {
    for (std::vector<CopyField> row; parser.read(row);) {
      if (parser.line() > 1 || !copy.has_header || copy.format == CopyFormat::kBinary) {
        collector.add(row);
      }
    }
  } catch (...) {
    const PgError error = current_error();
    throw PgError(error.code(), std::format("{} (COPY, line {})", error.what(), parser.line()));
  }
}

}  // namespace

CopyIn::CopyIn(Backend& backend) : backend_(backend) {
  duckdb::TableFunction function("merganser_received_rows", {}, scan_received, bind_received, start_received);
  function.cardinality = count_received;
  function.function_info = received_;
  duckdb::ExtensionLoader(*backend.session().context().db, "merganser").RegisterFunction(function);
}

std::uint64_t CopyIn::run(const CopyCommand& copy, const Prepared& statement, Channel& channel) {
  Session& session = backend_.session();
  StatementShape shape;
  backend_.inspect(
      [&] { shape = describe_statement({.text = statement.sql(), .tokens = tokenize(statement.sql())}, session); });
  RowCollector collector(copy, shape.columns, session.context());
  announce_copy('G', copy, shape.columns.size(), channel);
  channel.flush();
  run_harmlessly(session.context(), [&] { receive_rows(copy, collector, session, channel); });

  const std::string insert = std::format("INSERT INTO {} SELECT * FROM merganser_received_rows()", copy.target);
  const std::string sql = to_duckdb_dialect(tokenize(insert), backend_);
  received_->rows = &collector.flush();
  const std::unique_ptr<Received, void (*)(Received*)> forget(received_.get(),
                                                              [](Received* received) { received->rows = nullptr; });
  return backend_.start({.sql = sql, .as_sent = statement.text()})->rows_written().value_or(0);
}

}  // namespace merganser::server
