#include "core/keys/event_buffer.hpp"

#include <algorithm>
#include <cstring>

namespace ticktally {
namespace {

// An event is one byte for its kind and the two flags below. Then come its position, as a step of
// two bytes from the previous one or in full, and its id, unless that is the previous one.
constexpr unsigned kind_bits = 0x0F;
constexpr unsigned full_position = 0x10;
constexpr unsigned new_id = 0x20;

constexpr std::size_t chunk_bytes = std::size_t{8} * 1024;

template <class Number>
void pack(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <class Number>
Number unpack(std::string_view& bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

}  // namespace

EventBuffer::Packed& EventBuffer::begin_chunk() {
  last_id_.clear();
  last_position_ = 0;
  bytes_ += sizeof(Packed);
  return chunks_.emplace_back();
}

void EventBuffer::add(std::string_view id, KeyEvent event, EventPosition position) {
  auto& chunk = open_ ? chunks_.back() : begin_chunk();
  auto& bytes = chunk.bytes;
  const auto size_before = bytes.size();
  const bool in_full = position - last_position_ > UINT16_MAX;
  const bool same_id = id == last_id_;
  bytes += static_cast<char>(static_cast<unsigned>(event) | (in_full ? full_position : 0) |
                             (same_id ? 0 : new_id));
  if (in_full) {
    pack(bytes, position);
  } else {
    pack(bytes, static_cast<std::uint16_t>(position - last_position_));
  }
  if (!same_id) {
    pack(bytes, static_cast<std::uint16_t>(id.size()));
    bytes += id;
    last_id_ = id;
  }
  last_position_ = position;
  chunk.least = earlier(chunk.least, position);
  chunk.greatest = std::max(chunk.greatest, position);
  bytes_ += bytes.size() - size_before;
  open_ = bytes.size() < chunk_bytes;
  if (!open_) {
    bytes.shrink_to_fit();
  }
}

void EventBuffer::add_doubt(SlotDoubt doubt, EventPosition position) {
  auto& chunk = begin_chunk();
  chunk.doubt = std::move(doubt);
  chunk.greatest = position;
  open_ = false;
}

EventBuffer::Chunk EventBuffer::read() {
  const auto& packed = chunks_.at(next_++ - first_);
  open_ &= next_ != end();
  Chunk chunk{.doubt = packed.doubt};
  KeyNotice notice;
  for (std::string_view rest = packed.bytes; !rest.empty();) {
    const unsigned head = unpack<std::uint8_t>(rest);
    notice.event = static_cast<KeyEvent>(head & kind_bits);
    notice.position = (head & full_position) != 0 ? unpack<EventPosition>(rest)
                                                  : notice.position + unpack<std::uint16_t>(rest);
    if ((head & new_id) != 0) {
      const auto size = unpack<std::uint16_t>(rest);
      notice.id = rest.substr(0, size);
      rest.remove_prefix(size);
    }
    chunk.notices.push_back(notice);
  }
  return chunk;
}

void EventBuffer::skip() {
  next_ = end();
  open_ = false;
}

void EventBuffer::trim(EventPosition position, bool keep_unread) {
  while (!chunks_.empty() && chunks_.front().greatest < position &&
         (first_ < next_ || !keep_unread)) {
    drop_oldest();
  }
}

EventPosition EventBuffer::drop_oldest() {
  const auto greatest = chunks_.front().greatest;
  bytes_ -= sizeof(Packed) + chunks_.front().bytes.size();
  chunks_.pop_front();
  next_ = std::max(next_, ++first_);
  open_ &= !chunks_.empty();
  return greatest;
}

EventPosition EventBuffer::oldest_unread() const {
  EventPosition oldest = 0;
  for (auto number = next_; number < end(); ++number) {
    oldest = earlier(oldest, chunks_[number - first_].least);
  }
  return oldest;
}

}  // namespace ticktally
