#include "adapters/redis/timers/feed_sources.hpp"

#include <algorithm>

#include "adapters/redis/client/client.hpp"
#include "adapters/redis/layout.hpp"
#include "core/text/number.hpp"

namespace ticktally::redis {

class FeedSources::Listener : public Link::Listener {
 public:
  Listener(std::weak_ptr<FeedSources> sources, std::string name, std::uint64_t number)
      : sources_(std::move(sources)), name_(std::move(name)), number_(number) {}

  std::size_t received(Replies replies) override {
    const auto sources = sources_.lock();
    return sources ? sources->received(name_, number_, replies) : 0;
  }

  void closed(const std::string& reason, bool /*silent*/) override {
    if (const auto sources = sources_.lock()) {
      sources->closed(name_, number_, reason);
    }
  }

 private:
  std::weak_ptr<FeedSources> sources_;
  std::string name_;
  std::uint64_t number_;
};

FeedSources::FeedSources(Client& client, std::string marks_channel)
    : channel_prefix(keyspace_channel(client.servers().url_of({}).database)),
      client_(client),
      marks_channel_(std::move(marks_channel)) {}

std::shared_ptr<KeyInbox> FeedSources::inbox_for(const std::string& stored_name,
                                                 const KeyMatcher& matcher) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [watch, channel] : routes_) {
    if (watch.stored_name == stored_name &&
        watch.matcher.pattern().glob() == matcher.pattern().glob()) {
      return watch.inbox;
    }
  }
  auto inbox = std::make_shared<KeyInbox>(partitions, budget_);
  routes_.push_back({{stored_name, matcher, inbox}});
  return inbox;
}

std::vector<Watch> FeedSources::watches() {
  const std::scoped_lock lock{mutex_};
  std::vector<Watch> all;
  for (const auto& route : routes_) {
    all.push_back(route.watch);
  }
  return all;
}

bool FeedSources::is_empty() {
  const std::scoped_lock lock{mutex_};
  return routes_.empty();
}

std::vector<Watch> FeedSources::unsubscribed() {
  const std::scoped_lock lock{mutex_};
  std::vector<Watch> fresh;
  for (const auto& route : routes_) {
    if (route.channel.empty()) {
      fresh.push_back(route.watch);
    }
  }
  return fresh;
}

void FeedSources::subscribe(const std::vector<Watch>& watches,
                            const std::vector<std::string>& globs) {
  const std::scoped_lock lock{mutex_};
  for (std::size_t i = 0; i < watches.size(); ++i) {
    auto& route = *std::ranges::find(routes_, watches[i].inbox,
                                     [](const Route& one) { return one.watch.inbox; });
    route.channel = channel_prefix + globs[i];
    by_channel_[route.channel].push_back(&route);
  }
  follow_topology();
  if (!watches.empty()) {
    for (auto& [name, source] : sources_) {
      update_subscriptions(source);
    }
    tell_inboxes();
  }
}

void FeedSources::use_marks(bool use) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(uses_marks_, use) != use) {
    for (auto& [name, source] : sources_) {
      for (auto& [route, position] : source.positions) {
        position = 0;
      }
      update_subscriptions(source);
    }
    tell_inboxes();
  }
}

bool FeedSources::take_mark_request() {
  const std::scoped_lock lock{mutex_};
  bool wanted = std::exchange(wants_mark_, false);
  for (const auto& route : routes_) {
    wanted |= route.watch.inbox->take_mark_request();
  }
  return wanted;
}

async::Future<Heard> FeedSources::barrier() {
  const std::scoped_lock lock{mutex_};
  follow_topology();
  auto future = barriers_.emplace_back(ping(), async::Promise<Heard>{}).second.future();
  pass_barriers();
  return future;
}

Heard FeedSources::heard() {
  const std::scoped_lock lock{mutex_};
  return heard_of(subscription_.heard(async::real_clock().now()));
}

Heard FeedSources::heard_of(const Subscription::Names& names) const {
  Heard heard{topology_};
  for (const auto& name : names) {
    heard.masters.push_back(sources_.at(name).master);
  }
  return heard;
}

