#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <ticktally/time.hpp>

#include "core/text/endpoint.hpp"

namespace ticktally::redis {

/// A Lua script. Its text is `scripts/prelude.lua`, which defines helpers, followed by `body`.
class Script {
 public:
  explicit Script(std::string_view body);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  std::string text_;
  std::string digest_;
};

/// A command, encoded as it is built.
class Command {
 public:
  /// A command whose first argument is its key.
  Command(std::string_view name, std::string_view key);
  /// A command without a key.
  explicit Command(std::string_view name);
  /// A call of a script. The script must outlive the command, and all keys must be in one slot.
  Command(const Script& script, std::span<const std::string> keys);

  Command& add(std::string_view argument);
  Command& add(std::int64_t number);
  Command& add(Duration time) { return add(time.count()); }
  Command& add(Time time) { return add(time.time_since_epoch()); }

  /// Routes a command without a key to the master that holds `key`.
  Command& beside(std::string_view key);
  /// Routes the command to this master.
  Command& to(Endpoint master);
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::optional<Endpoint>& master() const { return master_; }

  /// Null unless the command runs one.
  [[nodiscard]] const Script* script() const { return script_; }
  /// From now on, sends the script's text (EVAL) instead of its digest (EVALSHA).
  void spell_out() { spelt_out_ = true; }
  void write_to(std::string& wire) const;

 private:
  const Script* script_ = nullptr;
  bool spelt_out_ = false;
  std::int64_t count_ = 0;
  std::string arguments_;
  std::string key_;
  std::optional<Endpoint> master_;
};

}  // namespace ticktally::redis
