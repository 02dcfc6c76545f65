// Scans of Parquet files. They are shared by rows, read by our own decoder, and take run-time filters.
#pragma once

#include "scan/parquet/parquet_share_reader.h"
#include "scan/parquet/parquet_survey.h"
#include "scan/shares/scan_kind.h"

namespace merganser {

[[nodiscard]] ScanKind parquet_scan_kind();

// These two are for other kinds whose files are Parquet. The first fills in what the planner wants to know of a scan
// that has its shares. The second fills `share`, and makes the segment's scan of it.
void describe_shared_scan(const duckdb::LogicalGet& get, const ParquetSurvey& survey, SharedScan& shared);
[[nodiscard]] duckdb::unique_ptr<duckdb::LogicalGet> open_parquet_share(const ScanStep& step, ByteSpan scan,
                                                                        const ScanOpening& opening,
                                                                        const std::shared_ptr<ParquetShare>& share);

}  // namespace merganser
