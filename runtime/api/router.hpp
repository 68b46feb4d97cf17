#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "adapters/http_server/message.hpp"
#include "config/tokens.hpp"
#include "core/async/scope.hpp"
#include "core/async/task.hpp"
#include "core/text/json.hpp"
#include "core/timers/timer_request.hpp"
#include "runtime/api/concurrency_limits.hpp"
#include "runtime/services.hpp"

namespace ticktally::api {

/// What the routes need of whoever runs them: the Api actor, a `WriteLoop` or a command.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Services& services() = 0;
  /// False for a command, which has the servers' passwords.
  [[nodiscard]] virtual bool asks_for_token() const { return true; }
  virtual async::Future<ConfigChanges> reload() {
    throw Error{Fault::conflict, "only a running engine can reload"};
  }
  virtual async::Task<> add(actors::CounterContext& counter, redis::Addition addition) = 0;
  virtual async::Task<std::vector<FieldCount>> read(actors::CounterContext& counter,
                                                    std::vector<std::string> fields) {
    return async::awaited(counter.read(std::move(fields)));
  }
  /// As `actors::set_timers`, for one timer.
  virtual async::Task<std::optional<Time>> set_timer(actors::RuleContext& rule,
                                                     TimerRequest request);

  ConcurrencyLimits& limits() { return limits_; }

 private:
  ConcurrencyLimits limits_;
};

/// A request that has found its route.
struct Call {
  Backend& backend;
  /// As they were when the request began.
  const Jobs& jobs;
  const http::Request& request;
  /// What stood for each `{name}` in the route's path, decoded.
  std::vector<std::string> arguments;
  http::Parameters query;
  /// Null if the request has no known token.
  const ApiToken* caller = nullptr;
  /// The caller has the scope for this route. Otherwise the route is open, or a public counter's.
  bool trusted = false;
};

enum class Access {
  token,  ///< With the scope that `scope_of` gives.
  open,
  public_counter,  ///< Open if the first argument names a public counter.
};

/// An addition that nothing stands in the way of. Its answer is 204, once Redis has it.
struct ReadyAddition {
  actors::CounterContext* counter = nullptr;
  redis::Addition addition;
};

struct Route {
  std::string_view method;
  std::string_view path;
  /// An `Error` that it throws becomes a problem response.
  async::Task<http::Response> (*handle)(const Call&);
  Access access = Access::token;
  RequestKind kind = RequestKind::none;
  /// If set, and if it gives an addition, a caller may make that in place of calling `handle`.
  std::optional<ReadyAddition> (*prepare)(const Call&) = nullptr;
};

/// A read needs `read`, and a write to a rule's timers or to a counter needs the scope of that
/// name. Everything else needs `admin`.
TokenScope scope_of(const Route& route);

/// Each file of routes adds its own.
void add_status_routes(std::vector<Route>& routes);
void add_metrics_route(std::vector<Route>& routes);
void add_timer_routes(std::vector<Route>& routes);
void add_history_routes(std::vector<Route>& routes);
void add_letter_routes(std::vector<Route>& routes);
void add_static_routes(std::vector<Route>& routes);
void add_counter_routes(std::vector<Route>& routes);

const std::vector<Route>& routes();

struct Routed {
  const Route& route;
  Call call;
};

/// Finds the route, and checks who asks. Returns a response if that is all there is to do.
/// @throws Error
std::variant<http::Response, Routed> find_route(Backend& backend, const Jobs& jobs,
                                                const http::Request& request);

/// Whether the log gets a line for the request. An application's own writes would flood the log, so
/// a write to timers or counters counts only with the header that the console and commands send.
bool is_operators_change(const Routed& routed);

/// Runs the handler, and makes a problem response of any `Error`.
async::Task<http::Response> run_route(Routed routed);

http::Response problem_of(const Error& error);

/// Both steps, and then the CORS headers.
async::Task<http::Response> route(Backend& backend, const http::Request& request);

http::Response json_response(const Json& body);
/// For JSON that is text already.
http::Response json_text_response(std::string body);
/// `{MEMBER: items, next}`, where an empty `next` is null.
http::Response page_response(const char* member, Json items, const std::string& next);
http::Response no_content();

}  // namespace ticktally::api
