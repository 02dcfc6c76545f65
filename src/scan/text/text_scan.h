// Ships a scan of CSV or JSON files. Those do not serialise, so a segment binds the same call again.
#pragma once

#include "duckdb/planner/operator/logical_get.hpp"
#include "stage/step.h"

namespace merganser {

[[nodiscard]] bool can_ship_text_scan(const duckdb::LogicalGet& get);
[[nodiscard]] std::vector<FileShare> stamp_text_files(duckdb::ClientContext& client, const duckdb::LogicalGet& get);
[[nodiscard]] Bytes serialize_text_scan(duckdb::LogicalGet& get);

// On a segment: the scan of its share, which is not empty.
[[nodiscard]] OperatorPtr open_text_scan(duckdb::ClientContext& client, ByteSpan scan,
                                         const std::vector<FileShare>& share);

// Once the scan's query has ended: throws unless each file is still as it was planned.
void check_text_files(duckdb::ClientContext& client, const std::vector<FileShare>& share);

}  // namespace merganser
