-- Makes someone a member of a field or no member, and adds 1 or -1 to the field if that is new.
-- KEYS: a counter's keys, then the field's members, scored by when they joined.
-- ARGV: the field; the member; 1 to join or -1 to leave; for how many milliseconds a member is
-- kept, or 0 for ever.
-- Returns 1 if anything has changed, else 0.
local members, field, member, joins = KEYS[5], ARGV[1], ARGV[2], ARGV[3] == '1'
local now, keep = now_ms(), tonumber(ARGV[4])
local forgotten = keep > 0 and now - keep or 0
if (tonumber(redis.call('ZSCORE', members, member) or 0) > forgotten) == joins then
  require_master()
  return 0
end
-- First, since only this write can be refused.
redis.call('HINCRBY', live, field, ARGV[3])
if not joins then
  redis.call('ZREM', members, member)
  return 1
end
redis.call('ZADD', members, now, member)
if keep == 0 then
  redis.call('PERSIST', members)
  return 1
end
redis.call('PEXPIRE', members, ARGV[4])
local old = redis.call('ZCOUNT', members, '-inf', forgotten)
if old > 0 then
  redis.call('ZREMRANGEBYRANK', members, 0, math.min(old, 100) - 1)
end
return 1
