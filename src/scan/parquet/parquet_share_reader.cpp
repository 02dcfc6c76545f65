#include "scan/parquet/parquet_share_reader.h"

#include "duck/readers/object_store.h"
#include "duck/readers/parquet_footer.h"
#include "duck/readers/parquet_pages.h"
#include "duckdb/execution/adaptive_filter.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "duckdb/storage/statistics/numeric_stats.hpp"
#include "reader/struct_column_reader.hpp"
#include "scan/parquet/page_index.h"
#include "scan/parquet/scan_column.h"
#include "scan/shares/file_stamp.h"
#include "thrift_tools.hpp"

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

// The decoder reads this far past a page.
constexpr std::uint64_t kBytesPastChunk = 4096;
constexpr std::uint64_t kLargestFileFetchedWhole = 512 << 10;
constexpr std::uint64_t kMostBytesAhead = 256 << 20;
constexpr std::uint64_t kMemoryPartsForReadAhead = 16;
// As a multiple of the cost of testing dictionary codes.
constexpr double kCostOfTestingValues = 4;

struct ShareState : duckdb::GlobalTableFunctionState {
  std::shared_ptr<parquet::ReadAhead> read_ahead;  // for remote files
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
  std::shared_ptr<parquet::FetchedBytes> fetched;  // of a remote row group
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
      : ParquetReader(client, unbuffered(info), share->options),
        share_(std::move(share)),
        rows_(share_->rows_of(info)) {
    check_stamp(rows_, stamp_of(*this));
    vet_footer(client, *this);
  }

  bool TryInitializeScan(duckdb::ClientContext& /*client*/, duckdb::GlobalTableFunctionState& /*shared*/,
                         duckdb::LocalTableFunctionState& own) override {
    auto& state = own.Cast<ThreadState>();
    if (!next_group(state)) {
      return false;
    }
    const std::uint64_t end = share_->claims.claim(ParquetShare::place_of(file), state.group_start + state.end_row);
    state.end_row = std::max(end, state.group_start) - state.group_start;
    return state.first_row < state.end_row;
  }

  double GetProgressInFile(duckdb::ClientContext& /*client*/) override {
    const std::uint64_t begun = std::clamp(next_row_, rows_.first_row, rows_.end_row) - rows_.first_row;
    return 100.0 * static_cast<double>(begun) / static_cast<double>(rows_.end_row - rows_.first_row + 1);
  }

