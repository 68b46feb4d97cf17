-- Removes the journal's records that no owner will need.
-- KEYS: a partition. ARGV: the owner's epoch; the mark before which no event is replayed.
-- Returns how many records are left.
local old = redis.call('ZCOUNT', journal, '-inf', '(' .. ARGV[2])
if old > 0 and not refuses(redis.call('HGET', meta, 'epoch'), ARGV[1]) then
  redis.call('ZREMRANGEBYRANK', journal, 0, old - 1)
  redis.call('HSET', meta, 'trimmed', ARGV[2])
end
return redis.call('ZCARD', journal)
