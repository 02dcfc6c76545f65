#include "scan/parquet/parquet_share_reader.h"

#include "duck/readers/parquet_footer.h"
#include "duckdb/execution/adaptive_filter.hpp"
#include "duckdb/storage/statistics/numeric_stats.hpp"
#include "reader/struct_column_reader.hpp"
#include "scan/parquet/page_index.h"
#include "scan/parquet/scan_column.h"
#include "scan/shares/file_stamp.h"

namespace merganser {
namespace {

using duckdb::AsyncResult;
using duckdb::ColumnReader;
using duckdb::SourceResultType;

struct ActiveFilter {
  KeyFilterCursor* cursor;
  std::size_t index;  // in the share's filters
  idx_t column;       // in this file's chunk
};

// One thread's place in one row group.
struct ThreadState : duckdb::LocalTableFunctionState {
  duckdb::ParquetReaderScanState scan;
  idx_t group = 0;
  std::uint64_t group_start = 0;  // within the file
  idx_t first_row = 0;            // within the group
  idx_t end_row = 0;
  std::vector<std::unique_ptr<KeyFilterCursor>> cursors;  // they outlive a file, to remember what they rejected
  std::vector<ActiveFilter> filters;
  std::vector<parquet::ScanColumn> columns;
  parquet::Survivors survivors;
  std::multimap<idx_t, idx_t> skipped_pages;  // from first row to end row; those of different columns may overlap
};

std::int64_t word_of(const duckdb::Value& value) {
  KeyColumn key(value.type());
  Vector column(value);
  key.read(column, nullptr, 1);
  return static_cast<std::int64_t>(key.words()[0]);
}

std::optional<WordRange> word_range(const parquet::PageBounds& page) {
  if (page.least.type() == LogicalType::BLOB) {
    return WordRange{.min = prefix_word(duckdb::StringValue::Get(page.least)),
                     .max = prefix_word(duckdb::StringValue::Get(page.greatest))};
  }
  if (!has_ordered_word(page.least.type())) {
    return std::nullopt;
  }
  return WordRange{.min = word_of(page.least), .max = word_of(page.greatest)};
}

std::optional<WordRange> word_range(const duckdb::BaseStatistics& stats) {
  if (has_ordered_prefix(stats.GetType())) {
    // DuckDB cuts both bounds off, after eight bytes or at a zero byte.
    return WordRange{.min = prefix_word(duckdb::StringStats::Min(stats)),
                     .max = prefix_word(duckdb::StringStats::Max(stats), UINT8_MAX)};
  }
  if (!has_ordered_word(stats.GetType()) || !duckdb::NumericStats::HasMinMax(stats)) {
    return std::nullopt;
  }
  return WordRange{.min = word_of(duckdb::NumericStats::Min(stats)), .max = word_of(duckdb::NumericStats::Max(stats))};
}

class ShareReader : public duckdb::ParquetReader {
 public:
  ShareReader(duckdb::ClientContext& client, const duckdb::OpenFileInfo& info,
              std::shared_ptr<const ParquetShare> share)
      : ParquetReader(client, duckdb::OpenFileInfo(info.path), share->options),
        share_(std::move(share)),
        rows_(share_->files[info.extended_info->options.at(kShareIndexOption).GetValue<std::uint64_t>()]) {
    check_stamp(rows_, stamp_of(*this));
    vet_footer(client, *this);
  }

  bool TryInitializeScan(duckdb::ClientContext& /*client*/, duckdb::GlobalTableFunctionState& /*shared*/,
                         duckdb::LocalTableFunctionState& own) override {
    auto& state = own.Cast<ThreadState>();
    const auto& groups = GetFileMetadata()->row_groups;
    while (next_group_ < groups.size()) {
      state.group = next_group_++;
      const std::uint64_t start = std::exchange(next_row_, next_row_ + groups[state.group].num_rows);
      state.group_start = start;
      state.first_row = std::clamp(rows_.first_row, start, next_row_) - start;
      state.end_row = std::clamp(rows_.end_row, start, next_row_) - start;
      if (state.first_row < state.end_row) {
        return true;
      }
    }
    return false;
  }

  double GetProgressInFile(duckdb::ClientContext& /*client*/) override {
    const std::uint64_t begun = std::clamp(next_row_, rows_.first_row, rows_.end_row) - rows_.first_row;
    return 100.0 * static_cast<double>(begun) / static_cast<double>(rows_.end_row - rows_.first_row + 1);
  }

  void PrepareScan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& /*shared*/,
                   duckdb::LocalTableFunctionState& own) override {
    auto& state = own.Cast<ThreadState>();
    InitializeScan(client, state.scan, {state.group});
    find_filter_columns(state);
  }

