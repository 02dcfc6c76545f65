// Reads one column of Arrow batches into DuckDB's vectors.
//
// DuckDB converts the plain values, and ArrowColumn handles whatever nests or encodes them. That is because DuckDB
// 1.5.1 loses its place in unions, in runs with 64-bit ends and in dictionaries inside lists, and drops the order of
// categories.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "duckdb/function/table/arrow.hpp"

namespace merganser {

// One batch, as one thread reads it.
struct ArrowBatch {
  ArrowBatch(duckdb::shared_ptr<duckdb::ArrowArrayWrapper> rows, duckdb::ClientContext& context) : scan(context) {
    scan.owned_data = std::move(rows);
  }
  [[nodiscard]] ArrowArray& rows() const { return scan.owned_data->arrow_array; }

  duckdb::ArrowArrayScanState scan;
  std::map<const ArrowArray*, duckdb::Vector> dictionaries;  // the dictionaries converted so far
};

class ArrowColumn {
 public:
  ArrowColumn(ArrowSchema& schema, duckdb::ClientContext& context);

  // An ordered dictionary of strings becomes an ENUM. The ENUM's values are found only in the batches, so pass every
  // batch to note_categories() before calling type().
  [[nodiscard]] bool has_categories() const;
  void note_categories(ArrowArray& array, ArrowBatch& batch);
  [[nodiscard]] duckdb::LogicalType type() const;

  // `out` must be a new flat vector of type(), with room for `count` rows. Afterwards `out` may point into the batch,
  // and keeps the batch alive.
  void read(ArrowArray& array, duckdb::idx_t start, duckdb::idx_t count, ArrowBatch& batch, duckdb::Vector& out) const;

 private:
  enum class Layout : std::uint8_t {
    kPlain,
    kWideUnsigned,
    kDictionary,
    kRuns,
    kStruct,
    kArray,
    kList,
    kListView,
    kMap,
    kSparseUnion,
    kDenseUnion,
  };
  // Some rows of an array. `first` counts from the start of the array's buffers, so it includes the array's offset.
  struct Rows {
    ArrowArray* array;
    duckdb::idx_t first;
    duckdb::idx_t count;
    ArrowBatch* batch;
  };

  static Layout layout_of(const ArrowSchema& schema);
  [[nodiscard]] duckdb::child_list_t<duckdb::LogicalType> members() const;
  void read_plain(const Rows& rows, duckdb::Vector& out) const;
  void read_dictionary(const Rows& rows, duckdb::Vector& out) const;
  void read_runs(const Rows& rows, duckdb::Vector& out) const;
  void read_lists(const Rows& rows, duckdb::Vector& out) const;
  void read_union(const Rows& rows, duckdb::Vector& out) const;
  // Reads the array's values at `positions`. A negative position gives NULL.
  void gather(ArrowArray& array, std::vector<std::int64_t> positions, ArrowBatch& batch, duckdb::Vector& out) const;

  std::string name_;
  std::string format_;
  Layout layout_;
  std::vector<ArrowColumn> children_;  // a dictionary's only child is its values
  std::shared_ptr<const duckdb::ArrowType> plain_;
  std::vector<int> numbers_;  // the size of an array, or the ids of a union's members
  bool is_ordered_ = false;
  std::vector<std::string> categories_;
};

}  // namespace merganser
