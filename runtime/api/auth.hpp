#pragma once

#include <ticktally/config.hpp>

#include "adapters/http_server/message.hpp"
#include "config/tokens.hpp"

/// Decides which requests the API accepts. If any token is set, a request must carry one.
/// Otherwise the engine listens on loopback only, but any page in a local browser could still reach
/// it. `under_foreign_name` and `from_foreign_page` detect requests from such pages.
namespace ticktally::api {

/// The name and the scopes of a caller who may do everything and needs no token.
const ApiToken& without_token();

/// The name and the scopes of the token that the request carries, or `without_token` if none is
/// set. Null if the request has no token, or a wrong one.
const ApiToken* caller_of(const http::Request& request, const HttpConfig& config);

/// The 401 for a request without a known token, or else the 403 for one whose token lacks a scope.
http::Response refusal_for(const ApiToken* caller, TokenScope scope, std::string_view subject = {});

/// Whether no token is set, and `Host` is a name that an attacker may have pointed at this machine
/// (DNS rebinding).
bool under_foreign_name(const http::Request& request, const HttpConfig& config);

/// Whether no token is set, and a browser sent the request for a page whose origin is neither the
/// engine's own nor in `http.origins`.
bool from_foreign_page(const http::Request& request, const HttpConfig& config);

}  // namespace ticktally::api
