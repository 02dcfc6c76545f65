// One column of a Parquet scan, for one thread. The column is decoded by FlatColumn where possible, and otherwise by
// DuckDB's reader, which may also take over in the middle of a row group.
#pragma once

#include <map>

#include "exec/keys/key_filter.h"
#include "parquet_reader.hpp"
#include "scan/parquet/flat_column.h"
#include "scan/parquet/read_ahead.h"

namespace merganser::parquet {

// The rows of a batch that the filters have left so far.
struct Survivors {
  std::uint64_t first_row = 0;  // where the batch starts in its row group
  idx_t batch_rows = 0;
  idx_t count = 0;
  SelectionVector list{kBatchRows};  // the rows left, ascending; only valid once some rows are gone

  // Returns the rows that are left, or null while all rows are left.
  [[nodiscard]] const std::uint32_t* rows() const { return count < batch_rows ? list.data() : nullptr; }
};

class ScanColumn {
 public:
  // `fetched` has the bytes of a remote row group, or is null.
  void start_group(duckdb::ColumnReader& reader, duckdb::ParquetReaderScanState& scan,
                   const duckdb_parquet::FileMetaData& file, idx_t group, const LogicalType& wanted, PageKeeper keeper,
                   const FetchedBytes* fetched);

  // For each batch, call filter() any number of times, and then emit() unless no row is left. Pass the same `out` to
  // all of these calls.
  void filter(const duckdb::ParquetScanFilter& filter, Survivors& survivors, Vector& out);
  void filter(KeyFilterCursor& filter, Survivors& survivors, Vector& out);
  void emit(const Survivors& survivors, Vector& out);

  // Whether the latest filter found a dictionary so small that its entries could be tested instead of the rows.
  [[nodiscard]] bool had_small_dictionary() const { return had_small_dictionary_; }

 private:
  struct Verdicts {
    std::uint64_t rows_tested = 0;
    std::vector<std::uint8_t> passes;  // for each entry of the dictionary
    std::vector<std::uint32_t> bits;   // the same, with slack
  };

  // Loads the batch into `flat_` if necessary. Returns false if DuckDB's reader has to read the batch instead.
  bool load_flat(const Survivors& survivors);
  // Moves DuckDB's reader to the batch. Returns false if that reader has already read the batch.
  bool approach(const Survivors& survivors);
  void read_by_duckdb(const Survivors& survivors, Vector& out);
  // Returns the survivors' values, with no gaps between them.
  Vector& values_of(const Survivors& survivors);
  // Narrows the survivors by their dictionary codes if that pays, and returns whether it did so. `judge` marks the
  // dictionary entries that pass.
  bool filter_by_codes(const void* filter, Survivors& survivors,
                       const std::function<void(idx_t entries, std::uint8_t* passes)>& judge);

  duckdb::ColumnReader* reader_ = nullptr;
  duckdb::ParquetReaderScanState* scan_ = nullptr;
  idx_t group_ = 0;
  std::uint64_t group_rows_ = 0;
  std::uint64_t next_row_ = 0;  // the next row of whichever reader is in use
  bool is_flat_ = false;
  bool had_small_dictionary_ = false;
  std::unique_ptr<FlatColumn> flat_;
  std::unique_ptr<DataChunk> scratch_;
  std::map<const void*, Verdicts> verdicts_;  // by filter
};

}  // namespace merganser::parquet
