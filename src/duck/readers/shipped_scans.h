// Takes the bound state of DuckDB's file readers apart on the coordinator, and puts it together again on a segment.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/wire.h"
#include "duck/plan_edits.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"

namespace duckdb {
struct ParquetOptions;
}

namespace merganser {

// Writes a Parquet scan as it was bound, less its files. DuckDB's own serialisation would bind it again, which takes
// the schema from whichever file comes first in a segment's share, and expands patterns in file names once more.
[[nodiscard]] Bytes serialize_parquet_scan(const duckdb::LogicalGet& get, const duckdb::ParquetOptions& options);

using ReaderInterfaceMaker =
    std::function<duckdb::unique_ptr<duckdb::MultiFileReaderInterface>(const duckdb::ParquetOptions& options)>;

// Makes that scan again, over `files`.
[[nodiscard]] duckdb::unique_ptr<duckdb::LogicalGet> deserialize_parquet_scan(
    duckdb::ClientContext& client, ByteSpan scan, duckdb::vector<duckdb::OpenFileInfo> files,
    const ReaderInterfaceMaker& make_interface);

// The state of a CSV or JSON scan does not serialise, so this writes only the call, which a segment binds again.
[[nodiscard]] Bytes serialize_text_scan(duckdb::LogicalGet& get);
// Makes that scan again, over some of its files.
[[nodiscard]] OperatorPtr deserialize_text_scan(duckdb::ClientContext& client, ByteSpan scan,
                                                const std::vector<std::string>& paths);

}  // namespace merganser
