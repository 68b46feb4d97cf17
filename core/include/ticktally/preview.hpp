#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ticktally/event.hpp>
#include <ticktally/time.hpp>

namespace ticktally {

/// What a timer will send next, after its rule's `lookup`.
struct TimerPreview {
  struct Mail {
    std::string from;
    std::string to;
    std::string subject;
    std::string text;
    std::string html;
  };

  struct NextAction {
    std::string action;
    /// Of the occurrence that the action serves.
    Time due;
    /// When the action happens, after its offset and the rule's window.
    Time time;
  };

  Event event;
  /// None unless the action sends a mail.
  std::optional<Mail> mail;
  /// Such as a variable that is empty.
  std::vector<std::string> warnings;
  /// Soonest first.
  std::vector<NextAction> next;
  /// All of it and more, as the route gives it.
  std::string json;
};

}  // namespace ticktally
