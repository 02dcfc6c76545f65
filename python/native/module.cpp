// merganser._native. Its types are declared in merganser/_native.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "base/attempt.h"
#include "engine.h"
#include "link.h"
#include "merganser/merganser.h"
#include "merganser/statement_effect.h"

namespace merganser::python {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void set_python_error(const char* maker, const Error& error) {
  // A message may quote bytes of a file that are not UTF-8.
  const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
  const nb::object message = nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "replace"));
  const nb::object raised = nb::module_::import_("merganser.errors").attr(maker)(message);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    set_python_error("usage_error", error);
  } catch (const IoError& error) {
    set_python_error("FileError", error);
  } catch (const MemoryError& error) {
    set_python_error("OutOfMemoryError", error);
  } catch (const InterruptedError& error) {
    set_python_error("InterruptError", error);
  } catch (const ClusterError& error) {
    set_python_error("ClusterError", error);
  } catch (const Error& error) {
    set_python_error("sql_error", error);
  }
}

Lane lane_of(bool bulk) { return bulk ? Lane::kBulk : Lane::kControl; }

nb::tuple take_messages(Link& link) {
  const auto [address, messages] = [&] {
    const nb::gil_scoped_release no_gil;
    return link.take();
  }();
  nb::list taken;
  for (const Bytes& message : messages) {
    taken.append(nb::bytes(message.data(), message.size()));
  }
  return nb::make_tuple(address.to, address.lane == Lane::kBulk, taken);
}

