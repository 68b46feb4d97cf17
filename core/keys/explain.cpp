#include "core/keys/explain.hpp"

#include <fmt/format.h>

#include <array>

#include "core/calendar/time_text.hpp"

namespace ticktally {
namespace {

constexpr std::array<std::pair<bool KeyLife::*, const char*>, 7> life_words{{
    {&KeyLife::written, "written"},
    {&KeyLife::retimed, "given a TTL"},
    {&KeyLife::restored, "restored"},
    {&KeyLife::removed, "deleted"},
    {&KeyLife::evicted, "evicted"},
    {&KeyLife::doubtful, "changed on another master"},
    {&KeyLife::before_gap, "a gap"},
}};

std::string events_text(const KeyEventLog& log) {
  std::vector<const char*> words;
  const auto add = [&](const KeyLife& life) {
    for (const auto& [flag, word] : life_words) {
      if (life.*flag) {
        words.push_back(word);
      }
    }
  };
  for (const auto& life : log.expired) {
    add(life);
    words.push_back("expired");
  }
  add(log.current);
  return words.empty() ? "nothing" : fmt::format("{}", fmt::join(words, ", "));
}

std::string timer_text(const std::optional<Timer>& timer) {
  if (!timer) {
    return "no timer";
  }
  const auto due = "a timer for " + format_time(timer->due);
  return timer->key == KeyState::armed
             ? due
             : fmt::format("{} in key state {}", due, static_cast<char>(timer->key));
}

}  // namespace

std::string explain(const StoredTimer& stored, const Evidence& evidence) {
  const auto& reading = evidence.reading;
  const auto key = reading.expires  ? "expires at " + format_time(*reading.expires)
                   : reading.exists ? "has no TTL"
                                    : "is missing";
  return fmt::format("had {}; heard {}; at {} the key {}; then heard {}", timer_text(stored.timer),
                     events_text(evidence.before), format_time(evidence.now), key,
                     events_text(evidence.around));
}

std::string explain(const TimerUpdate& update) {
  std::string text;
  for (const auto& occurrence : update.fired) {
    text += fmt::format("fires for {}, ", format_time(occurrence.due));
  }
  return text + "leaves " + timer_text(update.timer);
}

}  // namespace ticktally
