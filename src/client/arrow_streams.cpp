#include "client/arrow_streams.h"

#include <algorithm>
#include <cerrno>

#include "client/errors.h"
#include "client/result_state.h"
#include "duckdb/common/arrow/arrow_appender.hpp"
#include "duckdb/common/arrow/arrow_converter.hpp"
#include "duckdb/common/arrow/arrow_wrapper.hpp"
#include "duckdb/function/table/arrow.hpp"
#include "duckdb/function/table/arrow/arrow_duck_schema.hpp"
#include "duckdb/main/relation.hpp"
#include "merganser/error.h"

namespace merganser {
namespace {

// Lets the stream's reader tell the classes apart.
int error_number(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return EBADF;
  if (dynamic_cast<const IoError*>(&error) != nullptr) return EIO;
  if (dynamic_cast<const MemoryError*>(&error) != nullptr) return ENOMEM;
  if (dynamic_cast<const InterruptedError*>(&error) != nullptr) return EINTR;
  if (dynamic_cast<const ClusterError*>(&error) != nullptr) return ENOTCONN;
  return EINVAL;
}

class ExportedStream {
 public:
  ExportedStream(std::shared_ptr<Result::State> result, std::size_t rows_per_batch)
      : result_(std::move(result)), rows_per_batch_(rows_per_batch) {}

  static ExportedStream& of(ArrowArrayStream* stream) { return *static_cast<ExportedStream*>(stream->private_data); }

  // No exception may cross the C interface.
  template <typename Out>
  int guard(void (ExportedStream::*fill)(Out&), Out& out) noexcept {
    try {
      try {
        (this->*fill)(out);
        return 0;
      } catch (...) {
        rethrow_as_public_error();
      }
    } catch (const std::exception& error) {
      error_ = error.what();
      return error_number(error);
    }
  }

  void fill_schema(ArrowSchema& schema) {
    duckdb::QueryResult& rows = *result_->rows;
    duckdb::ArrowConverter::ToArrowSchema(&schema, rows.types, rows.names, rows.client_properties);
  }

  void fill_batch(ArrowArray& array) {
    array.release = nullptr;
    if (!has_rows()) {
      return;
    }
    const duckdb::QueryResult& rows = *result_->rows;
    constexpr std::size_t kMaxReservedRows = std::size_t{1} << 20;
    duckdb::ArrowAppender appender(
        rows.types, std::min(rows_per_batch_, kMaxReservedRows), rows.client_properties,
        duckdb::ArrowTypeExtensionData::GetExtensionTypes(result_->session->context(), rows.types));
    for (std::size_t room = rows_per_batch_; room > 0 && has_rows();) {
      const std::size_t count = std::min<std::size_t>(room, chunk_->size() - offset_);
      appender.Append(*chunk_, offset_, offset_ + count, chunk_->size());
      offset_ += count;
      room -= count;
    }
    array = appender.Finalize();
  }

  [[nodiscard]] const char* error() const { return error_.empty() ? nullptr : error_.c_str(); }

 private:
  bool has_rows() {
    if (!chunk_ || offset_ == chunk_->size()) {
      chunk_ = result_->fetch();
      offset_ = 0;
    }
    return chunk_ != nullptr;
  }

  std::shared_ptr<Result::State> result_;
  std::size_t rows_per_batch_;
  duckdb::unique_ptr<duckdb::DataChunk> chunk_;
  std::size_t offset_ = 0;
  std::string error_;
};

// DuckDB's Arrow scan takes its source and its callbacks as integers.
// NOLINTBEGIN(performance-no-int-to-ptr)
duckdb::unique_ptr<duckdb::ArrowArrayStreamWrapper> open_stream(std::uintptr_t factory,
                                                                duckdb::ArrowStreamParameters& /*parameters*/) {
  auto stream = duckdb::make_uniq<duckdb::ArrowArrayStreamWrapper>();
  (*reinterpret_cast<ArrowStreamFactory*>(factory))(stream->arrow_array_stream);
  if (stream->arrow_array_stream.release == nullptr) {
    throw duckdb::InvalidInputException("The Arrow stream factory gave no stream");
  }
  return stream;
}

void read_schema(ArrowArrayStream* factory, ArrowSchema& schema) {
  duckdb::ArrowStreamParameters parameters;
  duckdb::ArrowSchemaWrapper read;
  open_stream(reinterpret_cast<std::uintptr_t>(factory), parameters)->GetSchema(read);
  schema = read.arrow_schema;
  read.arrow_schema.release = nullptr;
}

duckdb::Value pointer_value(auto* pointer) { return duckdb::Value::POINTER(reinterpret_cast<std::uintptr_t>(pointer)); }
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

void export_arrow_stream(std::shared_ptr<Result::State> result, std::size_t rows_per_batch, ArrowArrayStream& stream) {
  stream.private_data = std::make_unique<ExportedStream>(std::move(result), rows_per_batch).release();
  stream.get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
    return ExportedStream::of(self).guard(&ExportedStream::fill_schema, *out);
  };
  stream.get_next = [](ArrowArrayStream* self, ArrowArray* out) {
    return ExportedStream::of(self).guard(&ExportedStream::fill_batch, *out);
  };
  stream.get_last_error = [](ArrowArrayStream* self) { return ExportedStream::of(self).error(); };
  stream.release = [](ArrowArrayStream* self) {
    const std::unique_ptr<ExportedStream> owned(&ExportedStream::of(self));
    self->release = nullptr;
  };
}

void create_arrow_view(const std::string& name, ArrowStreamFactory factory, Session& session) {
  const auto source = std::make_shared<ArrowStreamFactory>(std::move(factory));
  session.keep(source);
  // The plain scan would leave projections and filters to the stream, which knows nothing of them.
  session.connection()
      .TableFunction("arrow_scan_dumb",
                     {pointer_value(source.get()), pointer_value(&open_stream), pointer_value(&read_schema)})
      ->CreateView(name, /*replace=*/true, /*temporary=*/true);
}

}  // namespace merganser