void deliver_message(Link& link, int from, bool bulk, nb::handle message) {
  Py_buffer view;
  if (PyObject_GetBuffer(message.ptr(), &view, PyBUF_SIMPLE) != 0) {
    throw nb::python_error();
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> borrowed(&view, &PyBuffer_Release);
  const nb::gil_scoped_release no_gil;
  Bytes bytes(static_cast<std::size_t>(view.len));
  if (!bytes.empty()) {
    std::memcpy(bytes.data(), view.buf, bytes.size());
  }
  link.inbox().deliver(from, lane_of(bulk), std::move(bytes));
}

nb::bytes own_limits() {
  const ProcessLimits limits = read_process_limits();
  return nb::bytes(&limits, sizeof limits);
}

// What Ray has set aside for an actor is its own, so only what it has not is shared with other segments.
std::shared_ptr<Link> make_link(int segment, const nb::list& limits, int reserved_cores, std::uint64_t reserved_bytes) {
  std::vector<ProcessLimits> segments;
  for (const nb::handle item : limits) {
    const auto bytes = nb::cast<nb::bytes>(item);
    if (bytes.size() != sizeof(ProcessLimits)) {
      throw ClusterError("The segments run different builds of Merganser");
    }
    std::memcpy(&segments.emplace_back(), bytes.data(), bytes.size());
  }
  const ProcessLimits& own = segments.at(static_cast<std::size_t>(segment));
  const MachineShare undivided = share_of(own, {});
  MachineShare resources = share_of(own, segments);
  if (reserved_cores > 0) {
    resources.cores = std::min(reserved_cores, undivided.cores);
  }
  if (reserved_bytes > 0) {
    resources.memory_bytes = std::min(reserved_bytes, undivided.memory_bytes);
  }
  const auto on_machine = static_cast<int>(std::ranges::count(segments, own.machine, &ProcessLimits::machine));
  return std::make_shared<Link>(segment, static_cast<int>(segments.size()), on_machine, resources);
}

// Python's share of a link. The engine's transport has the other.
struct SharedLink {
  SharedLink(int segment, const nb::list& limits, int reserved_cores, std::uint64_t reserved_bytes)
      : link(make_link(segment, limits, reserved_cores, reserved_bytes)) {}
  std::shared_ptr<Link> link;
};

void bind_link(nb::module_& module) {
  module.def("own_limits", &own_limits);
  nb::class_<SharedLink>(module, "Link")
      .def(nb::init<int, const nb::list&, int, std::uint64_t>())
      .def("take", [](SharedLink& self) { return take_messages(*self.link); })
      .def("delivered", [](SharedLink& self, int to, bool bulk) { self.link->delivered({to, lane_of(bulk)}); })
      .def("deliver", [](SharedLink& self, int from, bool bulk,
                         nb::handle message) { deliver_message(*self.link, from, bulk, message); })
      .def(
          "fail",
          [](SharedLink& self, int peer, const std::string& cause) { self.link->inbox().report_failure(peer, cause); },
          WithoutGil())
      .def(
          "serve", [](SharedLink& self, int threads) { serve(self.link->transport(), threads); }, WithoutGil())
      .def("stop", [](SharedLink& self) { self.link->stop(); }, WithoutGil());
}

void bind_engine(nb::module_& module) {
  nb::enum_<ResultKind>(module, "ResultKind")
      .value("ROWS", ResultKind::kRows)
      .value("PLAN", ResultKind::kPlan)
      .value("COUNT", ResultKind::kCount)
      .value("NOTHING", ResultKind::kNothing);
  nb::class_<StatementProfile>(module, "Profile")
      .def("json", &StatementProfile::json)
      .def("text", &StatementProfile::text)
      .def("html", [](const StatementProfile& self) { return self.html(); });
  nb::class_<Engine>(module, "Engine")
      .def(
          "__init__",
          [](Engine* self, int segments, int threads, const std::string& data,
             const decltype(Options::settings)& settings, SharedLink* link) {
            new (self) Engine({.segments = segments, .threads = threads, .data = data, .settings = settings},
                              link != nullptr ? link->link.get() : nullptr);
          },
          nb::arg("segments"), nb::arg("threads"), nb::arg("data"), nb::arg("settings"), nb::arg("link").none())
      .def("start", &Engine::start)
      .def("set_next_attempt", &Engine::set_next_attempt)
      .def("has_exchange_directory", &Engine::has_exchange_directory)
      .def("next_batch", &Engine::next_batch)
      .def("register_arrow", &Engine::register_arrow)
      .def("last_profile", &Engine::last_profile)
      .def("save_session", &Engine::save_session)
      .def("restore_session", &Engine::restore_session)
      .def("in_transaction", &Engine::in_transaction)
      .def("start_server",
           [](Engine& self, const std::string& host, std::uint16_t port, const std::string& users,
              const std::string& password, const std::string& certificate, const std::string& key, bool insecure) {
             return self.start_server({.host = host,
                                       .port = port,
                                       .users_file = users,
                                       .password = password,
                                       .tls_certificate_file = certificate,
                                       .tls_key_file = key,
                                       .insecure = insecure});
           })
      .def("stop_server", &Engine::stop_server)
      .def("session", &Engine::session)
      .def("interrupt", &Engine::interrupt)
      .def("close", &Engine::close);
}

void bind_functions(nb::module_& module) {
  nb::enum_<StatementEffect>(module, "Effect")
      .value("NONE", StatementEffect::kNone)
      .value("DEFINITION", StatementEffect::kDefinition)
      .value("TRANSACTION", StatementEffect::kTransaction)
      .value("OTHER", StatementEffect::kOther);
  module.def("effect_of", &effect_of);
  module.def("is_rollback", &is_rollback);
  module.def("split_statements", &split_statements);
  nb::class_<RowInsert>(module, "RowInsert")
      .def_ro("head", &RowInsert::head)
      .def_ro("pieces", &RowInsert::pieces)
      .def_ro("parameters", &RowInsert::parameters);
  module.def("as_row_insert", &as_row_insert);
  module.def("make_attempt_key", &make_attempt_key);
  module.def("version", &version);
  module.def("duckdb_version", &duckdb_version);
  module.attr("MAX_SEGMENTS") = kMaxSegments;
  module.attr("MAX_THREADS") = kMaxThreads;
}

}  // namespace
}  // namespace merganser::python

NB_MODULE(_native, module) {
  // A connection that is still open at exit is no leak of ours.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(merganser::python::translate_error);
  merganser::python::bind_link(module);
  merganser::python::bind_engine(module);
  merganser::python::bind_functions(module);
}
