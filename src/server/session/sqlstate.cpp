#include "server/session/sqlstate.h"

#include <array>

#include "client/errors.h"
#include "merganser/error.h"
#include "server/wire/socket.h"

namespace merganser::server {
namespace {

// An error that has crossed from a segment keeps only its text, which starts with its kind.
struct StateRule {
  std::string_view kind;
  std::string_view phrase;
  const char* code;
};

// The first rule that fits counts.
constexpr auto kStateRules = std::to_array<StateRule>({
    {"Parser", "", kSyntaxError},
    {"Syntax", "", kSyntaxError},
    {"Permission", "", "42501"},
    {"Not implemented", "", kNotSupported},
    {"Catalog", "Schema with name \"", "42P06"},
    {"Catalog", "Column with name", "42701"},
    {"Catalog", "already exists", "42P07"},
    {"Catalog", "Function with name", "42883"},
    {"Catalog", "Table with name", "42P01"},
    {"Catalog", "View with name", "42P01"},
    {"Catalog", "Schema with name", "3F000"},
    {"Catalog", "schema named", "3F000"},
    {"Catalog", "is of type", "42809"},
    {"Catalog", "", "42704"},
    {"Dependency", "", "2BP01"},
    {"Binder", "Ambiguous reference", "42702"},
    {"Binder", "Referenced column", "42703"},
    {"Binder", "Referenced update column", "42703"},
    {"Binder", "does not have a column", "42703"},
    {"Binder", "Referenced table", "42P01"},
    {"Binder", "No function matches", "42883"},
    {"Binder", "Could not choose a best candidate", "42725"},
    {"Binder", "GROUP BY", "42803"},
    {"Binder", "aggregate", "42803"},
    {"Binder", "Cannot compare", "42883"},
    {"Binder", "Cannot mix", "42804"},
    {"Binder", "", "42000"},
    {"Constraint", "NOT NULL", "23502"},
    {"Constraint", "CHECK", "23514"},
    {"Constraint", "foreign key", "23503"},
    {"Constraint", "", "23505"},
    {"Conversion", "field value out of range", "22008"},
    {"Conversion", "field format", "22007"},
    {"Conversion", "out of range", "22003"},
    {"Conversion", "", kBadText},
    {"Out of Range", "", "22003"},
    {"Divide by Zero", "", "22012"},
    {"TransactionContext", "onflict", "40001"},
    {"TransactionContext", "read-only", "25006"},
    {"TransactionContext", "is aborted", "25P02"},
    {"TransactionContext", "", "25000"},
    {"Invalid Input", "More than one row", "21000"},
    {"Invalid Input", "nvalid unicode", "22021"},
    {"Invalid Input", "", kInvalidValue},
    {"INTERNAL", "", "XX000"},
    {"FATAL", "", "XX000"},
});

const char* state_of_sql_error(std::string_view message) {
  const std::string_view kind = message.substr(0, message.find(" Error: "));
  // Later lines quote the statement.
  const std::string_view cause = message.substr(0, message.find('\n'));
  const auto* rule = std::ranges::find_if(kStateRules, [&](const StateRule& candidate) {
    return candidate.kind == kind && cause.find(candidate.phrase) != std::string_view::npos;
  });
  return rule == kStateRules.end() ? "42000" : rule->code;
}

}  // namespace

PgError current_error() {
  try {
    try {
      throw;
    } catch (const PgError&) {
      throw;
    } catch (const Disconnected&) {
      throw;
    } catch (...) {
      rethrow_as_public_error();
    }
  } catch (const FatalError&) {
    throw;
  } catch (const PgError& error) {
    return error;
  } catch (const ClusterError& error) {
    throw FatalError("57P02", error.what());
  } catch (const InterruptedError&) {
    return {kCancelled, "canceling statement due to user request"};
  } catch (const MemoryError& error) {
    return {"53200", error.what()};
  } catch (const IoError& error) {
    const std::string_view message = error.what();
    const auto mentions = [&](std::string_view phrase) { return message.find(phrase) != std::string_view::npos; };
    if (mentions("No space left")) {
      return {"53100", error.what()};
    }
    return {mentions("No files found") || mentions("No such file") ? "58P01" : "58030", error.what()};
  } catch (const UsageError& error) {
    return {kInvalidValue, error.what()};
  } catch (const Error& error) {
    return {state_of_sql_error(error.what()), error.what()};
  }
}

}  // namespace merganser::server
