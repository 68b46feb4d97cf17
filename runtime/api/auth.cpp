#include "runtime/api/auth.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "core/text/endpoint.hpp"
#include "runtime/api/cors.hpp"

namespace ticktally::api {
namespace {

/// The time that it takes depends only on the length of `given`. `token` is not empty.
bool is_token(std::string_view given, std::string_view token) {
  std::size_t difference = given.size() ^ token.size();
  for (std::size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<unsigned char>(given[i] ^ token[i % token.size()]);
  }
  return difference == 0;
}

/// What follows the scheme of an origin.
std::string_view authority_of(std::string_view origin) {
  constexpr std::string_view separator = "://";
  const auto scheme = origin.find(separator);
  return scheme == std::string_view::npos ? "" : origin.substr(scheme + separator.size());
}

/// Without the port and the brackets, in lower case.
std::string host_of(std::string_view authority) {
  return boost::to_lower_copy(std::string{authority.starts_with('[')
                                              ? authority.substr(1, authority.find(']') - 1)
                                              : authority.substr(0, authority.find(':'))});
}

}  // namespace

const ApiToken& without_token() {
  static const ApiToken anyone{.allow = {"admin"}};
  return anyone;
}

const ApiToken* caller_of(const http::Request& request, const HttpConfig& config) {
  static const ApiToken main_token{.name = "http.token", .allow = {"admin"}};
  if (!has_tokens(config)) {
    return &without_token();
  }
  constexpr std::string_view scheme = "Bearer ";
  const auto header = request.header("Authorization");
  if (header.size() <= scheme.size() ||
      strncasecmp(header.data(), scheme.data(), scheme.size()) != 0) {
    return nullptr;
  }
  const auto given = header.substr(scheme.size());
  if (!config.token.empty() && is_token(given, config.token)) {
    return &main_token;
  }
  const auto found = std::ranges::find_if(
      config.tokens, [&](const ApiToken& one) { return is_token(given, one.token); });
  return found != config.tokens.end() ? &*found : nullptr;
}

http::Response refusal_for(const ApiToken* caller, TokenScope scope, std::string_view subject) {
  if (caller == nullptr) {
    auto refusal = http::problem(401, "send the token as `Authorization: Bearer TOKEN`");
    refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
    return refusal;
  }
  const bool narrows = scope == TokenScope::timers || scope == TokenScope::counters;
  return http::problem(
      403, fmt::format("the token {} lacks the scope {}{}{}", caller->name, scope_name(scope),
                       narrows ? ":" : "", narrows ? subject : ""));
}

bool under_foreign_name(const http::Request& request, const HttpConfig& config) {
  const auto authority = request.header("Host");
  // Every browser sends the header.
  if (has_tokens(config) || authority.empty() || authority == config.listen) {
    return false;
  }
  const Endpoint named{.host = host_of(authority)};
  return !named.loopback() && !named.host.ends_with(".localhost") &&
         std::none_of(config.origins.begin(), config.origins.end(), [&](const auto& origin) {
           return origin != "*" && host_of(authority_of(origin)) == named.host;
         });
}

bool from_foreign_page(const http::Request& request, const HttpConfig& config) {
  if (has_tokens(config) || allowed_origin(request, config) != nullptr) {
    return false;
  }
  if (const auto origin = request.header("Origin"); !origin.empty()) {
    return authority_of(origin).empty() || authority_of(origin) != request.header("Host");
  }
  return request.header("Sec-Fetch-Site").ends_with("-site");  // Cross-site or same-site.
}

}  // namespace ticktally::api
