// A session with a cluster of segments.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "merganser/parameter.h"
#include "merganser/result.h"
#include "merganser/statement_profile.h"
#include "merganser/value.h"

namespace merganser {

class Transport;

inline constexpr int kMaxSegments = 1024;
inline constexpr int kMaxThreads = 1024;

struct Options {
  // In this process. 0 means one, or as many as the launcher or the transport has.
  int segments = 0;
  // Per segment. 0 shares the machine's cores among its segments.
  int threads = 0;
  // The folder whose files are tables, and where CREATE TABLE stores tables. Empty for none.
  std::string data{};
  // Names and values, as SET takes them but without quotes. Applied in order.
  std::vector<std::pair<std::string, std::string>> settings{};
};

struct Progress {
  int stage = 0;  // from 1; 0 when none is running
  std::string description;
  double done = 0;  // of the stage, on segment 0: from 0 to 1
};

struct SavedSession {
  // For restore_session() of the same build. It holds the session's secrets.
  std::string state;
  // False if the session has tables or sequences in memory, which the state leaves out.
  bool is_complete = true;
  // The state is then that of a rollback.
  bool in_transaction = false;
};

// Fills its argument with a new stream over the same rows, each time that it is called.
using ArrowStreamFactory = std::function<void(ArrowArrayStream&)>;

// A connection runs one statement at a time. Any thread may call interrupt(), progress() and session(). The other
// members, and the results, are for one thread at a time. Failures are the classes of error.h.
//
// The segments stop once all their connections, results and batches are destroyed. In the child of a fork(), an
// inherited connection throws UsageError, and destroying it does nothing.
class Connection {
 public:
  explicit Connection(const Options& options = {});
  // The coordinator of a cluster whose other segments run serve(). `transport` is segment 0's.
  Connection(const Options& options, std::unique_ptr<Transport> transport);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  Connection(Connection&& other) noexcept;
  Connection& operator=(Connection&& other) noexcept;
  ~Connection();

  // Opens another connection to the same segments, whose statements run at the same time as this one's. It starts from
  // the same options, and has its own transaction, views and tables in memory. docs/cpp.md says which settings it
  // shares.
  [[nodiscard]] Connection session() const;

  // Runs the statements of `sql` and returns the last one's result.
  // That one takes `parameters`, for ? or $1, $2…
  Result query(std::string_view sql, const std::vector<Value>& parameters = {});
  // The same, with parameters of any type: dates, decimals, lists and so on.
  Result execute(std::string_view sql, const std::vector<Parameter>& parameters);
  // The same, for $name.
  Result execute_named(std::string_view sql, const NamedParameters& parameters);

  // Of the last statement that has ended, even in failure.
  [[nodiscard]] std::optional<StatementProfile> last_profile() const;

  // The running statement throws InterruptedError. With none running, this does nothing.
  // It takes locks, so a signal handler must leave the call to another thread.
  void interrupt();
  [[nodiscard]] Progress progress() const;

  // Makes a temporary view of Arrow data, which the coordinator reads. DROP VIEW removes it.
  void register_arrow(const std::string& name, ArrowStreamFactory factory);

  // The values of settings and variables, and the extensions, secrets, attached databases, schemas, types, macros,
  // views and prepared statements. Inside a transaction, it must also have been called just before that began.
  [[nodiscard]] SavedSession save_session();
  // For a new connection with the same options, after the same names have been given to register_arrow().
  void restore_session(const std::string& state);

  // These four end the open result, and leave last_profile() as it is. The first two are sorted.
  [[nodiscard]] std::vector<std::string> table_names();
  [[nodiscard]] std::vector<std::string> setting_names();
  [[nodiscard]] std::vector<std::string> column_names(const std::string& table);
  // A CREATE statement for each table and view of this name, or for all.
  [[nodiscard]] std::vector<std::string> table_definitions(const std::string& name = {});

  // Whether BEGIN has run, and no COMMIT or ROLLBACK since.
  [[nodiscard]] bool in_transaction() const;
  [[nodiscard]] int segment_count() const;

 private:
  friend struct ConnectionInternals;
  struct State;
  explicit Connection(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace merganser
