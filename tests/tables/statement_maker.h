// Makes random statements on a few small tables. Each has one right outcome, whatever order its rows come in.
#pragma once

#include <string>
#include <vector>

#include "fuzz/dice.h"
#include "support/reference.h"

namespace merganser::testing {

struct ModelStatement {
  std::string sql;
  std::string distribution{};  // a clause that only Merganser is given
  std::string table{};         // the one to compare afterwards
};

inline const std::vector<std::string> kModelTables{"a", "b", "c", "s.d"};

class StatementMaker {
 public:
  // The reference says which columns the tables have.
  StatementMaker(std::uint64_t seed, Reference& reference) : dice_(seed, 0), reference_(reference) {}

  [[nodiscard]] ModelStatement next();
  [[nodiscard]] bool is_in_transaction() const { return in_transaction_; }

 private:
  struct Column {
    std::string name;
    std::string type;
  };

  [[nodiscard]] ModelStatement create(const std::string& table);
  [[nodiscard]] std::string alter(const std::string& table);
  [[nodiscard]] std::string insert(const std::string& table);
  [[nodiscard]] std::string update(const std::string& table);
  [[nodiscard]] std::string remove(const std::string& table);
  [[nodiscard]] std::string merge(const std::string& table);
  [[nodiscard]] std::string change_rows(const std::string& table);

  // A value of the type, computed from an integer expression.
  [[nodiscard]] std::string value(const std::string& type, const std::string& from);
  // Rows with the table's columns, and distinct ids.
  [[nodiscard]] std::string rows();
  [[nodiscard]] std::string condition(const std::string& id);
  [[nodiscard]] std::string assignment(const std::string& from);
  [[nodiscard]] std::string returning();

  fuzz::Dice dice_;
  Reference& reference_;
  std::vector<Column> columns_;  // of the table at hand; "id" is always the first
  bool in_transaction_ = false;
  bool has_changed_rows_ = false;  // in this transaction
};

}  // namespace merganser::testing
