#include "duck/readers/parquet_pages.h"

#include <libdeflate.h>

#include "thrift_tools.hpp"

namespace merganser {
namespace {

using duckdb_parquet::PageHeader;

// Thrift reads a header a few bytes at a time, so this many bytes are fetched in one read first.
constexpr std::uint64_t kUsualHeaderBytes = 256;

PageHeader read_header(duckdb::ThriftFileTransport& file, duckdb::ParquetReaderScanState& scan) {
  const bool fetches = !file.HasPrefetch();
  if (fetches) {
    file.Prefetch(file.GetLocation(), std::min(kUsualHeaderBytes, file.GetSize() - file.GetLocation()));
  }
  PageHeader header;
  header.read(scan.thrift_file_proto.get());
  if (fetches) {
    file.ClearPrefetch();
  }
  return header;
}

bool pages_are_sound(const duckdb_parquet::ColumnMetaData& chunk, duckdb::ParquetReaderScanState& scan) {
  auto& file = static_cast<duckdb::ThriftFileTransport&>(*scan.thrift_file_proto->getTransport());
  std::vector<std::uint8_t> stored;
  file.SetLocation(first_page_of(chunk));
  for (std::int64_t values = 0; values < chunk.num_values;) {
    if (file.GetLocation() >= file.GetSize()) {
      return false;
    }
    const PageHeader header = read_header(file, scan);
    const auto size = static_cast<std::uint32_t>(header.compressed_page_size);
    if (!has_sound_lengths(header) || size > file.GetSize() - file.GetLocation()) {
      return false;
    }
    values += header.data_page_header.num_values + header.data_page_header_v2.num_values;
    if (!header.__isset.crc) {
      file.Skip(size);
      continue;
    }
    stored.resize(size);
    file.read(stored.data(), size);
    if (!checksum_matches(header, stored)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool has_sound_lengths(const PageHeader& header) {
  const auto& second = header.data_page_header_v2;
  if (std::min({header.compressed_page_size, header.uncompressed_page_size, header.data_page_header.num_values,
                second.num_values, second.repetition_levels_byte_length, second.definition_levels_byte_length}) < 0) {
    return false;
  }
  const std::int64_t levels = std::int64_t{second.repetition_levels_byte_length} + second.definition_levels_byte_length;
  const bool lacks_values = header.compressed_page_size == levels && header.uncompressed_page_size > levels;
  return levels <= std::min(header.compressed_page_size, header.uncompressed_page_size) && !lacks_values;
}

bool checksum_matches(const PageHeader& header, std::span<const std::uint8_t> stored) {
  return !header.__isset.crc ||
         libdeflate_crc32(0, stored.data(), stored.size()) == static_cast<std::uint32_t>(header.crc);
}

std::uint64_t first_page_of(const duckdb_parquet::ColumnMetaData& chunk) {
  // Some writers give a dictionary's offset as 0 if the chunk has no dictionary.
  const bool has_dictionary = chunk.__isset.dictionary_page_offset && chunk.dictionary_page_offset >= 4;
  return has_dictionary ? chunk.dictionary_page_offset : chunk.data_page_offset;
}

void for_each_leaf(const duckdb::ParquetColumnSchema& column,
                   const std::function<void(const duckdb::ParquetColumnSchema&)>& visit) {
  if (column.children.empty() && column.schema_type == duckdb::ParquetColumnSchemaType::COLUMN) {
    visit(column);
  }
  for (const duckdb::ParquetColumnSchema& child : column.children) {
    for_each_leaf(child, visit);
  }
}

void throw_damaged_page(duckdb::ColumnReader& column) {
  throw duckdb::IOException("The Parquet file \"%s\" has a damaged page in column \"%s\"",
                            column.Reader().GetFileName(), column.Schema().name);
}

void check_pages(duckdb::ColumnReader& column, duckdb::ParquetReaderScanState& scan, duckdb::idx_t group) {
  const duckdb_parquet::FileMetaData& file = *column.Reader().GetFileMetadata();
  // An encrypted file needs no check here, because decryption checks each page.
  if (column.Reader().parquet_options.encryption_config) {
    return;
  }
  for_each_leaf(column.Schema(), [&](const duckdb::ParquetColumnSchema& leaf) {
    try {
      if (pages_are_sound(file.row_groups[group].columns[leaf.column_index].meta_data, scan)) {
        return;
      }
    } catch (const duckdb_apache::thrift::TException&) {  // A header that does not parse is damaged too.
    }
    throw_damaged_page(column);
  });
}

}  // namespace merganser
