#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ticktally/time.hpp>

namespace ticktally {

/// How one attempt to deliver an event ended.
struct Outcome {
  enum class Kind {
    delivered,
    failed,       ///< A later attempt may work. This one counts against the rule's attempts.
    rejected,     ///< No attempt can work, so the event becomes a dead letter at once.
    unreachable,  ///< The receiver takes no events for now. The event waits, and spends no attempt.
  };

  Kind kind = Kind::delivered;
  /// What the receiver said, also on success, or else what went wrong. It is shown to operators,
  /// so text from outside goes through `without_secrets` and `as_reason` first.
  std::string reason;
  /// How long the receiver asked us to wait before the next attempt.
  Duration retry_after{};
  /// The server refused the login or has locked the account. Trying again soon can prolong that.
  bool login_refused = false;
  /// For a mail, the addresses on its envelope, unless `reason` names them. Otherwise empty.
  std::string recipient;
  /// Set only if this attempt got a mail to some recipients but not to all: the next attempt's
  /// `Event::reached`.
  std::string reached;
  /// When this event's next attempt is wanted, in place of the rule's backoff. Unlike
  /// `retry_after`, it says nothing of the receiver.
  std::optional<Duration> again_in;

  [[nodiscard]] bool reached_someone() const { return kind == Kind::delivered || !reached.empty(); }
};

/// Any bytes as one line of valid UTF-8, of 300 bytes at most.
std::string as_reason(std::string_view text);

/// Replaces each secret in `text` with `***`, in upper or lower case, and also where the end of the
/// text cuts it off. A secret of under six bytes is replaced only where it is a whole word.
std::string without_secrets(std::string_view text, const std::vector<std::string>& secrets);

}  // namespace ticktally
