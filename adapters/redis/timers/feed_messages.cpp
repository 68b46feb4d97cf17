// The way from a message on a subscription to a rule's inbox. feed_sources.cpp keeps the links.

#include "adapters/redis/timers/feed_sources.hpp"

#include <algorithm>

#include "adapters/redis/client/client.hpp"
#include "adapters/redis/layout.hpp"
#include "core/text/number.hpp"

namespace ticktally::redis {
namespace {

std::optional<KeyEvent> classify(std::string_view event) {
  if (event == "expired") {
    return KeyEvent::expired;
  }
  if (event == "expire" || event == "persist") {
    return KeyEvent::retimed;
  }
  if (event == "del" || event == "rename_from" || event == "move_from") {
    return KeyEvent::removed;
  }
  if (event == "evicted") {
    return KeyEvent::evicted;
  }
  if (event == "restore") {
    return KeyEvent::restored;
  }
  // These arrive only if someone else has turned on their flags, and come beside another event.
  // The engine's own reads raise `keymiss`, so acting on it would loop for ever.
  if (event == "keymiss" || event == "new" || event == "overwritten" || event == "type_changed") {
    return std::nullopt;
  }
  return KeyEvent::written;
}

/// In an atomic slot migration, the target repeats each change before it owns the slot, and says
/// `del` for an expiry. But the slot may also be its own by now, so the key must be read.
/// `hears_expiry` says that the engine would hear the key's own master say `expired`. Only then can
/// it tell what a `del` means.
KeyEvent from_other_master(KeyEvent event, bool hears_expiry) {
  if (event == KeyEvent::expired || event == KeyEvent::evicted) {
    return event;
  }
  if (event == KeyEvent::removed && hears_expiry) {
    return KeyEvent::removed_elsewhere;
  }
  return event == KeyEvent::restored ? KeyEvent::moved : KeyEvent::touched;
}

}  // namespace

std::size_t FeedSources::received(const std::string& name, std::uint64_t number,
                                  const Replies& replies) {
  const std::scoped_lock lock{mutex_};
  const auto found = sources_.find(name);
  if (found == sources_.end() || found->second.number != number) {
    return 0;
  }
  auto& source = found->second;
  std::size_t answers = 0;
  std::size_t pongs = 0;
  std::vector<KeyInbox*> filled;
  for (const auto& reply : replies) {
    if (reply.size() != 4) {
      ++answers;
      pongs += !source.asked.empty() && source.asked.front().empty() ? 1 : 0;
      answered(source, reply);
    } else if (reply[1].text() == marks_channel_) {
      note_mark(source, reply[3].text());
    } else {
      note_event(source, reply, filled);
    }
  }
  for (auto* inbox : filled) {
    inbox->wake();
  }
  subscription_.received(name, pongs, async::real_clock().now());
  pass_barriers();
  return answers;
}

void FeedSources::answered(Source& source, const Reply& reply) {
  if (source.asked.empty() || (reply.failed() && source.asked.front().empty())) {
    throw Error{Fault::unavailable, "it answered: " + std::string{reply.text()}};
  }
  const auto channel = std::move(source.asked.front());
  source.asked.pop_front();
  if (channel.empty()) {
    return;
  }
  if (!reply.failed()) {
    source.confirmed.insert(channel);
    wants_mark_ = true;
    // Once for all the subscriptions that were asked for together.
    if (source.asked.empty() || source.asked.front().empty()) {
      note_confirmed(source);
      tell_inboxes();
    }
    return;
  }
  source.subscribed.erase(channel);
  next_resubscribe_ = std::min(next_resubscribe_, async::real_clock().now() + Duration{1000});
  if (const auto found = by_channel_.find(channel); found != by_channel_.end()) {
    for (auto* route : found->second) {
      route->watch.refusal = reply.text();
    }
  }
  // The subscriptions that were asked for together with this one may have been granted.
  if (source.asked.empty() || source.asked.front().empty()) {
    note_confirmed(source);
    tell_inboxes();
  }
}

void FeedSources::note_event(Source& source, const Reply& message, std::vector<KeyInbox*>& filled) {
  const auto found = by_channel_.find(message[1].text());
  const auto event = classify(message[3].text());
  if (found == by_channel_.end() || !event) {
    return;
  }
  const auto key = message[2].text().substr(channel_prefix.size());
  for (const auto* route : found->second) {
    const auto id = route->watch.matcher.id_of(key);
    const auto position = id ? source.positions.find(route) : source.positions.end();
    if (position == source.positions.end()) {
      continue;
    }
    const bool foreign = topology_->cluster() && topology_->master_of(key) != source.master;
    heard_from_other_master_ |= foreign;
    position->second += position->second != 0 ? 1 : 0;
    auto* inbox = route->watch.inbox.get();
    // A master without slots may have become a replica.
    inbox->add(
        *id,
        foreign ? from_other_master(*event, source.has_slots && inbox->scans().subscribed) : *event,
        position->second);
    if (std::ranges::find(filled, inbox) == filled.end()) {
      filled.push_back(inbox);
    }
  }
}

void FeedSources::note_mark(Source& source, std::string_view text) {
  const auto mark = position_of(Time{Duration{parse_integer<std::int64_t>(text).value_or(0)}});
  for (auto& [route, position] : source.positions) {
    position = uses_marks_ ? std::max(position, mark) : 0;
  }
  tell_inboxes();
}

}  // namespace ticktally::redis