void FeedSources::tick() {
  const auto now = async::real_clock().now();
  const std::scoped_lock lock{mutex_};
  if (std::exchange(heard_from_other_master_, false)) {
    client_.servers().doubt();
  }
  drop_unused_routes();
  follow_topology();
  if (now >= next_resubscribe_) {
    next_resubscribe_ = now + std::chrono::seconds{5};
    for (auto& [name, source] : sources_) {
      update_subscriptions(source);
      const auto unmarked = [](const auto& one) { return one.second == 0; };
      wants_mark_ |= std::ranges::any_of(source.positions, unmarked);
    }
  }
  if (now >= next_ping_) {
    ping();
  }
  pass_barriers();
}

void FeedSources::end() {
  const std::scoped_lock lock{mutex_};
  sources_.clear();
  barriers_.clear();
}

void FeedSources::drop_unused_routes() {
  for (auto next = routes_.begin(); next != routes_.end();) {
    const auto route = next++;
    if (route->watch.inbox.use_count() > 1) {
      continue;
    }
    for (auto& [name, source] : sources_) {
      source.positions.erase(&*route);
    }
    if (const auto found = by_channel_.find(route->channel); found != by_channel_.end()) {
      std::erase(found->second, &*route);
      if (found->second.empty()) {
        by_channel_.erase(found);
      }
    }
    routes_.erase(route);
    next_resubscribe_ = {};
  }
}

void FeedSources::follow_topology() {
  const auto now = async::real_clock().now();
  const auto before = std::exchange(topology_, client_.servers().known());
  if (!topology_) {
    return;
  }
  // A name that led to a master may lead to another server by now.
  if (const int demotions = client_.demotions; std::exchange(demotions_, demotions) != demotions) {
    while (!topology_->cluster() && !sources_.empty()) {
      subscription_.closed(sources_.begin()->first, now);
      close(std::string{sources_.begin()->first});
    }
  }
  Subscription::Names names;
  for (std::size_t i = 0; i < topology_->masters.size() && !by_channel_.empty(); ++i) {
    names.push_back(topology_->masters[i].text());
  }
  const auto steps = subscription_.follow(names, now);
  for (const auto& name : steps.close) {
    close(name);
  }
  for (const auto& name : steps.open) {
    open(topology_->masters.at(std::ranges::find(names, name) - names.begin()));
  }
  if (before != topology_ || !steps.open.empty()) {
    for (auto& [name, source] : sources_) {
      const auto slots = topology_->slots_of(source.master);
      // After a failover, other nodes may list the old master for a moment, without its slots. It
      // already says `del` for the keys that expire.
      const bool had_slots = std::exchange(source.has_slots, slots.any());
      if (const auto gone = source.slots & ~slots; had_slots && gone.any()) {
        const SlotDoubt doubt{slots.any() ? Doubt::slot_moved : Doubt::gap,
                              std::make_shared<const Slots>(gone)};
        for (const auto& [route, position] : source.positions) {
          route->watch.inbox->moved(doubt);
        }
      }
      source.slots = slots.any() ? slots : source.slots;
    }
    tell_inboxes();
  }
  if (!steps.open.empty()) {
    ping();
  }
}

void FeedSources::open(const Endpoint& master) {
  auto& source = sources_[master.text()];
  source.master = master;
  source.number = ++links_opened_;
  source.link.emplace(client_.io(), client_.servers().url_of(master),
                      std::make_shared<Listener>(weak_from_this(), master.text(), source.number));
  update_subscriptions(source);
}

void FeedSources::close(const std::string& name) {
  const auto closed = sources_.extract(name);
  const auto slots = std::make_shared<const Slots>(closed.mapped().slots);
  for (const auto& [route, position] : closed.mapped().positions) {
    if (slots->any()) {
      route->watch.inbox->lost(slots);
    }
  }
  tell_inboxes();
}

