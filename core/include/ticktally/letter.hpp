#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ticktally/time.hpp>

namespace ticktally {

/// A dead letter: an occurrence that was not delivered, or an increment that was not counted.
struct Letter {
  struct OfTimer {
    std::string event;
    std::string action;
    Time due;
    /// Attempts that have failed.
    int attempts = 0;
    /// Its timer has been cancelled since.
    bool cancelled = false;
    /// JSON text; `null` also if the data is damaged.
    std::string data;
  };

  struct OfCounter {
    std::string field;
    std::string value;
    /// It came back in a rollback of Redis, and may have been counted before.
    bool outside_totals = false;
  };

  /// Names the letter in a retry or a drop.
  std::string letter;
  /// Of its rule or counter.
  std::string name;
  /// None for a field that does not match the counter's `field`.
  std::optional<std::string> id;
  std::string reason;
  Time died;
  /// It has exactly one of these.
  std::optional<OfTimer> timer;
  std::optional<OfCounter> counter;
};

struct LetterPage {
  /// Name by name, and oldest first.
  std::vector<Letter> letters;
  /// Empty on the last page.
  std::string next;
};

}  // namespace ticktally
