// A statement as the client has sent it, before it has values for its parameters.
#pragma once

#include "server/session/backend.h"
#include "server/sql/command.h"
#include "server/values/pg_types.h"

namespace merganser::server {

struct Field {
  std::string name;
  PgType type;
  std::int32_t modifier = -1;

  bool operator==(const Field&) const = default;
};

using ParameterBytes = std::vector<std::optional<std::string>>;

class Prepared {
 public:
  // `declared` may leave types out. Throws a PgError if the text holds several statements.
  Prepared(std::string_view text, const std::vector<Oid>& declared, Backend& backend);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  Prepared(Prepared&&) = delete;
  Prepared& operator=(Prepared&&) = delete;
  ~Prepared() = default;

  [[nodiscard]] const Command& command() const { return command_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& sql() const { return sql_; }
  [[nodiscard]] const std::vector<Oid>& declared_oids() const { return declared_oids_; }
  [[nodiscard]] std::size_t parameter_count() const { return types_.size(); }

  // Binds the statement, once. From then on its parameters keep their types.
  void resolve(Backend& backend);
  // These two need resolve(). The statement's rows then keep the types that the client was told.
  [[nodiscard]] std::vector<Oid> parameter_oids() const;
  [[nodiscard]] const std::vector<Field>& promise_fields();
  // The fields in which to send the feed's rows. Throws a PgError if a promise can no longer be kept.
  [[nodiscard]] std::vector<Field> fields_for(const RowFeed& feed, Backend& backend) const;

  [[nodiscard]] std::shared_ptr<RowFeed> start(const ParameterBytes& values, const Formats& formats, Backend& backend);

 private:
  [[nodiscard]] std::vector<Field> fields_of(const duckdb::child_list_t<duckdb::LogicalType>& columns) const;

  std::string text_;
  std::vector<Oid> declared_oids_;
  Command command_;
  std::string sql_;  // in DuckDB's dialect
  bool is_of_catalog_ = false;
  bool skips_queue_ = false;
  std::set<std::size_t> used_;  // the parameters that the text names, from 0
  std::vector<std::optional<PgType>> declared_;
  std::vector<std::optional<PgType>> types_;
  std::optional<std::vector<Field>> fields_;
  bool is_promised_ = false;
};

}  // namespace merganser::server
