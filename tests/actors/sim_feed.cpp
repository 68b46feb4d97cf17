#include "tests/actors/sim_feed.hpp"

namespace ticktally::test {
namespace {

constexpr const char* only_master = "master";

}  // namespace

SimFeed::SimFeed(SimRedis& redis, async::Scope& scope, KeyInbox& inbox)
    : redis_(redis), scope_(scope), inbox_(inbox) {
  inbox_.uses_marks = redis_.allows_marks;
  redis_.feeds.push_back(this);
  scope_.spawn(keep_reading());
  scope_.spawn(keep_ticking());
}

SimFeed::~SimFeed() {
  std::erase(redis_.feeds, this);
}

void SimFeed::send(Message::Kind kind, KeyNotice notice) {
  if (connected_) {
    if (wire_.empty()) {
      sent_.notify();
    }
    wire_.push_back({kind, std::move(notice), now() + redis_.delay()});
  }
}

bool SimFeed::publish(const std::string& id, KeyEvent event) {
  send(Message::Kind::event, {id, event});
  return connected_;
}

std::vector<KeyNotice> SimFeed::cut(Duration time) {
  std::vector<KeyNotice> lost;
  if (connected_) {
    for (auto& message : std::exchange(wire_, {})) {
      if (message.kind == Message::Kind::event) {
        lost.push_back(std::move(message.notice));
      }
    }
    send(Message::Kind::closed);
  }
  connected_ = false;
  cut_ = true;
  first_mark_ = 0;
  refused_until_ = now() + time;
  return lost;
}

Subscription::Barrier SimFeed::ping() {
  send(Message::Kind::pong);
  return subscription_.ping(now());
}

async::Task<bool> SimFeed::barrier() {
  const auto number = ping();
  while (!subscription_.has_passed(number, now())) {
    co_await answered_.wait();
  }
  co_return !subscription_.answered(number).empty();
}

async::Task<> SimFeed::keep_reading() {
  while (true) {
    if (wire_.empty()) {
      co_await sent_.wait();
    } else {
      co_await sent_.wait_until(wire_.front().arrives);
    }
    for (; !wire_.empty() && wire_.front().arrives <= now(); wire_.pop_front()) {
      receive(wire_.front());
    }
    inbox_.wake();
    answered_.notify();
  }
}

void SimFeed::receive(const Message& message) {
  static const auto all_slots = std::make_shared<const Slots>(Slots{}.set());
  subscription_.received(only_master, message.kind == Message::Kind::pong ? 1 : 0, now());
  switch (message.kind) {
    case Message::Kind::subscribed:
      position_ = 0;
      wants_mark_ = true;
      inbox_.want_scan(all_slots.get());
      return inbox_.listening(true, true, 0);
    case Message::Kind::event:
      position_ += position_ != 0 ? 1 : 0;
      return inbox_.add(message.notice.id, message.notice.event, position_);
    case Message::Kind::mark:
      position_ = std::max(position_, message.notice.position);
      first_mark_ = earlier(first_mark_, position_);
      return inbox_.listening(true, true, position_of(mark_of(position_)));
    case Message::Kind::closed:
      subscription_.closed(only_master, now());
      inbox_.lost(all_slots);
      return inbox_.listening(false, false, 0);
    case Message::Kind::pong:
      return;
  }
}

async::Task<> SimFeed::keep_ticking() {
  const Subscription::Names masters{only_master};
  while (true) {
    if (!connected_ && now() >= refused_until_ &&
        !subscription_.follow(masters, now()).open.empty()) {
      redis_.sim.trace("a subscription opens");
      connected_ = true;
      cut_ = false;
      send(Message::Kind::subscribed);
      ping();
    }
    if (redis_.allows_marks && hears() &&
        (std::exchange(wants_mark_, false) || inbox_.take_mark_request())) {
      scope_.spawn(mark());
    }
    if (const auto scans = inbox_.scans(); scans.wanted > scans.done && !scanning_ && hears()) {
      scanning_ = true;
      scope_.spawn(scan());
    }
    co_await async::sleep(Duration{200});
  }
}

async::Task<> SimFeed::mark() {
  const auto publish_mark = [this] {
    redis_.sim.trace("a mark is sent");
    for (auto* feed : redis_.feeds) {
      feed->send(Message::Kind::mark, {.position = position_of(redis_.sim.now())});
    }
    return true;
  };
  try {
    co_await redis_.call(publish_mark);
  } catch (const Error&) {
    wants_mark_ |= position_ == 0;
  }
}

async::Task<> SimFeed::scan() {
  const auto number = inbox_.scans().wanted;
  const auto list_keys = [this] { return redis_.keys.scan(); };
  try {
    const auto ids = co_await redis_.call(list_keys);
    for (const auto& id : ids) {
      inbox_.add(id, KeyEvent::scanned);
    }
    inbox_.scan_ended(number);
  } catch (const Error&) {
    redis_.sim.trace("a scan has failed");
  }
  scanning_ = false;
}

}  // namespace ticktally::test
