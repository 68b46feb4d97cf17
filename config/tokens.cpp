#include "config/tokens.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "config/refusal.hpp"
#include "core/text/nearest.hpp"

namespace ticktally {
namespace {

constexpr std::size_t most_tokens = 100;
constexpr std::size_t longest_token_name = 64;

/// Whether it is printable ASCII without spaces.
bool is_visible(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= '!' && byte <= '~'; });
}

std::vector<std::string> scopes_in(const Config& config) {
  std::vector<std::string> scopes{"read", "timers", "counters", "admin"};
  for (const auto& name : names_in(config.timers)) {
    scopes.push_back("timers:" + name);
  }
  for (const auto& name : names_in(config.counters)) {
    scopes.push_back("counters:" + name);
  }
  return scopes;
}

}  // namespace

std::string_view scope_name(TokenScope scope) {
  constexpr std::array names{"read", "timers", "counters", "admin"};
  return names.at(static_cast<std::size_t>(scope));
}

bool allows(const ApiToken& token, TokenScope scope, std::string_view subject) {
  const auto name = scope_name(scope);
  return std::ranges::any_of(token.allow, [&](std::string_view allowed) {
    const auto colon = allowed.find(':');
    return allowed == "admin" ||
           (allowed.substr(0, colon) == name &&
            (colon == std::string_view::npos || allowed.substr(colon + 1) == subject));
  });
}

void config::check_tokens(const Config& config) {
  const auto& http = config.http;
  expect(is_visible(http.token), "http.token", "printable ASCII without spaces");
  expect(http.tokens.size() <= most_tokens, "http.tokens",
         fmt::format("{} tokens at most", most_tokens));
  const auto scopes = scopes_in(config);
  std::set<std::string_view> seen{http.token};
  for (std::size_t i = 0; i < http.tokens.size(); ++i) {
    const auto& [name, token, allow] = http.tokens[i];
    const auto path = fmt::format("http.tokens.{}", i);
    require(path + ".name", name, "a name for the log");
    expect(
        is_visible(name) && name.size() <= longest_token_name, path + ".name",
        fmt::format("up to {} characters of printable ASCII, without spaces", longest_token_name));
    require(path + ".token", token, "a token");
    expect(is_visible(token), path + ".token", "printable ASCII without spaces");
    expect(seen.insert(token).second, path + ".token", "a token that no other entry has");
    expect(!allow.empty(), path + ".allow", "a list of scopes");
    for (const auto& scope : allow) {
      expect(std::ranges::find(scopes, scope) != scopes.end(), path + ".allow",
             "read, timers, counters or admin; or timers:NAME or counters:NAME with a name from "
             "this file" +
                 suggestion(scope, scopes));
    }
  }
}

}  // namespace ticktally
