// A statement's rows, read as they are produced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "merganser/value.h"

// https://arrow.apache.org/docs/format/CStreamInterface.html
struct ArrowArrayStream;

namespace merganser {

struct Column {
  std::string name;
  std::string type;  // as SQL spells it
  bool is_numeric = false;
};

// Up to 2048 rows. Views that it returns live as long as it does. For one thread at a time.
class Batch {
 public:
  struct State;
  explicit Batch(std::unique_ptr<State> state);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  ~Batch();

  [[nodiscard]] std::size_t row_count() const;
  [[nodiscard]] std::size_t column_count() const;

  // The value cast to VARCHAR, or nothing for NULL. A column is cast whole, on first use.
  [[nodiscard]] std::optional<std::string_view> text(std::size_t row, std::size_t column) const;
  [[nodiscard]] Value value(std::size_t row, std::size_t column) const;
  // The row as a JSON object on one line. Numbers and nested values keep their form; NaN and the
  // infinities, which JSON lacks, are strings. A repeated column name gets a suffix such as "_1".
  [[nodiscard]] std::string json(std::size_t row) const;

 private:
  std::unique_ptr<State> state_;
};

enum class ResultKind : std::uint8_t {
  kRows,     // a query
  kPlan,     // EXPLAIN: one column, with a line of text in each row
  kCount,    // one row, which counts the rows written or changed
  kNothing,  // SET, CREATE VIEW and the like
};

// The statement ends when its last row is read, when it fails, when this object is destroyed, or
// when its connection starts another statement; reading further then throws UsageError.
class Result {
 public:
  struct State;
  explicit Result(std::shared_ptr<State> state);
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  Result(Result&& other) noexcept;
  Result& operator=(Result&& other) noexcept;
  ~Result();

  [[nodiscard]] ResultKind kind() const;
  // Whether a shell would print it. If not, the statement has already ended.
  [[nodiscard]] bool returns_rows() const;
  [[nodiscard]] const std::vector<Column>& columns() const;

  // The next rows, never none; or nothing at the end.
  [[nodiscard]] std::optional<Batch> next();
  [[nodiscard]] std::vector<std::vector<Value>> fetch_all();
  // Hands the remaining rows to `stream`, which the caller must release.
  void export_arrow(ArrowArrayStream& stream, std::size_t rows_per_batch = 1'000'000) &&;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace merganser