  void PrepareScan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& shared,
                   duckdb::LocalTableFunctionState& own) override {
    prepare_group(client, own.Cast<ThreadState>(), is_read_ahead(shared));
  }

  // DuckDB's would write to `shared` as if it were its own kind of state.
  void FinishFile(duckdb::ClientContext& /*client*/, duckdb::GlobalTableFunctionState& /*shared*/) override {}

  // For a reader that is opened only to look ahead.
  static parquet::FileToRead look_ahead(duckdb::ClientContext& client, const duckdb::shared_ptr<ShareReader>& reader) {
    const auto flags = duckdb::FileFlags::FILE_FLAGS_READ | duckdb::FileFlags::FILE_FLAGS_DIRECT_IO |
                       duckdb::FileFlags::FILE_FLAGS_PARALLEL_ACCESS;
    parquet::FileToRead file{
        .handle = std::shared_ptr<duckdb::CachingFileHandle>(
            reader->fs.OpenFile(client, reader->file, flags).release(),
            [reader](duckdb::CachingFileHandle* handle) { std::default_delete<duckdb::CachingFileHandle>()(handle); })};
    file.handle->GetFileHandle();
    for (ThreadState state; reader->next_group(state);) {
      file.groups[state.group] = reader->ranges_of(state.group);
    }
    file.needs = [&client, reader](std::size_t group) {
      ThreadState state;
      state.group = group;
      reader->prepare_group(client, state, /*reads_ahead=*/true);
      DataChunk no_columns;
      return reader->needs_group(client, state, no_columns, /*counts=*/false);
    };
    return file;
  }

  AsyncResult Scan(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& shared,
                   duckdb::LocalTableFunctionState& own, DataChunk& out) override {
    auto& state = own.Cast<ThreadState>();
    share_->cancellation->check();
    if (state.scan.current_group < 0 && !start_group(client, shared, state, out)) {
      return SourceResultType::FINISHED;
    }
    pass_skipped_pages(state);
    if (state.scan.offset_in_group >= state.end_row) {
      check_unchanged(state);
      state.fetched = nullptr;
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
  bool next_group(ThreadState& state) {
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

  ColumnReader& column_reader(ThreadState& state, idx_t column) {
    return state.scan.root_reader->Cast<duckdb::StructColumnReader>().GetChildReader(
        column_ids[duckdb::MultiFileLocalIndex(column)]);
  }

  const std::string& name_of(idx_t column) { return columns[column_ids[duckdb::MultiFileLocalIndex(column)]].name; }

  [[nodiscard]] bool is_unread(idx_t column) {
    return !share_->unread_columns.empty() && share_->unread_columns.contains(name_of(column)) &&
           !(filters && filters->filters.contains(column));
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
    // The filter that rejects most for its cost goes first.
    std::ranges::stable_sort(state.filters, std::greater(), [&](const ActiveFilter& filter) {
      const bool tests_codes =
          filter.column < state.columns.size() && state.columns[filter.column].had_small_dictionary();
      return (1 - filter.cursor->pass_rate()) / (tests_codes ? 1 : kCostOfTestingValues);
    });
  }

  [[nodiscard]] bool is_read_ahead(duckdb::GlobalTableFunctionState& shared) {
    return shared.Cast<ShareState>().read_ahead && !GetHandle().OnDiskFile();
  }

  void prepare_group(duckdb::ClientContext& client, ThreadState& state, bool reads_ahead) {
    duckdb::ParquetReaderScanState& scan = state.scan;
    InitializeScan(client, scan, {state.group});
    if (reads_ahead) {
      // DuckDB's own prefetching would ask for other ranges than those that are in the cache.
      using Transport = duckdb::ThriftFileTransport;
      scan.prefetch_mode = false;
      scan.thrift_file_proto = duckdb::make_uniq<duckdb_apache::thrift::protocol::TCompactProtocolT<Transport>>(
          std::make_shared<Transport>(*scan.file_handle, /*prefetch_mode_p=*/false));
    }
    find_filter_columns(state);
  }

  [[nodiscard]] std::vector<parquet::ByteRange> ranges_of(idx_t group) {
    std::vector<parquet::ByteRange> ranges;
    const std::uint64_t size = GetHandle().GetFileSize();
    for (idx_t column = 0; column < column_ids.size(); ++column) {
      if (is_unread(column)) {
        continue;
      }
      for_each_leaf(root_schema->children[column_ids[duckdb::MultiFileLocalIndex(column)]],
                    [&](const duckdb::ParquetColumnSchema& leaf) {
                      const duckdb_parquet::ColumnMetaData& chunk =
                          GetFileMetadata()->row_groups[group].columns[leaf.column_index].meta_data;
                      const std::uint64_t begin = std::min(first_page_of(chunk), size);
                      const std::uint64_t bytes = std::min<std::uint64_t>(chunk.total_compressed_size, size);
                      ranges.push_back({.begin = begin, .end = std::min(begin + bytes + (2 * kBytesPastChunk), size)});
                    });
    }
    return parquet::merged_ranges(std::move(ranges));
  }

  bool needs_group(duckdb::ClientContext& client, ThreadState& state, DataChunk& out, bool counts) {
    const auto& chunks = GetFileMetadata()->row_groups[state.group].columns;
    for (const ActiveFilter& active : state.filters) {
      const auto stats = column_reader(state, active.column).Stats(state.group, chunks);
      const std::optional<WordRange> keys = stats ? word_range(*stats) : std::nullopt;
      const bool may_hold_null = !stats || stats->CanHaveNull();
      KeyFilter& filter = *share_->filters[active.index].filter;
      if (counts ? filter.removes_row_group(keys, may_hold_null) : keys && filter.rejects_all(*keys, may_hold_null)) {
        return false;
      }
    }
    // DuckDB's first call reads no row. It prunes by the query's own filters.
    static_cast<void>(ParquetReader::Scan(client, state.scan, out));
    return state.scan.offset_in_group == 0;
  }

  bool start_group(duckdb::ClientContext& client, duckdb::GlobalTableFunctionState& shared, ThreadState& state,
                   DataChunk& out) {
    const bool is_remote = is_read_ahead(shared);
    state.fetched =
        is_remote ? shared.Cast<ShareState>().read_ahead->take({file_list_idx.GetIndex(), state.group}) : nullptr;
    if (!needs_group(client, state, out, /*counts=*/true)) {
      return false;
    }
    if (is_remote && !state.fetched) {
      state.fetched = std::make_shared<parquet::FetchedBytes>(ranges_of(state.group));
    }
    for (std::size_t range = 0; is_remote && range < state.fetched->range_count(); ++range) {
      state.fetched->fetch(range, *state.scan.file_handle);
      // DuckDB's column readers look in the cache only for registered ranges, and else make a request for each page.
      const auto [begin, end] = state.fetched->range(range);
      static_cast<duckdb::ThriftFileTransport&>(*state.scan.thrift_file_proto->getTransport())
          .RegisterPrefetch(begin, end - begin, /*can_merge=*/false);
    }
    state.columns.resize(column_ids.size());
    for (idx_t column = 0; column < column_ids.size(); ++column) {
      state.columns[column].start_group(column_reader(state, column), state.scan, *GetFileMetadata(), state.group,
                                        out.data[column].GetType(), keeper_for(column), state.fetched.get());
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

// Opens a scan's files ahead of its threads, just as they will. It has copies of all that it needs, as DuckDB may
// destroy a plan before the state of its scan.
class Scout {
 public:
  Scout(duckdb::ClientContext& client, const duckdb::MultiFileBindData& bound, const duckdb::MultiFileGlobalState& scan,
        std::shared_ptr<const ParquetShare> share)
      : client_(client),
        share_(std::move(share)),
        bound_(bound.Copy()),
        files_(scan.file_list.GetAllFiles()),
        state_(*bound_->Cast<duckdb::MultiFileBindData>().file_list),
        columns_(scan.column_indexes),
        filters_(scan.filters ? scan.filters->Copy() : nullptr) {}

  parquet::FileToRead open(std::size_t index) {
    share_->cancellation->check();
    const duckdb::OpenFileInfo& info = files_[index];
    if (!share_->claims.has_file(ParquetShare::place_of(info))) {
      return {};
    }
    // One request then serves for the footer and the rows.
    if (const std::uint64_t bytes = share_->rows_of(info).stamp.bytes; bytes <= kLargestFileFetchedWhole) {
      duckdb::CachingFileSystem cache = duckdb::CachingFileSystem::Get(client_);
      parquet::FetchedBytes whole(std::vector{parquet::ByteRange{.end = bytes}});
      whole.fetch(0, *cache.OpenFile(client_, unbuffered(info), duckdb::FileFlags::FILE_FLAGS_READ));
    }
    const auto reader = duckdb::make_shared_ptr<ShareReader>(client_, info, share_);
    reader->file_list_idx = index;
    duckdb::MultiFileReaderData file{duckdb::shared_ptr<duckdb::BaseFileReader>(reader)};
    const auto& bound = bound_->Cast<duckdb::MultiFileBindData>();
    const auto outcome = bound.multi_file_reader->InitializeReader(file, bound, bound.columns, columns_, filters_.get(),
                                                                   client_, state_);
    return outcome == duckdb::ReaderInitializeType::INITIALIZED ? ShareReader::look_ahead(client_, reader)
                                                                : parquet::FileToRead();
  }

 private:
  duckdb::ClientContext& client_;
  std::shared_ptr<const ParquetShare> share_;
  duckdb::unique_ptr<duckdb::FunctionData> bound_;
  duckdb::vector<duckdb::OpenFileInfo> files_;
  duckdb::MultiFileGlobalState state_;
  duckdb::vector<duckdb::ColumnIndex> columns_;
  duckdb::unique_ptr<duckdb::TableFilterSet> filters_;
};

class ShareInterface : public duckdb::ParquetMultiFileInfo {
 public:
  explicit ShareInterface(std::shared_ptr<const ParquetShare> share) : share_(std::move(share)) {}
  ShareInterface(const ShareInterface&) = delete;
  ShareInterface& operator=(const ShareInterface&) = delete;
  ShareInterface(ShareInterface&&) = delete;
  ShareInterface& operator=(ShareInterface&&) = delete;
  // The plan goes just before its query ends. The scan's state may last longer, and no request may.
  ~ShareInterface() override {
    if (read_ahead_) {
      read_ahead_->stop();
    }
  }

  using ParquetMultiFileInfo::CreateReader;
  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(duckdb::ClientContext& client,
                                                          duckdb::GlobalTableFunctionState& /*shared*/,
                                                          const duckdb::OpenFileInfo& file, idx_t index,
                                                          const duckdb::MultiFileBindData& /*bound*/) override {
    if (read_ahead_) {
      read_ahead_->await_footer(index);
    }
    return duckdb::make_shared_ptr<ShareReader>(client, file, share_);
  }
  duckdb::unique_ptr<duckdb::GlobalTableFunctionState> InitializeGlobalState(
      duckdb::ClientContext& client, duckdb::MultiFileBindData& bound, duckdb::MultiFileGlobalState& scan) override {
    auto state = duckdb::make_uniq<ShareState>();
    if (!duckdb::FileSystem::IsRemoteFile(share_->files[0].path) ||
        !duckdb::ExternalFileCache::Get(client).IsEnabled()) {
      return state;
    }
    const auto open = [scout = std::make_shared<Scout>(client, bound, scan, share_)](std::size_t index) {
      return scout->open(index);
    };
    const std::uint64_t memory = duckdb::BufferManager::GetBufferManager(client).GetMaxMemory();
    read_ahead_ = state->read_ahead = std::make_shared<parquet::ReadAhead>(
        scan.file_list.GetTotalFileCount(), std::min(kMostBytesAhead, memory / kMemoryPartsForReadAhead), open);
    return state;
  }
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> InitializeLocalState(
      duckdb::ExecutionContext& /*context*/, duckdb::GlobalTableFunctionState& /*shared*/) override {
    return duckdb::make_uniq<ThreadState>();
  }
  duckdb::optional_idx MaxThreads(const duckdb::MultiFileBindData& /*bound*/,
                                  const duckdb::MultiFileGlobalState& /*state*/,
                                  duckdb::FileExpandResult /*files*/) override {
    return share_->files.size() + (rows_to_read(share_->files) / (8 * kBatchRows));
  }
  duckdb::unique_ptr<MultiFileReaderInterface> Copy() override { return make_share_interface(share_); }

 private:
  std::shared_ptr<const ParquetShare> share_;
  std::shared_ptr<parquet::ReadAhead> read_ahead_;
};

}  // namespace

duckdb::unique_ptr<duckdb::MultiFileReaderInterface> make_share_interface(std::shared_ptr<const ParquetShare> share) {
  return duckdb::make_uniq<ShareInterface>(std::move(share));
}

FileStamp stamp_of(duckdb::ParquetReader& reader) {
  return {.bytes = reader.GetHandle().GetFileSize(),
          .modified_micros = reader.GetHandle().GetLastModifiedTime().value,
          .version = reader.GetHandle().OnDiskFile() ? "" : reader.GetHandle().GetVersionTag()};
}

}  // namespace merganser