  AsyncResult Scan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& /*shared*/,
                   duckdb::LocalTableFunctionState& own, DataChunk& out) override {
    auto& state = own.Cast<ThreadState>();
    share_->cancellation->check();
    if (state.scan.current_group < 0 && !start_group(client, state, out)) {
      return SourceResultType::FINISHED;
    }
    pass_skipped_pages(state);
    if (state.scan.offset_in_group >= state.end_row) {
      check_unchanged(state);
      return SourceResultType::FINISHED;
    }
    try {
      read_batch(state, out);
    } catch (const std::exception&) {
      check_unchanged(state);  // the likelier cause of bytes that make no sense
      throw;
    }
    return SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  ColumnReader& column_reader(ThreadState& state, idx_t column) {
    return state.scan.root_reader->Cast<duckdb::StructColumnReader>().GetChildReader(
        column_ids[duckdb::MultiFileLocalIndex(column)]);
  }

  const std::string& name_of(idx_t column) { return columns[column_ids[duckdb::MultiFileLocalIndex(column)]].name; }

  [[nodiscard]] bool is_unread(idx_t column) {
    return !share_->unread_columns.empty() && share_->unread_columns.contains(name_of(column));
  }

  [[nodiscard]] parquet::PageKeeper keeper_for(idx_t column) {
    if (!share_->shared_columns.contains(name_of(column))) {
      return {};
    }
    return [&kept = *share_->kept_pages, &file = rows_](std::uint64_t offset, std::span<std::uint8_t> out,
                                                        const auto& unpack) {
      KeptPages::Key key(offset, file.path, file.stamp.modified_micros);
      if (!kept.copy_to(key, out)) {
        unpack();
        kept.keep(std::move(key), out);
      }
    };
  }

  void check_unchanged(ThreadState& state) const {
    if (state.scan.file_handle->OnDiskFile()) {
      check_stamp(rows_, stamp_of(state.scan.file_handle->GetFileHandle()));
    }
  }

  // A file may lack the column or store another type. Integers of any width have the same words.
  void find_filter_columns(ThreadState& state) {
    state.filters.clear();
    state.cursors.resize(share_->filters.size());
    for (std::size_t f = 0; f < share_->filters.size(); ++f) {
      const ParquetShare::Filter& wanted = share_->filters[f];
      for (idx_t column = 0; column < column_ids.size(); ++column) {
        const idx_t id = column_ids[duckdb::MultiFileLocalIndex(column)];
        if (!duckdb::StringUtil::CIEquals(columns[id].name, wanted.column) || expression_map.contains(id)) {
          continue;
        }
        const LogicalType& type = column_reader(state, column).Type();
        const auto is_small_integer = [](const LogicalType& t) { return t.IsIntegral() && has_ordered_word(t); };
        if (type != wanted.type && !(is_small_integer(type) && is_small_integer(wanted.type))) {
          continue;
        }
        if (!state.cursors[f]) {
          state.cursors[f] = std::make_unique<KeyFilterCursor>(*wanted.filter, wanted.type);
        }
        state.filters.push_back({.cursor = state.cursors[f].get(), .index = f, .column = column});
      }
    }
    // The filter that rejects most goes first.
    std::ranges::stable_sort(state.filters, {}, [](const ActiveFilter& filter) { return filter.cursor->pass_rate(); });
  }

  bool start_group(duckdb::ClientContext& client, ThreadState& state, DataChunk& out) {
    const auto& chunks = GetFileMetadata()->row_groups[state.group].columns;
    for (const ActiveFilter& active : state.filters) {
      const auto stats = column_reader(state, active.column).Stats(state.group, chunks);
      KeyFilter& filter = *share_->filters[active.index].filter;
      if (filter.removes_row_group(stats ? word_range(*stats) : std::nullopt, !stats || stats->CanHaveNull())) {
        return false;
      }
    }
    // DuckDB's first call reads no row. It prunes by the query's own filters, and prefetches.
    static_cast<void>(ParquetReader::Scan(client, state.scan, out));
    if (state.scan.offset_in_group != 0) {
      return false;
    }
    state.columns.resize(column_ids.size());
    for (idx_t column = 0; column < column_ids.size(); ++column) {
      state.columns[column].start_group(column_reader(state, column), state.scan, *GetFileMetadata(), state.group,
                                        out.data[column].GetType(), keeper_for(column));
    }
    state.scan.offset_in_group = state.first_row;
    find_skipped_pages(state);
    return true;
  }

  void find_skipped_pages(ThreadState& state) {
    state.skipped_pages.clear();
    if (!state.scan.file_handle->OnDiskFile() || GetFileMetadata()->__isset.encryption_algorithm) {
      return;
    }
    const auto skip_where = [&](idx_t column, auto&& rejects) {
      const ColumnReader& reader = column_reader(state, column);
      if (expression_map.contains(column_ids[duckdb::MultiFileLocalIndex(column)])) {
        return;
      }
      for (const parquet::PageBounds& page : parquet::read_page_bounds(
               reader.Schema(), GetFileMetadata()->row_groups[state.group], state.scan.file_handle->GetFileHandle())) {
        if (rejects(page)) {
          state.skipped_pages.emplace(page.first_row, page.end_row);
        }
      }
    };
    for (const duckdb::ParquetScanFilter& filter : state.scan.scan_filters) {
      skip_where(filter.filter_idx,
                 [&](const parquet::PageBounds& page) { return parquet::rejects_page(filter.filter, page); });
    }
    for (const ActiveFilter& active : state.filters) {
      skip_where(active.column, [&](const parquet::PageBounds& page) {
        const std::optional<WordRange> keys = word_range(page);
        return keys && share_->filters[active.index].filter->rejects_all(*keys, /*may_hold_null=*/true);
      });
    }
  }

  static void pass_skipped_pages(ThreadState& state) {
    idx_t& row = state.scan.offset_in_group;
    for (auto& pages = state.skipped_pages; !pages.empty() && pages.begin()->first <= row; pages.erase(pages.begin())) {
      row = std::max(row, pages.begin()->second);
    }
  }

  void read_batch(ThreadState& state, DataChunk& out) {
    parquet::Survivors& survivors = state.survivors;
    survivors.first_row = state.scan.offset_in_group;
    const idx_t end_row =
        state.skipped_pages.empty() ? state.end_row : std::min(state.end_row, state.skipped_pages.begin()->first);
    survivors.count = survivors.batch_rows = std::min<idx_t>(kBatchRows, end_row - survivors.first_row);
    state.scan.offset_in_group += survivors.batch_rows;
    if (deletion_filter) {
      const auto first_row = static_cast<duckdb::row_t>(state.group_start + survivors.first_row);
      survivors.count = deletion_filter->Filter(first_row, survivors.batch_rows, survivors.list);
    }
    apply_query_filters(state, out);
    for (const ActiveFilter& filter : state.filters) {
      if (survivors.count == 0 || !filter.cursor->wants(survivors.count)) {
        continue;
      }
      state.columns[filter.column].filter(*filter.cursor, survivors, out.data[filter.column]);
    }
    for (idx_t column = 0; survivors.count > 0 && column < state.columns.size(); ++column) {
      if (is_unread(column)) {
        set_all_null(out.data[column]);
      } else {
        state.columns[column].emit(survivors, out.data[column]);
      }
    }
    out.SetCardinality(survivors.count);
  }

  static void apply_query_filters(ThreadState& state, DataChunk& out) {
    duckdb::ParquetReaderScanState& scan = state.scan;
    if (scan.scan_filters.empty()) {
      return;
    }
    const auto timing = scan.adaptive_filter->BeginFilter();
    for (idx_t i = 0; i < scan.scan_filters.size() && state.survivors.count > 0; ++i) {
      const duckdb::ParquetScanFilter& filter = scan.scan_filters[scan.adaptive_filter->permutation[i]];
      state.columns[filter.filter_idx].filter(filter, state.survivors, out.data[filter.filter_idx]);
    }
    scan.adaptive_filter->EndFilter(timing);
  }

  std::shared_ptr<const ParquetShare> share_;
  const FileShare& rows_;
  // DuckDB calls TryInitializeScan and GetProgressInFile under its own lock.
  idx_t next_group_ = 0;
  std::uint64_t next_row_ = 0;
};

class ShareInterface : public duckdb::ParquetMultiFileInfo {
 public:
  explicit ShareInterface(std::shared_ptr<const ParquetShare> share) : share_(std::move(share)) {}

