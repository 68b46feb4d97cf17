#include "core/keys/pending_keys.hpp"

#include <algorithm>
#include <utility>

namespace ticktally {
namespace {

/// Roughly the memory that a key takes, apart from its id.
constexpr std::size_t item_bytes = 200;

}  // namespace

void PendingKeys::note(const KeyNotice& notice, bool may_wait, bool may_be_deletion) {
  const bool refresh = may_wait && notice.event == KeyEvent::retimed;
  auto& item = slot(notice.id, refresh ? Queue::refreshed : Queue::ready).second;
  if (notice.event == KeyEvent::expired) {
    item.log.current.may_be_deletion = may_be_deletion;
    item.bytes += sizeof(KeyLife);
    bytes_ += sizeof(KeyLife);
  }
  item.log.add(notice.event, notice.position);
  item.removed_elsewhere |= notice.event == KeyEvent::removed_elsewhere;
  // The holder may move the event from `news` into a commit, which has yet to go in.
  if (item.queue == Queue::held) {
    item.taken_from = earlier(item.taken_from, notice.position);
  }
  if (notice.event == KeyEvent::scanned) {
    scanned_ += std::exchange(item.scanned, true) ? 0 : 1;
    item.compared = false;
  }
  // The holder of a key accounts for the events that it causes itself.
  item.wanted |= item.queue != Queue::held || notice.event == KeyEvent::scanned ||
                 notice.event == KeyEvent::touched || notice.event == KeyEvent::removed_elsewhere;
  if (item.queue == Queue::refreshed && notice.event != KeyEvent::retimed) {
    move(item, Queue::ready);
  }
}

std::vector<std::string> PendingKeys::hold_oldest(Queue queue, std::size_t most) {
  std::vector<std::string> ids;
  for (auto& list = list_of(queue); !list.empty() && ids.size() < most;) {
    auto& [id, item] = *list.front();
    ids.push_back(id);
    move(item, Queue::held);
  }
  return ids;
}

bool PendingKeys::hold(const std::string& id) {
  auto& item = slot(id, Queue::ready).second;
  const bool was_free = item.queue != Queue::held;
  item.wanted = true;
  move(item, Queue::held);
  return was_free;
}

KeyEventLog PendingKeys::take(const std::string& id) {
  auto& item = items_.at(id);
  item.wanted = false;
  item.compared = true;
  item.doubt = Doubt::none;
  item.taken_from = earlier(item.taken_from, item.log.first);
  return std::exchange(item.log, {});
}

void PendingKeys::put_back(const std::string& id, KeyEventLog log) {
  auto& item = items_.at(id);
  log.cast(item.doubt);
  log.append(item.log);
  item.log = std::move(log);
  item.wanted = true;
  item.compared = false;
}

void PendingKeys::release(const std::string& id, Queue queue) {
  const auto found = items_.find(id);
  auto& item = found->second;
  item.taken_from = 0;
  if (item.scanned && item.compared) {
    item.scanned = false;
    --scanned_;
  }
  if (item.wanted || item.log.events() > 0) {
    const bool must_compare = std::exchange(item.wanted, true) && queue == Queue::refreshed;
    return move(item, must_compare ? Queue::ready : queue);
  }
  bytes_ -= item.bytes;
  list_of(item.queue).erase(item.place);
  items_.erase(found);
}

void PendingKeys::retry_unreachable(const Filter& reachable) {
  auto& list = list_of(Queue::unreachable);
  for (auto next = list.begin(); next != list.end();) {
    auto& [id, item] = **next++;
    if (reachable(id)) {
      move(item, Queue::ready);
    }
  }
}

void PendingKeys::cast(Doubt doubt, const Filter& affected) {
  for (auto& [id, item] : items_) {
    // Any master may have been the one that said `del` for a key outside its slots.
    if (affected(id) || (doubt == Doubt::gap && item.removed_elsewhere)) {
      item.log.cast(doubt);
      item.doubt = std::max(item.doubt, doubt);
    }
  }
}

EventPosition PendingKeys::oldest() const {
  EventPosition oldest = 0;
  for (const auto& [id, item] : items_) {
    oldest = earlier(oldest, earlier(item.taken_from, item.log.first));
  }
  return oldest;
}

PendingKeys::Slot& PendingKeys::slot(const std::string& id, Queue queue) {
  const auto [found, added] = items_.try_emplace(id);
  if (added) {
    auto& item = found->second;
    item.bytes = static_cast<std::uint32_t>(item_bytes + id.size());
    item.queue = queue;
    item.place = list_of(queue).insert(list_of(queue).end(), &*found);
    bytes_ += item.bytes;
  }
  return *found;
}

void PendingKeys::move(Item& item, Queue queue) {
  list_of(queue).splice(list_of(queue).end(), list_of(item.queue), item.place);
  item.queue = queue;
}

}  // namespace ticktally
