#include "scan/parquet/scan_column.h"

#include "duck/readers/parquet_pages.h"
#include "exec/keys/bit_bytes.h"
#include "scan/parquet/codes.h"

namespace merganser::parquet {
namespace {

using duckdb::LogicalTypeId;
using duckdb::ParquetExtraTypeInfo;
using Stored = duckdb_parquet::Type;

// Testing a dictionary's entries instead of the rows pays if there are at least this many rows for each entry.
constexpr std::uint64_t kRowsPerEntry = 4;

// Whether the file stores a value in the same bytes as DuckDB does, or a boolean as a bit.
bool is_stored_as_is(const duckdb::ParquetColumnSchema& column) {
  const PhysicalType physical = column.type.InternalType();
  const bool is_integer = duckdb::TypeIsInteger(physical) &&
                          ((column.parquet_type == Stored::INT32 && duckdb::GetTypeIdSize(physical) == 4) ||
                           (column.parquet_type == Stored::INT64 && duckdb::GetTypeIdSize(physical) == 8));
  switch (column.type.id()) {
    case LogicalTypeId::INTEGER:
    case LogicalTypeId::UINTEGER:
    case LogicalTypeId::BIGINT:
    case LogicalTypeId::UBIGINT:
    case LogicalTypeId::DECIMAL:
    case LogicalTypeId::DATE:
      return is_integer;
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return is_integer && column.type_info == ParquetExtraTypeInfo::UNIT_MICROS;
    case LogicalTypeId::BOOLEAN:
      return column.parquet_type == Stored::BOOLEAN;
    case LogicalTypeId::FLOAT:
      return column.parquet_type == Stored::FLOAT;
    case LogicalTypeId::DOUBLE:
      return column.parquet_type == Stored::DOUBLE;
    case LogicalTypeId::VARCHAR:
    case LogicalTypeId::BLOB:
      return column.parquet_type == Stored::BYTE_ARRAY && !column.type.HasAlias();
    default:
      return false;
  }
}

// It is 0 for any column but a decimal or UUID that is stored so.
std::size_t big_endian_width(const duckdb::ParquetColumnSchema& column) {
  const bool is_uuid = column.type.id() == LogicalTypeId::UUID && column.type_length == sizeof(Bits128);
  const bool fits = (is_uuid || column.type.id() == LogicalTypeId::DECIMAL) &&
                    column.parquet_type == Stored::FIXED_LEN_BYTE_ARRAY &&
                    column.type_length <= duckdb::GetTypeIdSize(column.type.InternalType());
  return fits ? column.type_length : 0;
}

bool is_flat(const duckdb::ParquetColumnSchema& column) {
  return column.schema_type == duckdb::ParquetColumnSchemaType::COLUMN && column.children.empty() &&
         column.max_repeat == 0 && column.max_define <= 1 && (is_stored_as_is(column) || big_endian_width(column) != 0);
}

ChunkSource source_of(const duckdb_parquet::ColumnMetaData& chunk, duckdb::CachingFileHandle& file, PageKeeper keeper,
                      const FetchedBytes* fetched) {
  return {.read =
              [&file, fetched](std::uint64_t offset, std::size_t size, std::uint8_t* out) {
                if (fetched == nullptr || !fetched->copy(offset, size, out)) {
                  file.GetFileHandle().Read(out, size, offset);
                }
              },
          .begin = first_page_of(chunk),
          .end = file.GetFileSize(),
          .codec = chunk.codec,
          .keeper = std::move(keeper)};
}

// `kept` holds positions in the survivors' list. They may be out of order, because an OR yields the positions of each
// branch in turn.
void narrow(std::uint32_t* kept, idx_t count, Survivors& survivors) {
  if (count == survivors.count) {
    return;
  }
  if (count > 0 && !std::is_sorted(kept, kept + count)) {
    std::sort(kept, kept + count);
  }
  const std::uint32_t* rows = survivors.rows();
  std::uint32_t* list = survivors.list.data();
  for (idx_t i = 0; i < count; ++i) {
    list[i] = rows != nullptr ? rows[kept[i]] : kept[i];
  }
  survivors.count = count;
}

void narrow_by_codes(const std::uint32_t* codes, const std::uint8_t* passes, Survivors& survivors) {
  std::uint32_t* list = survivors.list.data();
  const idx_t count = survivors.count;
  idx_t kept = 0;
  const auto test = [&](std::uint32_t row) {
    list[kept] = row;
    kept += passes[codes[row]];
  };
  if (survivors.rows() == nullptr) {
#pragma GCC unroll 4
    for (std::uint32_t row = 0; row < count; ++row) {
      test(row);
    }
  } else {
    for (idx_t i = 0; i < count; ++i) {
      test(list[i]);
    }
  }
  survivors.count = kept;
}

}  // namespace

void ScanColumn::start_group(duckdb::ColumnReader& reader, duckdb::ParquetReaderScanState& scan,
                             const duckdb_parquet::FileMetaData& file, idx_t group, const LogicalType& wanted,
                             PageKeeper keeper, const FetchedBytes* fetched) {
  reader_ = &reader;
  scan_ = &scan;
  group_ = group;
  group_rows_ = file.row_groups[group].num_rows;
  next_row_ = 0;
  verdicts_.clear();
  is_flat_ = is_flat(reader.Schema()) && reader.Type() == wanted && !scan.prefetch_mode &&
             (fetched != nullptr || scan.file_handle->OnDiskFile()) && !file.__isset.encryption_algorithm;
  if (!is_flat_) {
    return;
  }
  if (!flat_ || flat_->type() != wanted) {
    flat_ = std::make_unique<FlatColumn>(wanted, reader.Reader().allocator);
    scratch_ = nullptr;
  }
  const duckdb_parquet::ColumnMetaData& chunk = file.row_groups[group].columns[reader.ColumnIndex()].meta_data;
  flat_->start(source_of(chunk, *scan.file_handle, std::move(keeper), fetched), reader.MaxDefine() == 1,
               big_endian_width(reader.Schema()));
}

bool ScanColumn::load_flat(const Survivors& survivors) {
  if (!is_flat_ || next_row_ > survivors.first_row) {
    return is_flat_;
  }
  try {
    flat_->load(survivors.first_row, survivors.batch_rows);
    next_row_ = survivors.first_row + survivors.batch_rows;
  } catch (const Unsupported&) {
    is_flat_ = false;
    next_row_ = 0;
  } catch (const Damaged&) {
    throw_damaged_page(*reader_);
  }
  return is_flat_;
}

bool ScanColumn::approach(const Survivors& survivors) {
  if (next_row_ > survivors.first_row) {
    return false;
  }
  if (next_row_ == 0) {
    check_pages(*reader_, *scan_, group_);
  }
  // Rows are skipped a batch at a time, because DuckDB's list readers skip through a buffer that holds one batch.
  for (; next_row_ < survivors.first_row; next_row_ += kBatchRows) {
    reader_->Skip(std::min<idx_t>(kBatchRows, survivors.first_row - next_row_));
  }
  next_row_ = survivors.first_row + survivors.batch_rows;
  scan_->define_buf.zero();
  scan_->repeat_buf.zero();
  return true;
}

void ScanColumn::read_by_duckdb(const Survivors& survivors, Vector& out) {
  if (!approach(survivors)) {
    return;
  }
  const idx_t count = survivors.batch_rows;
  if (survivors.count < count) {
    reader_->Select(count, scan_->define_buf.ptr, scan_->repeat_buf.ptr, out, survivors.list, survivors.count);
  } else if (reader_->Read(count, scan_->define_buf.ptr, scan_->repeat_buf.ptr, out) != count) {
    throw duckdb::InvalidInputException("The Parquet file \"%s\" has a column with too few rows",
                                        reader_->Reader().GetFileName());
  }
}

Vector& ScanColumn::values_of(const Survivors& survivors) {
  if (!scratch_) {
    scratch_ = std::make_unique<DataChunk>();
    scratch_->Initialize(duckdb::Allocator::DefaultAllocator(), {flat_->type()});
  }
  scratch_->Reset();
  flat_->emit(survivors.rows(), survivors.count, scratch_->data[0]);
  return scratch_->data[0];
}

bool ScanColumn::filter_by_codes(const void* filter, Survivors& survivors,
                                 const std::function<void(idx_t entries, std::uint8_t* passes)>& judge) {
  const idx_t size = flat_->dictionary_size();
  had_small_dictionary_ = flat_->codes() != nullptr && size * kRowsPerEntry <= group_rows_;
  if (!had_small_dictionary_) {
    return false;
  }
  const idx_t words = (size + 31) / 32;
  Verdicts& verdicts = verdicts_[filter];
  if (verdicts.passes.empty()) {
    // Other filters may leave this filter too few rows to repay testing every entry.
    verdicts.rows_tested += survivors.count;
    if (verdicts.rows_tested * kRowsPerEntry < size) {
      return false;
    }
    verdicts.passes.resize(words * 32);
    judge(reader_->MaxDefine() == 1 ? size : size - 1, verdicts.passes.data());
    verdicts.bits.resize(words + kSlackBytes);
    for (idx_t entry = 0; entry < size; entry += 8) {
      verdicts.bits[entry / 32] |= std::uint32_t{bytes_to_bits(load<std::uint64_t>(&verdicts.passes[entry]))}
                                   << (entry % 32);
    }
  }
  const std::optional<std::size_t> kept =
      survivors.rows() == nullptr
          ? select_codes(flat_->codes(), survivors.count, {verdicts.bits.data(), words}, survivors.list.data())
          : std::nullopt;
  if (kept) {
    survivors.count = *kept;
  } else {
    narrow_by_codes(flat_->codes(), verdicts.passes.data(), survivors);
  }
  return true;
}

void ScanColumn::filter(const duckdb::ParquetScanFilter& filter, Survivors& survivors, Vector& out) {
  // An optional filter serves only to skip row groups.
  if (filter.filter.filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) {
    return;
  }
  SelectionVector kept;
  idx_t count = survivors.count;
  if (!load_flat(survivors)) {
    approach(survivors);
    const bool is_first = survivors.rows() == nullptr;
    if (!is_first) {
      kept.Initialize(survivors.list);
    }
    reader_->Filter(survivors.batch_rows, scan_->define_buf.ptr, scan_->repeat_buf.ptr, out, filter.filter,
                    *filter.filter_state, kept, count, is_first);
    if (count == survivors.count) {
      return;
    }
    survivors.count = survivors.batch_rows;  // `kept` holds positions in the whole batch
  } else {
    const auto judge = [&](idx_t entries, std::uint8_t* passes) {
      idx_t passed = entries;
      duckdb::ColumnReader::ApplyFilter(flat_->dictionary(), filter.filter, *filter.filter_state, entries, kept,
                                        passed);
      for (idx_t i = 0; i < passed; ++i) {
        passes[kept.get_index(i)] = 1;
      }
    };
    if (filter_by_codes(&filter, survivors, std::cref(judge))) {
      return;
    }
    duckdb::ColumnReader::ApplyFilter(values_of(survivors), filter.filter, *filter.filter_state, count, kept, count);
  }
  narrow(kept.data(), count, survivors);
}

void ScanColumn::filter(KeyFilterCursor& filter, Survivors& survivors, Vector& out) {
  if (!load_flat(survivors)) {
    read_by_duckdb(survivors, out);
    survivors.count = filter.select(out, survivors.rows(), survivors.count, survivors.list.data());
  } else if (const idx_t tested = survivors.count;
             filter_by_codes(&filter, survivors, [&](idx_t entries, std::uint8_t* passes) {
               filter.judge(flat_->dictionary(), entries, passes);
             })) {
    filter.record(tested, survivors.count);
  } else if (survivors.rows() == nullptr) {
    survivors.count = filter.select(values_of(survivors), nullptr, survivors.count, survivors.list.data());
  } else {
    Batch<std::uint32_t> kept;
    narrow(kept.data(), filter.select(values_of(survivors), nullptr, survivors.count, kept.data()), survivors);
  }
}

void ScanColumn::emit(const Survivors& survivors, Vector& out) {
  if (load_flat(survivors)) {
    return flat_->emit(survivors.rows(), survivors.count, out);
  }
  read_by_duckdb(survivors, out);
  if (survivors.rows() != nullptr) {
    out.Slice(survivors.list, survivors.count);
  }
}

}  // namespace merganser::parquet
