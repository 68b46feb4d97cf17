#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/keys/key_event_log.hpp"

namespace ticktally {

/// A doubt about the earlier events of the keys in some slots.
struct SlotDoubt {
  Doubt kind = Doubt::none;
  std::shared_ptr<const Slots> slots;
};

/// The recent key events of one partition, in order, packed into chunks of a few bytes an event.
/// Events stay after they have been read, so that a new owner can read them again.
class EventBuffer {
 public:
  struct Chunk {
    std::vector<KeyNotice> notices;
    SlotDoubt doubt;
    /// The events were heard before the reader's term began. The inbox sets this.
    bool replayed = false;
  };

  void add(std::string_view id, KeyEvent event, EventPosition position);

  /// `position` is the latest that has been heard.
  void add_doubt(SlotDoubt doubt, EventPosition position);

  /// Reads the next chunk, of which there must be one.
  Chunk read();

  void rewind() { next_ = first_; }
  void skip();

  /// Drops the chunks whose events all come before `position`, but with `keep_unread` none that is
  /// yet to be read.
  void trim(EventPosition position, bool keep_unread);

  /// Drops the oldest chunk, and returns the last position in it.
  EventPosition drop_oldest();

  /// Chunks are numbered. These are the numbers of the next to be read, and of the next to be made.
  [[nodiscard]] std::uint64_t next() const { return next_; }
  [[nodiscard]] std::uint64_t end() const { return first_ + chunks_.size(); }

  [[nodiscard]] std::size_t chunks() const { return chunks_.size(); }
  [[nodiscard]] std::size_t unread_chunks() const { return end() - next_; }
  [[nodiscard]] EventPosition oldest_unread() const;
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Packed {
    std::string bytes;
    SlotDoubt doubt;
    EventPosition least = 0;
    EventPosition greatest = 0;
  };

  Packed& begin_chunk();

  std::deque<Packed> chunks_;
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
  std::size_t bytes_ = 0;
  /// Whether the last chunk takes more events, and its last event.
  bool open_ = false;
  std::string last_id_;
  EventPosition last_position_ = 0;
};

}  // namespace ticktally
