#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/keys/key_event_log.hpp"

namespace ticktally {

/// The keys of one partition that wait to be compared with their timers, each once, with their
/// events. Whoever works on a key holds it, and new events of a held key are still recorded.
class PendingKeys {
 public:
  /// Where a key waits. Each queue has its oldest key first.
  enum class Queue : std::uint8_t {
    ready,
    refreshed,    ///< Its TTL was set again, which may need no write.
    unreachable,  ///< Its master is down.
    held,
  };

  using Filter = std::function<bool(const std::string& id)>;

  /// Records an event. With `may_wait`, a key that only got a new TTL goes to `refreshed`.
  /// For `may_be_deletion`, see `KeyLife`.
  void note(const KeyNotice& notice, bool may_wait = false, bool may_be_deletion = false);

  /// Holds up to `most` keys of a queue, and returns their ids.
  std::vector<std::string> hold_oldest(Queue queue, std::size_t most);

  /// Holds a key, whether or not it was waiting. If it is held already, this returns false and the
  /// key will wait again once it is released.
  bool hold(const std::string& id);

  /// Removes and returns the events of a held key so far.
  KeyEventLog take(const std::string& id);

  /// The events of a held key since `take`.
  KeyEventLog& news(const std::string& id) { return items_.at(id).log; }

  /// The gravest doubt that has been cast on a held key since `take`.
  [[nodiscard]] Doubt doubt(const std::string& id) const { return items_.at(id).doubt; }

  /// Makes a held key wait again once it is released. `log` goes before the events since `take`.
  void put_back(const std::string& id, KeyEventLog log);

  /// The key waits in `queue` if it has new events, was put back, or was never passed to `take`.
  void release(const std::string& id, Queue queue = Queue::ready);

  /// Moves the keys that pass the filter from `unreachable` to `ready`.
  void retry_unreachable(const Filter& reachable);

  /// Calls `KeyEventLog::cast` for the keys that pass the filter.
  void cast(Doubt doubt, const Filter& affected);

  [[nodiscard]] std::size_t size(Queue queue) const { return list_of(queue).size(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }

  /// Roughly the memory that it takes.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// How many keys that a scan has found are still here.
  [[nodiscard]] std::size_t scanned() const { return scanned_; }

  /// The earliest position of an event that is here, or that a key's holder may have removed.
  [[nodiscard]] EventPosition oldest() const;

 private:
  struct Item;
  using Slot = std::pair<const std::string, Item>;
  using List = std::list<Slot*>;

  struct Item {
    KeyEventLog log;
    EventPosition taken_from = 0;
    List::iterator place;
    std::uint32_t bytes = 0;
    Queue queue = Queue::ready;
    bool wanted = false;
    bool scanned = false;
    /// A holder has taken it since the scan found it, and has not put it back.
    bool compared = false;
    bool removed_elsewhere = false;
    Doubt doubt = Doubt::none;
  };

  /// A new key starts in `queue`.
  Slot& slot(const std::string& id, Queue queue);
  void move(Item& item, Queue queue);
  List& list_of(Queue queue) { return queues_.at(static_cast<std::size_t>(queue)); }
  [[nodiscard]] const List& list_of(Queue queue) const {
    return queues_.at(static_cast<std::size_t>(queue));
  }

  std::unordered_map<std::string, Item> items_;
  std::array<List, 4> queues_;
  std::size_t bytes_ = 0;
  std::size_t scanned_ = 0;
};

}  // namespace ticktally
