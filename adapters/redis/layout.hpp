#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ticktally/config.hpp>

#include "adapters/redis/client/command.hpp"
#include "core/timers/timer.hpp"

/// The names of the engine's own keys, which docs/storage.md describes. The keys of one script
/// share a hash tag, and so a cluster slot.
namespace ticktally::redis {

inline constexpr int format_version = 1;
/// Each rule's timers are spread over this many partitions, by `partition_of(id, partitions)`.
inline constexpr int partitions = 16;

/// What every key of the engine's own starts with.
std::string own_prefix(std::string_view name_space);

std::string format_key(std::string_view name_space);
std::string hints_key(std::string_view name_space);

/// The Pub/Sub channel of the marks.
std::string marks_channel(std::string_view name_space);

/// What the name of a key event's channel starts with, before the key.
std::string keyspace_channel(int database);

std::string pace_subject(std::string_view rule, std::string_view action);

/// Of a `per_second`. The subject is `mail`, or the `pace_subject` of a webhook.
std::string pace_key(std::string_view name_space, std::string_view subject);

/// Of the counts behind `mail.per_day`.
std::string daily_mail_key(std::string_view name_space);

/// What the format hash's field for one of a rule's named actions starts with, before the name.
std::string action_field(std::string_view rule);

/// The first command to Redis. It records the format and the file's rules and counters, or fails if
/// Redis holds another format.
Command greeting(const Config& config);

/// The keys of one partition, in the order in which the timers' prelude names them.
enum class PartitionKey {
  meta,
  due,
  timers,
  states,
  queue,
  entries,
  leases,
  dead,
  letters,
  named,
  spent,
  marks,
  letter_names,
  history,
  withdrawn,
  spill,
  journal
};

/// Copies share the names, which take about 25 KB.
class RuleKeys {
 public:
  /// A named action has its own queue and dead letters, with their own `meta`, and shares the other
  /// keys with its rule. Its partitions end with one more key: the rule's `meta`.
  RuleKeys(std::string_view name_space, std::string_view rule, std::string_view action = {});

  [[nodiscard]] const std::vector<std::string>& of(int partition) const {
    return partitions_->at(static_cast<std::size_t>(partition));
  }
  [[nodiscard]] const std::string& of(int partition, PartitionKey key) const {
    return of(partition).at(static_cast<std::size_t>(key));
  }
  [[nodiscard]] const std::string& owner() const { return owner_; }

  /// A key of any of the rule's named actions.
  [[nodiscard]] std::string of_action(std::string_view action, int partition,
                                      PartitionKey key) const;

  /// The state of the rule's `source`, and the rows of one partition that the source has seen.
  [[nodiscard]] std::string source() const;
  [[nodiscard]] std::string rows(int partition) const;

  /// The event id of one of the rule's occurrences.
  [[nodiscard]] std::string event_of(std::string_view id, Time due, std::string_view action) const;
  [[nodiscard]] std::string event_of(const Occurrence& occurrence) const {
    return event_of(occurrence.id, occurrence.due, occurrence.action);
  }

 private:
  std::string name_space_;
  std::string rule_;
  std::shared_ptr<const std::vector<std::vector<std::string>>> partitions_;
  std::string owner_;
};

/// The keys of one counter, in the order in which the counters' prelude names them.
enum class CounterKey { live, sealed, batch, once };

/// The first key is the application's `hash`. The others lie in the same cluster slot.
std::vector<std::string> counter_keys(std::string_view name_space, std::string_view counter,
                                      std::string_view hash);

/// Of the members of one field, in the same slot.
std::string members_key(const std::vector<std::string>& counter_keys, std::string_view field);

inline constexpr int slot_count = 16384;

bool has_hash_tag(std::string_view key);

/// The cluster slot of a key.
int slot_of(std::string_view key);

}  // namespace ticktally::redis
