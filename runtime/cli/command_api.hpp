#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "adapters/http_server/message.hpp"
#include "core/text/json.hpp"

namespace ticktally::cli {

/// A route that answers with `{MEMBER: [...], next}`.
struct Listing {
  std::string path;
  std::string member;
  /// The parameters beside `limit` and `cursor`. Those that are empty are left out.
  std::map<std::string, std::string> filter;
};

class LocalApi;

/// The HTTP routes as a command calls them: in this process, or on a running engine.
class CommandApi {
 public:
  virtual ~CommandApi() = default;

  /// Null if the routes run on another engine, and the command has no file.
  virtual LocalApi* local() { return nullptr; }

  /// Call it before a route that uses the database if `name` is a counter. An empty name stands for
  /// all counters.
  /// @throws Error if the file lacks the database's secrets.
  virtual void require_counters(const std::string& /*name*/) const {}

  /// The answer's body; null if it has none.
  /// @throws Error with the detail of a problem response.
  Json call(std::string method, std::string target, std::string body = {});
  std::string call_for_text(std::string method, std::string target, std::string body = {});

  /// Visits a listing's items in order, until `visit` returns false. Returns whether it saw all.
  bool walk(const Listing& listing, const std::function<bool(const Json&)>& visit);

  /// `{MEMBER: [...], more}`: the first `limit` items, and whether there are others.
  Json first(const Listing& listing, std::size_t limit);

 private:
  /// An answer that is no success is a problem response.
  virtual http::Response send(http::Request request) = 0;
};

/// A name or id as one segment of a path, or one value of a query.
/// @throws Error if it is empty, since the path would then be another route's.
std::string escaped(std::string_view text);

}  // namespace ticktally::cli
