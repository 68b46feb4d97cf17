#include "adapters/redis/layout.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/crc.hpp>

#include "config/stored_name.hpp"
#include "core/text/hash.hpp"

namespace ticktally::redis {
namespace {

/// In the order of `PartitionKey`.
constexpr std::array partition_key_names{
    "meta",         "due",     "timers",    "states", "queue",  "entries",
    "leases",       "dead",    "letters",   "named",  "spent",  "marks",
    "letter_names", "history", "withdrawn", "spill",  "journal"};

/// The part of a key that Redis Cluster hashes.
std::string_view hashed_part(std::string_view key) {
  const auto open = key.find('{');
  const auto close = key.find('}', open);
  const bool tagged = close != std::string_view::npos && close > open + 1;
  return tagged ? key.substr(open + 1, close - open - 1) : key;
}

/// A hash tag for the slot of `key`. No tag can hold a closing brace: a number stands in then.
std::string tag_for(std::string_view key) {
  std::string tag{hashed_part(key)};
  for (int n = 0; tag.find('}') != std::string::npos || slot_of(tag) != slot_of(key); ++n) {
    tag = std::to_string(n);
  }
  return tag;
}

}  // namespace

std::string own_prefix(std::string_view name_space) {
  return fmt::format("{}:", name_space);
}

std::string format_key(std::string_view name_space) {
  return own_prefix(name_space) + "format";
}

std::string hints_key(std::string_view name_space) {
  return own_prefix(name_space) + "hints";
}

std::string marks_channel(std::string_view name_space) {
  return own_prefix(name_space) + "marks";
}

std::string keyspace_channel(int database) {
  return fmt::format("__keyspace@{}__:", database);
}

std::string pace_subject(std::string_view rule, std::string_view action) {
  return fmt::format("rule:{}{}{}", rule, action.empty() ? "" : ":action:", action);
}

std::string pace_key(std::string_view name_space, std::string_view subject) {
  return fmt::format("{}{}:pace", own_prefix(name_space), subject);
}

std::string daily_mail_key(std::string_view name_space) {
  return own_prefix(name_space) + "mail:day";
}

std::string action_field(std::string_view rule) {
  return fmt::format("action:{}:", rule);
}

Command greeting(const Config& config) {
  static const Script script{
#include "adapters/redis/scripts/greet.lua.inc"
  };
  Command command{script, std::array{format_key(config.redis.name_space)}};
  command.add(format_version).add(partitions);
  for (const auto& [name, rule] : config.timers) {
    command.add("rule:" + stored_name_of(name, rule));
    for (const auto& [action, settings] : rule.actions) {
      command.add(action_field(stored_name_of(name, rule)) + action);
    }
  }
  for (const auto& [name, counter] : config.counters) {
    command.add("counter:" + stored_name_of(name, counter));
  }
  return command;
}

RuleKeys::RuleKeys(std::string_view name_space, std::string_view rule, std::string_view action)
    : name_space_(name_space),
      rule_(rule),
      owner_(fmt::format("{}rule:{}:owner", own_prefix(name_space), rule)) {
  using enum PartitionKey;
  const auto names = std::make_shared<std::vector<std::vector<std::string>>>();
  partitions_ = names;
  for (int partition = 0; partition < partitions; ++partition) {
    auto& keys = names->emplace_back();
    for (const auto* name : partition_key_names) {
      keys.push_back(
          fmt::format("{}rule:{{{}:{}}}:{}", own_prefix(name_space), rule, partition, name));
    }
    if (!action.empty()) {
      keys.push_back(of(partition, meta));
      for (const auto key :
           {meta, queue, entries, leases, dead, letters, named, marks, letter_names, withdrawn}) {
        keys[static_cast<std::size_t>(key)] = of_action(action, partition, key);
      }
    }
  }
}

std::string RuleKeys::of_action(std::string_view action, int partition, PartitionKey key) const {
  return fmt::format("{}rule:{{{}:{}}}:action:{}:{}", own_prefix(name_space_), rule_, partition,
                     action, partition_key_names.at(static_cast<std::size_t>(key)));
}

std::string RuleKeys::source() const {
  return fmt::format("{}rule:{}:source", own_prefix(name_space_), rule_);
}

std::string RuleKeys::rows(int partition) const {
  return fmt::format("{}rule:{{{}:{}}}:rows", own_prefix(name_space_), rule_, partition);
}

std::string RuleKeys::event_of(std::string_view id, Time due, std::string_view action) const {
  // No rule has a dot in its name.
  return action.empty() ? event_id(name_space_, rule_, id, due)
                        : event_id(name_space_, fmt::format("{}.{}", rule_, action), id, due);
}

std::vector<std::string> counter_keys(std::string_view name_space, std::string_view counter,
                                      std::string_view hash) {
  const auto stem =
      fmt::format("{}counter:{}:{{{}}}:", own_prefix(name_space), counter, tag_for(hash));
  return {std::string{hash}, stem + "sealed", stem + "batch", stem + "once"};
}

std::string members_key(const std::vector<std::string>& counter_keys, std::string_view field) {
  const std::string_view sibling = counter_keys.back();
  return fmt::format("{}:members:{}", sibling.substr(0, sibling.rfind(':')), field);
}

bool has_hash_tag(std::string_view key) {
  return hashed_part(key).size() < key.size();
}

int slot_of(std::string_view key) {
  const auto part = hashed_part(key);
  boost::crc_xmodem_t crc;
  crc.process_bytes(part.data(), part.size());
  return static_cast<int>(crc.checksum()) % slot_count;
}

}  // namespace ticktally::redis
