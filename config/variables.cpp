#include "config/variables.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "config/reader.hpp"
#include "config/refusal.hpp"

namespace ticktally::config {
namespace {

struct SecretKey {
  /// A glob of the key's path.
  const char* path;
  Secrets part;
  /// A valid value. No host has a name that ends in `.invalid`. If null, the path stands in, for
  /// values that must differ.
  const char* stand_in = "unset";
};

constexpr std::array secret_keys{
    SecretKey{"redis.url", Secrets::redis, "redis://unset.invalid"},
    SecretKey{"redis.sentinel.nodes", Secrets::redis, "redis://unset.invalid"},
    SecretKey{"database.url", Secrets::database, "postgresql://unset.invalid/unset"},
    SecretKey{"mail.url", Secrets::mail, "smtp://unset.invalid"},
    SecretKey{"mail.user", Secrets::mail},
    SecretKey{"mail.password", Secrets::mail},
    SecretKey{"mail.oauth.token_url", Secrets::mail, "https://unset.invalid"},
    SecretKey{"mail.oauth.*", Secrets::mail},
    SecretKey{"http.token", Secrets::http},
    SecretKey{"http.tokens.*.token", Secrets::http, nullptr},
    SecretKey{"counters.*.members.secret", Secrets::others, "the secret is not set"},
    SecretKey{"timers.*.webhook.url", Secrets::others, "https://unset.invalid"},
    SecretKey{"timers.*.webhook.secret", Secrets::others,
              "whsec_dW5zZXQgdW5zZXQgdW5zZXQgdW5zZXQgdW5zZXQg"},
    SecretKey{"timers.*.webhook.headers.*", Secrets::others}};

/// A variable or a file that has no value to give.
struct MissingValue : Error {
  explicit MissingValue(const std::string& reason) : Error(Fault::invalid, reason) {}
};

/// Editors, and `echo`, end a file with a line break.
std::string file_value(const std::filesystem::path& file) {
  try {
    auto text = read_file(file);
    text.erase(text.find_last_not_of("\r\n") + 1);
    return text;
  } catch (const Error& error) {
    throw MissingValue{error.what()};
  }
}

/// Takes what is left of `${...}` off the front of `rest`, and returns its value.
std::string take_variable(std::string_view& rest, const std::filesystem::path& folder) {
  constexpr std::string_view name_characters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  const auto close = rest.find('}');
  const auto inside = rest.substr(0, close);
  const std::string name{inside.substr(0, inside.find_first_not_of(name_characters))};
  const auto after = inside.substr(name.size());
  const bool has_default = after.starts_with(":-");
  const bool is_file = name == "file" && after.starts_with(':') && after.size() > 1 && !has_default;
  if (close == std::string_view::npos || name.empty() ||
      !(after.empty() || has_default || is_file) || after.find("${") != std::string_view::npos) {
    throw Error{
        Fault::invalid,
        "expected ${NAME} for a variable, ${NAME:-DEFAULT}, ${file:PATH}, or $${ for a literal ${"};
  }
  rest.remove_prefix(close + 1);
  if (is_file) {
    return file_value(folder / after.substr(1));
  }
  const char* value = std::getenv(name.c_str());
  if (has_default && (value == nullptr || *value == '\0')) {
    return std::string{after.substr(2)};
  }
  if (value == nullptr) {
    throw MissingValue{fmt::format("the environment variable {} is not set", name)};
  }
  return value;
}

std::string expanded(std::string_view rest, const std::filesystem::path& folder) {
  std::string text;
  while (!rest.empty()) {
    if (rest.starts_with("$${")) {
      text += "${";
      rest.remove_prefix(3);
    } else if (rest.starts_with("${")) {
      rest.remove_prefix(2);
      text += take_variable(rest, folder);
    } else {
      text += rest.front();
      rest.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace

std::string expand_variables(std::string_view text, const std::string& path,
                             const std::filesystem::path& folder, VariableNotes& notes) {
  const auto* secret = std::ranges::find_if(
      secret_keys, [&](const SecretKey& key) { return fnmatch(key.path, path.c_str(), 0) == 0; });
  const bool is_secret = secret != secret_keys.end();
  try {
    auto value = expanded(text, folder);
    if (is_secret && value.empty() && !text.empty() && !text.ends_with(":-}")) {
      notes.empty.push_back(path);
    }
    return value;
  } catch (const MissingValue& error) {
    if (!is_secret || !notes.lenient) {
      refuse(path, error.what());
    }
    notes.missing.emplace(secret->part,
                          Error{Fault::invalid, fmt::format("{}: {}", path, error.what())});
    return secret->stand_in != nullptr ? secret->stand_in : path;
  } catch (const Error& error) {
    refuse(path, error.what());
  }
}

}  // namespace ticktally::config
