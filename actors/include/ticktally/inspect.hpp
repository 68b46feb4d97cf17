#pragma once

/// Lets CAF's inspectors print, save and load the public messages. CAF 0.17 and 1.x each lack some
/// of the members' types, so an inspector sees a plain form: a time or a duration in milliseconds,
/// a date in days since 1970, and an enum as its number.

#include <caf/deep_to_string.hpp>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include <ticktally/caf_compat.hpp>
#include <ticktally/time.hpp>

#if CAF_VERSION_MAJOR >= 1
#define TICKTALLY_PUBLIC_MESSAGE(block, type) CAF_ADD_TYPE_ID(block, (type))
#else
#include <caf/meta/load_callback.hpp>
#include <caf/meta/type_name.hpp>

#define TICKTALLY_PUBLIC_MESSAGE(block, type)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and names.
/// Defines `inspect` for a struct. It does not compile unless it names every member, in order.
#define TICKTALLY_INSPECT(type, ...)                                                    \
  template <class Inspector>                                                            \
  compat::InspectResult<Inspector> inspect(Inspector& inspector, type& whole) {         \
    auto& [__VA_ARGS__] = whole;                                                        \
    return compat::inspect_members(inspector, whole, #type, #__VA_ARGS__, __VA_ARGS__); \
  }
#define TICKTALLY_INSPECT_EMPTY(type)                                           \
  template <class Inspector>                                                    \
  compat::InspectResult<Inspector> inspect(Inspector& inspector, type& whole) { \
    return compat::inspect_members(inspector, whole, #type, "");                \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace ticktally::compat {

/// `of` gives a member's plain form, and `back` the member.
template <class T>
struct Plain {
  static T of(const T& value) { return value; }
  static T back(T value) { return value; }
};

template <class T>
requires std::is_enum_v<T>
struct Plain<T> {
  static std::int32_t of(T value) { return static_cast<std::int32_t>(value); }
  static T back(std::int32_t number) { return static_cast<T>(number); }
};

template <>
struct Plain<Duration> {
  static std::int64_t of(Duration time) { return time.count(); }
  static Duration back(std::int64_t ms) { return Duration{ms}; }
};

template <>
struct Plain<Time> {
  static std::int64_t of(Time time) { return time.time_since_epoch().count(); }
  static Time back(std::int64_t ms) { return Time{Duration{ms}}; }
};

template <>
struct Plain<Date> {
  static std::int64_t of(Date date) {
    return std::chrono::sys_days{date}.time_since_epoch().count();
  }
  static Date back(std::int64_t days) { return std::chrono::sys_days{std::chrono::days{days}}; }
};

/// A list of none or one.
template <class T>
struct Plain<std::optional<T>> {
  using List = std::vector<decltype(Plain<T>::of(std::declval<T>()))>;

  static List of(const std::optional<T>& value) {
    return value ? List{Plain<T>::of(*value)} : List{};
  }
  static std::optional<T> back(List list) {
    return list.empty() ? std::nullopt : std::optional{Plain<T>::back(std::move(list.front()))};
  }
};

#if CAF_VERSION_MAJOR >= 1
template <class Inspector>
using InspectResult = bool;
#else
template <class Inspector>
using InspectResult = typename Inspector::result_type;
#endif

/// `names` has those of the members, each but the last followed by a comma and a space.
template <class Inspector, class Whole, class... Members>
InspectResult<Inspector> inspect_members(Inspector& inspector, [[maybe_unused]] Whole& whole,
                                         const char* type, [[maybe_unused]] std::string_view names,
                                         Members&... members) {
  const auto inspect_plain = [&](auto... plain) {
    const auto load = [&] { ((members = Plain<Members>::back(std::move(plain))), ...); };
#if CAF_VERSION_MAJOR >= 1
    [[maybe_unused]] const auto next_name = [&] {
      const auto name = names.substr(0, names.find(','));
      names.remove_prefix(std::min(name.size() + 2, names.size()));
      return name;
    };
    // Braces, since they evaluate from left to right.
    std::tuple<decltype(inspector.field(names, plain))...> fields{
        inspector.field(next_name(), plain)...};
    const bool done = std::apply(
        [&](auto&... each) { return inspector.object(whole).pretty_name(type).fields(each...); },
        fields);
    if (done && Inspector::is_loading) {
      load();
    }
    return done;
#else
    return inspector(caf::meta::type_name(type), plain..., caf::meta::load_callback([&] {
                       load();
                       return caf::error{};
                     }));
#endif
  };
  return inspect_plain(Plain<Members>::of(members)...);
}

}  // namespace ticktally::compat
