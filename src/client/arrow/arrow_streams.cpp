#include "client/arrow/arrow_streams.h"

#include <algorithm>
#include <cerrno>

#include "client/arrow/arrow_batch_writer.h"
#include "client/errors.h"
#include "client/results/result_state.h"
#include "merganser/error.h"

namespace merganser {
namespace {

// Gives each class of error its own number, so that the stream's reader can tell the classes apart.
int error_number(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) {
    return EBADF;
  }
  if (dynamic_cast<const IoError*>(&error) != nullptr) {
    return EIO;
  }
  if (dynamic_cast<const MemoryError*>(&error) != nullptr) {
    return ENOMEM;
  }
  if (dynamic_cast<const InterruptedError*>(&error) != nullptr) {
    return EINTR;
  }
  if (dynamic_cast<const ClusterError*>(&error) != nullptr) {
    return ENOTCONN;
  }
  return EINVAL;
}

class ExportedStream {
 public:
  ExportedStream(std::shared_ptr<Result::State> result, std::size_t rows_per_batch)
      : result_(std::move(result)),
        rows_per_batch_(rows_per_batch),
        writer_(*result_->rows, rows_per_batch, result_->session->context()) {}

  static ExportedStream& of(ArrowArrayStream* stream) { return *static_cast<ExportedStream*>(stream->private_data); }

  // No exception may cross the C interface.
  template <typename Out>
  int guard(void (ExportedStream::*fill)(Out&), Out& out) noexcept {
    try {
      try {
        result_->session->throw_if_inherited();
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

  void fill_schema(ArrowSchema& schema) { writer_.fill_schema(schema); }

  void fill_batch(ArrowArray& array) {
    array.release = nullptr;
    if (!has_rows()) {
      return;
    }
    for (std::size_t room = rows_per_batch_; room > 0 && has_rows();) {
      const std::size_t count = std::min<std::size_t>(room, chunk_->size() - offset_);
      writer_.append(*chunk_, offset_, count);
      offset_ += count;
      room -= count;
    }
    array = writer_.finish_batch();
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
  ArrowBatchWriter writer_;
  duckdb::unique_ptr<duckdb::DataChunk> chunk_;
  std::size_t offset_ = 0;
  std::string error_;
};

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

}  // namespace merganser