void FeedSources::update_subscriptions(Source& source) {
  // A channel that no rule needs any more stays: the released ACL has no PUNSUBSCRIBE.
  if (uses_marks_ && source.subscribed.insert(marks_channel_).second) {
    send(source, "PSUBSCRIBE", marks_channel_);
  }
  for (const auto& [channel, routes] : by_channel_) {
    if (source.subscribed.insert(channel).second) {
      send(source, "PSUBSCRIBE", channel);
    }
  }
  note_confirmed(source);
}

void FeedSources::note_confirmed(Source& source) {
  for (const auto& [channel, routes] : by_channel_) {
    for (auto* route : routes) {
      if (source.confirmed.contains(channel) && source.positions.emplace(route, 0).second) {
        route->watch.refusal.clear();
        route->watch.inbox->want_scan(source.slots.any() ? &source.slots : nullptr);
        wants_mark_ = true;
      }
    }
  }
}

void FeedSources::send(Source& source, std::string_view command, const std::string& channel) {
  Command words{command};
  if (!channel.empty()) {
    words.add(channel);
  }
  std::string wire;
  words.write_to(wire);
  source.link->write(wire, 1);
  source.asked.push_back(channel);
}

Subscription::Barrier FeedSources::ping() {
  const auto now = async::real_clock().now();
  next_ping_ = now + std::chrono::seconds{1};
  for (auto& [name, source] : sources_) {
    send(source, "PING", "");
  }
  return subscription_.ping(now);
}

void FeedSources::note_freeze() {
  const auto now = async::real_clock().now();
  const bool slept = now - std::exchange(last_awake_, now) > std::chrono::seconds{1};
  freezes_ += slept && !sources_.empty() && topology_->cluster() ? 1 : 0;
}

FeedSources::IdCheck FeedSources::begin_id_check() {
  const std::scoped_lock lock{mutex_};
  note_freeze();
  IdCheck check{freezes_};
  const bool woke = freezes_ != freezes_checked_;
  const auto heard = subscription_.heard(async::real_clock().now());
  for (const auto& [name, source] : sources_) {
    const bool is_new = !source.replication_id && std::ranges::find(heard, name) != heard.end();
    if (topology_->cluster() && (source.replication_id ? woke : is_new)) {
      check.masters.push_back(source.master);
    }
  }
  return check;
}

void FeedSources::end_id_check(const IdCheck& check, const std::vector<std::string>& ids) {
  const std::scoped_lock lock{mutex_};
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto name = check.masters[i].text();
    const auto found = sources_.find(name);
    if (found == sources_.end()) {
      continue;
    }
    auto& known = found->second.replication_id;
    if (!known || known->empty()) {
      known = ids[i];
    } else if (*known != ids[i]) {
      subscription_.closed(name, async::real_clock().now());
      close(name);
    }
  }
  freezes_checked_ = check.freezes;
  pass_barriers();
}

void FeedSources::pass_barriers() {
  note_freeze();
  if (freezes_ != freezes_checked_) {
    return;
  }
  const auto now = async::real_clock().now();
  for (; !barriers_.empty() && subscription_.has_passed(barriers_.front().first, now);
       barriers_.pop_front()) {
    barriers_.front().second.set(heard_of(subscription_.answered(barriers_.front().first)));
  }
}

void FeedSources::tell_inboxes() {
  for (const auto& route : routes_) {
    std::size_t masters = 0;
    auto least = UINT64_MAX;
    for (const auto& [name, source] : sources_) {
      if (const auto found = source.positions.find(&route); found != source.positions.end()) {
        ++masters;
        least = std::min(least, position_of(mark_of(found->second)));
      }
    }
    const bool all = topology_ && masters == topology_->masters.size();
    route.watch.inbox->uses_marks = uses_marks_;
    route.watch.inbox->listening(masters > 0, all, masters > 0 ? least : 0);
  }
}

void FeedSources::closed(const std::string& name, std::uint64_t number, const std::string& reason) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = sources_.find(name);
      found != sources_.end() && found->second.number == number) {
    client_.lost("the subscription to " + reason, found->second.master);
    subscription_.closed(name, async::real_clock().now());
    close(name);
    pass_barriers();
  }
}

}  // namespace ticktally::redis
