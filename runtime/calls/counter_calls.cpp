#include "runtime/calls/counter_calls.hpp"

#include <fmt/core.h>

#include "core/async/clock.hpp"
#include "core/calendar/time_text.hpp"
#include "core/limits.hpp"
#include "runtime/calls/checked_id.hpp"

namespace ticktally::calls {

Error bad_step(std::string_view name) {
  return {Fault::invalid, fmt::format("{}: expected a whole number of up to 63 bits", name)};
}

CounterTarget::CounterTarget(const CounterShape& shape, std::string_view column,
                             std::string_view bucket)
    : shape_(shape),
      column_(shape.column_named(column)),
      bucket_(shape.bucket_named(bucket, async::wall_time())),
      names_bucket_(!bucket.empty()) {}

std::string CounterTarget::field_of(const std::string& id) const {
  return shape_.field_of(checked_id(id), bucket_, column_);
}

std::vector<std::string> CounterTarget::fields_of(std::span<const std::string> ids,
                                                  std::size_t most) const {
  if (ids.size() > most) {
    throw Error{Fault::too_large, fmt::format("{} ids at most", most)};
  }
  std::vector<std::string> fields;
  for (const auto& id : ids) {
    fields.push_back(field_of(id));
  }
  return fields;
}

NewAddition::NewAddition(const CounterTarget& target, std::size_t steps,
                         std::string_view idempotency_key)
    : target_(target), addition_{.idempotency_key = std::string{idempotency_key}} {
  constexpr std::size_t key_bytes = 255;
  if (steps > limits::batch_items) {
    throw Error{Fault::too_large, fmt::format("{} ids at most", limits::batch_items)};
  }
  if (idempotency_key.size() > key_bytes) {
    throw Error{Fault::invalid, fmt::format("an Idempotency-Key has {} bytes at most", key_bytes)};
  }
  addition_.steps.reserve(steps);
}

void NewAddition::add(const std::string& id, std::int64_t step, std::string_view name) {
  require_sum();
  if (target_.column().scale > 0) {
    add_decimal(id, std::to_string(step), name);
  } else if (step == INT64_MIN) {
    throw bad_step(name);
  } else {
    push(id, {.by = step});
  }
}

Sum NewAddition::add_decimal(const std::string& id, std::string_view step, std::string_view name) {
  require_sum();
  const auto scale = target_.column().scale;
  if (scale == 0) {
    throw Error{Fault::invalid, fmt::format("{}; a decimal step needs a column with `scale`",
                                            bad_step(name).what())};
  }
  const auto units = parse_decimal(step, scale);
  if (!units || !fits_64_bits(*units)) {
    throw Error{Fault::invalid,
                fmt::format("{}: expected a number of up to 18 digits, with {} decimal places at "
                            "most, as `scale` says",
                            name, scale)};
  }
  push(id, {.value = format_decimal(*units, scale)});
  return *units;
}

// Only the table tells a column of times from one of numbers, so the flush has the last word.
void NewAddition::write(const std::string& id, const std::string& value) {
  const auto& column = target_.column();
  if (column.merge == Merge::sum) {
    throw Error{Fault::invalid, fmt::format("value: {} is a sum, which takes a step", column.name)};
  }
  redis::Addition::Step step{.value = value, .merge = column.merge};
  if (column.merge == Merge::last) {
    if (value.size() > limits::counter_value_bytes || !is_clean_text(value)) {
      throw Error{Fault::invalid, fmt::format("value: expected up to {} bytes of UTF-8 without NUL",
                                              limits::counter_value_bytes)};
    }
  } else if (const auto number = parse_decimal(value, largest_scale)) {
    step.value = format_decimal(*number, largest_scale);
  } else if (const auto time =
                 value.find(':') != std::string::npos ? read_moment(value) : std::nullopt) {
    step.value = format_time(*time);
  } else {
    throw Error{Fault::invalid,
                "value: expected a number with up to 9 decimal places, or a time in RFC 3339"};
  }
  push(id, std::move(step));
}

void NewAddition::require_sum() const {
  if (target_.column().merge != Merge::sum) {
    throw Error{Fault::invalid, fmt::format("{} is no sum, so it takes a value and not a step",
                                            target_.column().name)};
  }
}

void NewAddition::push(const std::string& id, redis::Addition::Step step) {
  step.field = target_.field_of(id);
  // A request that is sent again after midnight is still the same request.
  if (!addition_.idempotency_key.empty() && !target_.bucket().empty() && !target_.names_bucket()) {
    addition_.identity += fmt::format("{}:{}:{}:{}:{};", id.size(), id, target_.column().name,
                                      step.by, step.value.value_or(""));
  }
  addition_.steps.push_back(std::move(step));
}

Member::Member(actors::CounterContext& counter, std::string name)
    : counter_(counter), name_(std::move(name)) {
  const auto settings = counter.settings();
  if (!settings->counter.members) {
    throw Error{Fault::invalid, fmt::format("the counter {} has no `members`", counter.name)};
  }
  // A signature separates the member from the id by a line feed.
  if (name_.empty() || name_.size() > limits::id_bytes || name_.find('\n') != std::string::npos) {
    throw Error{Fault::invalid,
                fmt::format("member: expected 1 to {} bytes on one line", limits::id_bytes)};
  }
  keep_ = settings->counter.members->keep;
}

async::Task<std::vector<bool>> Member::is_of(const std::vector<std::string>& fields) const {
  return counter_.members.has(fields, name_, keep_);
}

async::Task<Membership> Member::apply(const CounterTarget& target, std::string id,
                                      std::optional<bool> wanted) const {
  if (target.column().merge != Merge::sum || target.column().scale > 0) {
    throw Error{Fault::invalid, "column: members need a sum of whole numbers"};
  }
  const std::vector fields{target.field_of(id)};
  Membership state;
  if (wanted) {
    const actors::CounterWrite under_way{counter_};
    if (under_way.is_refused()) {
      throw Error{Fault::unavailable, actors::CounterWrite::refusal};
    }
    state.member = *wanted;
    state.changed = co_await counter_.members.set(fields.front(), name_, *wanted, keep_);
    counter_.metrics.steps += state.changed ? 1 : 0;
  } else {
    const auto found = co_await is_of(fields);
    state.member = found.front();
  }
  co_return state;
}

const FieldCount& readable(const FieldCount& count) {
  if (!count.fault.empty()) {
    throw Error{Fault::conflict, count.fault};
  }
  return count;
}

async::Future<sql::Top> top_of(const actors::CounterContext& counter, const CounterTarget& target,
                               std::int64_t limit) {
  if (limit < 1 || limit > static_cast<std::int64_t>(most_ids_read)) {
    throw Error{Fault::invalid, fmt::format("top: expected a number from 1 to {}", most_ids_read)};
  }
  return counter.settings()->sql->database.top(
      counter.stored_name,
      {target.column().name, target.bucket(), static_cast<std::size_t>(limit)});
}

async::Task<std::vector<sql::Parked>> counter_letters(const actors::CounterContext& counter,
                                                      sql::Database& database, std::string id,
                                                      redis::ListPosition after, std::size_t most) {
  constexpr std::size_t scanned_at_once = 5000;
  const auto& shape = counter.shape;
  const bool scan = !id.empty() && shape.has_many_fields();
  sql::LetterQuery query{after.time, after.member, scan ? scanned_at_once : most};
  std::vector<sql::Parked> letters;
  if (!id.empty() && !scan) {
    try {
      query.field = shape.field_of(id, "", 0);
    } catch (const Error&) {
      co_return letters;  // The list spans all counters, and this one can have no such id.
    }
  }
  for (;;) {
    const auto found = co_await database.letters(counter.stored_name, query);
    for (const auto& letter : found) {
      const auto address = shape.read(letter.increment.field);
      if (letters.size() < most && (!scan || (address && shape.id_of(*address) == id))) {
        letters.push_back(letter);
      }
    }
    if (letters.size() == most || found.size() < query.most) {
      co_return letters;
    }
    query.after = found.back().created;
    query.after_letter = found.back().letter;
  }
}

}  // namespace ticktally::calls
