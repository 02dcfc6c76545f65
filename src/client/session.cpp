#include "client/session.h"

#include <format>

#include "client/access/confinement.h"
#include "client/arrow/arrow_frames.h"
#include "client/settings/session_statements.h"
#include "client/settings/setting_options.h"
#include "client/writes/writing.h"
#include "cluster/statement_folder.h"
#include "duck/database.h"
#include "duck/guards/lake_extensions.h"
#include "duck/readers/object_store.h"
#include "duck/task_error.h"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/main/config.hpp"
#include "duckdb/main/stream_query_result.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/planner/planner.hpp"
#include "merganser/error.h"
#include "profile/follow_up.h"
#include "store/own_files.h"

namespace merganser {
namespace {

Path find_data_folder(const std::string& name) {
  std::error_code error;
  Path folder = std::filesystem::canonical(name, error);
  if (!error) {
    const std::filesystem::directory_iterator can_be_listed(folder, error);
  }
  if (error) {
    throw UsageError(std::format("Cannot use \"{}\" as the data folder: {}", name, error.message()));
  }
  return folder;
}

void throw_if_failed(const duckdb::BaseQueryResult& result) {
  if (result.HasError()) {
    result.ThrowError();
  }
}

// A Delta table's files are listed while the statement is planned. An error there would have failed an open
// transaction.
duckdb::unique_ptr<duckdb::PendingQueryResult> plan_query(Statement statement, Parameters& parameters, bool stream,
                                                          duckdb::ClientContext& context) {
  const bool may_retry = context.transaction.IsAutoCommit();
  for (int retries = 0;; ++retries) {
    Statement spare = may_retry ? copy_of(*statement) : nullptr;
    // PREPARE takes no values for its parameters.
    auto pending = parameters.empty() ? context.PendingQuery(std::move(statement), stream)
                                      : context.PendingQuery(std::move(statement), parameters, stream);
    if (!may_retry || !pending->HasError() || !is_lost_delta_request(pending->GetErrorObject()) ||
        !wait_to_retry(retries)) {
      return pending;
    }
    statement = std::move(spare);
  }
}

}  // namespace

Session::Session(std::shared_ptr<SessionGroup> group, std::optional<Serving> serving)
    : group_(std::move(group)),
      serving_(std::move(serving)),
      engine_(group_->segments, /*is_served=*/serving_.has_value()),
      database_(open_database()),
      connection_(database_),
      frames_(&ArrowFrames::install(*database_.instance)) {
  register_settings(*database_.instance);
  database_.instance->config.SetOption("parquet_metadata_cache", duckdb::Value::BOOLEAN(true));
  if (duckdb::FileSystem::IsRemoteFile(group_->options.data)) {
    remote_folder_ = std::make_unique<RemoteFolder>(group_->options.data, context());
  } else if (!group_->options.data.empty()) {
    folder_ = std::make_unique<FolderCatalog>(find_data_folder(group_->options.data), context(),
                                              /*lists_as_tables=*/serving_.has_value());
    install_plan_edit_hook(*database_.instance);
  }
}

Session::~Session() { end_statement(); }

duckdb::DuckDB Session::open_database() {
  duckdb::DBConfig config;
  config.options.maximum_threads = static_cast<duckdb::idx_t>(thread_count());
  const std::optional<Path> spill_folder = make_spill_folder(std::nullopt);
  config.options.use_temporary_directory = spill_folder.has_value();
  config.options.temporary_directory = spill_folder.value_or("");
  engine_.install(config);
  return open_duckdb(config, refuse_own_file, role() == Role::kAdmin ? nullptr : &file_guard_);
}

// A server's sessions leave the heavy work to the segments, and there may be a thousand of them.
int Session::thread_count() const { return serving_ ? std::min(group_->default_threads, 2) : group_->default_threads; }

void Session::confine() {
  if (!serving_ || serving_->role == Role::kAdmin) {
    return;
  }
  FileGuard::Rules rules{.readable = folder_ ? folder_->folder().native() : "", .hidden = serving_->hidden_files};
  rules.readable = remote_folder_ ? remote_folder_->url() : rules.readable;
  for (const ScratchFolder& spill_folder : spill_folders_) {
    rules.writable.push_back(std::filesystem::weakly_canonical(spill_folder.path()));
  }
  file_guard_.set_rules(std::move(rules));
  confine_functions(*database_.instance);
}

void Session::lift_confinement() {
  if (role() != Role::kAdmin) {
    file_guard_.set_rules(std::nullopt);
    // An admin's secret may need an extension that loaded by itself there.
    database_.instance->config.SetOptionByName("autoload_known_extensions", duckdb::Value::BOOLEAN(true));
  }
}

std::optional<Path> Session::make_spill_folder(const std::optional<Path>& parent) {
  try {
    const Path folder = std::filesystem::absolute(parent ? *parent : std::filesystem::temp_directory_path());
    std::filesystem::create_directories(folder);
    return spill_folders_.emplace_back(folder, std::filesystem::perms::owner_all).path();
  } catch (const std::runtime_error&) {
    return std::nullopt;  // Only a query that spills has to fail.
  }
}

void Session::begin_statement() {
  end_statement();
  start_time_ = std::chrono::steady_clock::now();
  profile_ = std::make_shared<Profile>();
  profile_->segments = segment_count();
  attempt_ = std::exchange(next_attempt_, {});
  sql_.clear();
  follow_up_purpose_.clear();
  ++statement_count_;
  statement_is_open_ = true;
  context().ClearInterrupt();
  parameters_ = {};
  follow_other_sessions(*this);
  if (folder_) {
    folder_->begin_statement();
  }
  throw_if_interrupted();
}

void Session::end_statement() noexcept {
  if (!std::exchange(statement_is_open_, false)) {
    return;
  }
  stop_engine();
  close_statement_folder();
  static_cast<void>(profile());
  last_profile_ = std::move(profile_);
  if (remote_folder_) {
    remote_folder_->end_statement();
  }
  if (folder_) {
    if (settings_.transaction_isolation == Isolation::kSnapshot) {
      folder_->keep_snapshot();
    }
    folder_->end_statement();
  }
}

StatementFolder& Session::statement_folder() {
  if (!statement_folder_) {
    statement_folder_ = std::make_unique<StatementFolder>(context(), settings_.exchange_directory, attempt_);
  }
  return *statement_folder_;
}

void Session::close_statement_folder() noexcept {
  try {
    // An earlier attempt may have left a folder, even if this one ran no stage.
    if (!engine_.has_lost_segment() && (statement_folder_ || (attempt_.is_repeat && keeps_stages()))) {
      statement_folder().remove();
    }
  } catch (const std::exception&) {
    // It is left as abandoned.
  }
  statement_folder_.reset();
}

std::unique_ptr<ScratchFolder> Session::make_scratch_folder(const Path& parent) {
  if (keeps_stages()) {
    statement_folder().note_scratch_parent(parent);
  }
  return std::make_unique<ScratchFolder>(parent);
}

const Profile& Session::profile() {
  stop_engine();
  profile_->sql = sql_;
  profile_->skipped_lines.clear();
  for (const auto& [file, line, text] : folder_ ? folder_->skipped_lines() : std::vector<SkippedLine>()) {
    profile_->skipped_lines.push_back({.file = file, .line = line, .text = text});
  }
  profile_->seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
  return *profile_;
}

void Session::start_engine(const std::optional<WriteRequest>& request, bool explain_only) {
  stop_engine();
  engine_.begin_statement(
      {.client = &context(),
       .settings = settings_,
       .own_settings = own_settings_,
       .explain_only = explain_only,
       .write = request,
       .layout_of =
           [this](const std::vector<std::string>& files) { return folder_ ? folder_->layout_of(files) : std::nullopt; },
       .table_of = [this](const std::string& file) { return folder_ ? folder_->table_of_file(file) : std::nullopt; },
       .is_repeat = attempt_.is_repeat,
       .open_folder =
           keeps_stages() ? std::function([this]() -> StatementFolder& { return statement_folder(); }) : nullptr});
  engine_is_running_ = true;
  throw_if_interrupted();
}

std::vector<WrittenFile> Session::stop_engine() noexcept {
  if (std::exchange(query_is_running_, false)) {
    // DuckDB's threads must have left the engine before it frees what they read.
    try {
      engine_.interrupt();
      context().Interrupt();
      context().CancelTransaction();  // Despite its name it ends only the query, and the user's transaction stays.
    } catch (const std::exception&) {
      // Nobody wants this query's errors.
    }
  }
  if (!std::exchange(engine_is_running_, false)) {
    return {};
  }
  StatementOutcome outcome = engine_.end_statement();
  if (follow_up_purpose_.empty()) {
    *profile_ = std::move(outcome.profile);
  } else {
    add_follow_up(outcome.profile, follow_up_purpose_, *profile_);
  }
  return std::move(outcome.written);
}

Rows Session::execute(Statement statement, bool stream, const PlanEdit& edit) {
  Parameters parameters = parameters_.fit_to(*statement, context());
  const ScopedPlanEdit editing(context(), edit);
  const auto pending = plan_query(std::move(statement), parameters, stream, context());
  query_is_running_ = !pending->HasError();
  throw_if_manifest_failed(context());
  throw_if_failed(*pending);
  throw_if_interrupted();
  if (stream && folder_ && pending->statement_type == duckdb::StatementType::SELECT_STATEMENT) {
    folder_->release_unread_tables();
  }
  Rows rows = pending->Execute();
  throw_if_manifest_failed(context());
  throw_if_failed(*rows);
  query_is_running_ = rows->type == duckdb::QueryResultType::STREAM_RESULT;
  if (query_is_running_) {
    task_error_ = keep_task_error(context());
  }
  return rows;
}

void Session::throw_if_stream_failed(const duckdb::QueryResult& rows) const {
  if (rows.HasError() && rows.GetErrorType() == duckdb::ExceptionType::INTERRUPT && task_error_->HasError()) {
    throw_if_interrupted();
    task_error_->Throw();
  }
  throw_if_failed(rows);
}

Rows Session::run(Statement statement) {
  start_engine(std::nullopt, /*explain_only=*/false);
  Rows rows = execute(std::move(statement), /*stream=*/true);
  if (query_is_running_ && rows->properties.return_type != duckdb::StatementReturnType::QUERY_RESULT) {
    rows = rows->Cast<duckdb::StreamQueryResult>().Materialize();
    throw_if_stream_failed(*rows);
    query_is_running_ = false;
  }
  return rows;
}

duckdb::unique_ptr<duckdb::DataChunk> Session::fetch(duckdb::QueryResult& rows) {
  throw_if_interrupted();
  auto chunk = rows.Fetch();
  if (!chunk) {
    throw_if_manifest_failed(context());
  }
  throw_if_stream_failed(rows);
  if (!chunk) {
    query_is_running_ = false;
  }
  return chunk;
}

std::vector<WrittenFile> Session::write(Statement query, const WriteRequest& request, const PlanEdit& edit) {
  // A plan that is not optimised would stay on the coordinator, and write nothing.
  if (!context().config.enable_optimizer) {
    throw SqlError("The segments cannot write, as they need DuckDB's optimizer, which is turned off");
  }
  start_engine(request, /*explain_only=*/false);
  static_cast<void>(execute(std::move(query), /*stream=*/false, edit));
  std::vector<WrittenFile> written = stop_engine();
  throw_if_interrupted();
  if (written.empty()) {
    throw duckdb::InternalException("The segments wrote no file");
  }
  return written;
}

Rows Session::collect(Statement query, const PlanEdit& edit) {
  start_engine(std::nullopt, /*explain_only=*/false);
  Rows rows = execute(std::move(query), /*stream=*/false, edit);
  stop_engine();
  return rows;
}

void Session::follow_up(std::string purpose) {
  stop_engine();
  follow_up_purpose_ = std::move(purpose);
}

// Prepare() would stop short of the optimizer for a statement with parameters.
void Session::plan(Statement statement, const std::optional<WriteRequest>& request, const PlanEdit& edit) {
  start_engine(request, /*explain_only=*/true);
  Parameters parameters = parameters_.fit_to(*statement, context());
  const ScopedPlanEdit editing(context(), edit);
  context().RunFunctionInTransaction([&] {
    duckdb::Planner planner(context());
    planner.parameter_data = std::move(parameters);
    planner.CreatePlan(std::move(statement));
    if (planner.plan && planner.plan->RequireOptimizer()) {
      auto optimized = duckdb::Optimizer(*planner.binder, context()).Optimize(std::move(planner.plan));
      duckdb::PhysicalPlanGenerator(context()).Plan(std::move(optimized));
    }
  });
  stop_engine();
}

Rows Session::run_locally(Statement statement) {
  stop_engine();
  return execute(std::move(statement), /*stream=*/false);
}

duckdb::child_list_t<duckdb::LogicalType> Session::describe(const duckdb::SQLStatement& query) {
  duckdb::child_list_t<duckdb::LogicalType> columns;
  Statement copy = query.Copy();
  copy->named_param_map = query.named_param_map;
  Parameters parameters = parameters_.fit_to(*copy, context());
  try {
    context().RunFunctionInTransaction([&] {
      duckdb::Planner planner(context());
      planner.parameter_data = std::move(parameters);
      planner.CreatePlan(std::move(copy));
      for (std::size_t i = 0; i < planner.names.size(); ++i) {
        columns.emplace_back(planner.names[i], planner.types[i]);
      }
    });
  } catch (const duckdb::Exception& exception) {
    duckdb::ErrorData error(exception);
    error.AddErrorLocation(query.query);
    error.Throw();
  }
  return columns;
}

void Session::keep_for_segments(const SettingChange& change) {
  std::erase_if(own_settings_, [&](const SettingChange& earlier) { return earlier.name == change.name; });
  own_settings_.push_back(change);
}

void Session::reload_settings() { settings_ = current_settings(context()); }

void Session::interrupt() {
  interrupted_ = true;
  engine_.interrupt();
  context().Interrupt();
  if (folder_) {
    folder_->interrupt();
  }
}

void Session::throw_if_inherited() const {
  if (is_inherited()) {
    throw UsageError("This connection belongs to the process that called fork(). Open a new one in the child.");
  }
}

void Session::throw_if_interrupted() const {
  if (interrupted_) {
    throw duckdb::InterruptException();
  }
}

}  // namespace merganser
