#include "duck/readers/file_extras.h"

#include "base/wire.h"

namespace merganser {
namespace {

class DeletedRowsFilter : public duckdb::DeleteFilter {
 public:
  explicit DeletedRowsFilter(const RowSet& deleted) : deleted_(deleted) {}

  duckdb::idx_t Filter(duckdb::row_t first_row, duckdb::idx_t count, duckdb::SelectionVector& kept) override {
    if (!kept.IsSet()) {
      kept.Initialize(STANDARD_VECTOR_SIZE);
    }
    duckdb::sel_t* const rows = kept.data();
    duckdb::idx_t kept_count = 0;
    for (duckdb::idx_t i = 0; i < count;) {
      const std::uint64_t row = static_cast<std::uint64_t>(first_row) + i;
      const duckdb::idx_t end = std::min(count, i + 64 - (row % 64));
      std::uint64_t bits = deleted_.word(row / 64) >> (row % 64);
      for (; i < end; ++i, bits >>= 1U) {
        rows[kept_count] = i;
        kept_count += ~bits & 1U;
      }
    }
    return kept_count;
  }

 private:
  const RowSet& deleted_;
};

}  // namespace

duckdb::Value extras_option(const std::vector<FileExtras>& files) {
  duckdb::vector<duckdb::Value> items;
  for (const FileExtras& file : files) {
    const Bytes bytes = wire::encode(file);
    items.push_back(duckdb::Value::BLOB(bytes.data(), bytes.size()));
  }
  return duckdb::Value::LIST(duckdb::LogicalType::BLOB, std::move(items));
}

FileExtras extras_from_item(const duckdb::Value& item) {
  const std::string bytes = item.IsNull() ? "" : duckdb::StringValue::Get(item);
  return wire::decode<FileExtras>({duckdb::const_data_ptr_cast(bytes.data()), bytes.size()});
}

duckdb::unique_ptr<duckdb::DeleteFilter> filter_of_deleted_rows(const FileExtras& extras) {
  return extras.deleted.words.empty() ? nullptr : duckdb::make_uniq<DeletedRowsFilter>(extras.deleted);
}

}  // namespace merganser
