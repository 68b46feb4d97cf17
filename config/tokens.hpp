#pragma once

#include <string_view>

#include <ticktally/config.hpp>

/// The API's tokens, and their scopes.
namespace ticktally {

enum class TokenScope { read, timers, counters, admin };

/// As the file writes it.
std::string_view scope_name(TokenScope scope);

/// `subject` is the rule or counter that a write is for.
bool allows(const ApiToken& token, TokenScope scope, std::string_view subject = {});

inline bool has_tokens(const HttpConfig& http) {
  return !http.token.empty() || !http.tokens.empty();
}

namespace config {

/// @throws Error
void check_tokens(const Config& config);

}  // namespace config
}  // namespace ticktally