  using ParquetMultiFileInfo::CreateReader;
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(duckdb::ClientContext& client,
                                                          duckdb::GlobalTableFunctionState& /*shared*/,
                                                          const duckdb::OpenFileInfo& file, idx_t /*index*/,
                                                          const duckdb::MultiFileBindData& /*bound*/) override {
    return duckdb::make_shared_ptr<ShareReader>(client, file, share_);
  }
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> InitializeLocalState(
      duckdb::ExecutionContext& /*context*/, duckdb::GlobalTableFunctionState& /*shared*/) override {
    return duckdb::make_uniq<ThreadState>();
  }
  duckdb::optional_idx MaxThreads(const duckdb::MultiFileBindData& /*bound*/,
                                  const duckdb::MultiFileGlobalState& /*state*/,
                                  duckdb::FileExpandResult /*files*/) override {
    std::uint64_t rows = 0;
    for (const FileShare& file : share_->files) {
      rows += file.end_row - file.first_row;
    }
    return share_->files.size() + (rows / (8 * kBatchRows));
  }
  duckdb::unique_ptr<MultiFileReaderInterface> Copy() override { return make_share_interface(share_); }

 private:
  std::shared_ptr<const ParquetShare> share_;
};

}  // namespace

duckdb::unique_ptr<duckdb::MultiFileReaderInterface> make_share_interface(std::shared_ptr<const ParquetShare> share) {
  return duckdb::make_uniq<ShareInterface>(std::move(share));
}

FileStamp stamp_of(duckdb::ParquetReader& reader) {
  return {.bytes = reader.GetHandle().GetFileSize(), .modified_micros = reader.GetHandle().GetLastModifiedTime().value};
}

}  // namespace merganser
