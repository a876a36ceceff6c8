-- The changes that wait in one session's draft, as the server has reported them.
local M = {}

local RANKS = { git = 1, output = 2 }

---@class galley.PlacedChange: galley.PlannedChange
---@field position integer

---@class galley.Draft
---@field changes table<string, galley.Change> By id
---@field repeats? galley.RepeatedEdit[]
---@field package plan? table<string, galley.PlacedChange> By id, in a large review
---@field package seen? table<string, galley.Seen> By id
local Draft = {}
Draft.__index = Draft

---@return galley.Draft
function M.new()
  return setmetatable({ changes = {} }, Draft)
end

---@param delta galley.DraftNotification
function Draft:apply(delta)
  for _, change in ipairs(delta.changed) do
    self.changes[change.id] = change
  end
  for _, id in ipairs(delta.removed) do
    self.changes[id] = nil
  end
  if delta.plan then
    self.plan, self.repeats = {}, delta.plan.repeats
    for position, planned in ipairs(delta.plan.order) do
      self.plan[planned.id] = vim.tbl_extend("error", planned, { position = position })
    end
  end
  if delta.seen then
    self.seen = {}
    for _, seen in ipairs(delta.seen) do
      self.seen[seen.id] = seen
    end
  end
end

--- Returns the changes sorted by name, with commits after the files, and git-ignored output last.
---@return galley.Change[]
function Draft:sorted_changes()
  local changes = vim.tbl_values(self.changes)
  table.sort(changes, function(a, b)
    local rank, other_rank = self:planned(a).position, self:planned(b).position
    if rank ~= other_rank then
      return rank < other_rank
    end
    return a.name < b.name
  end)
  return changes
end

--- Where a change comes in the review, and whether it is folded or part of a repeated edit.
---@param change galley.Change
---@return galley.PlacedChange
function Draft:planned(change)
  return (self.plan or {})[change.id] or { id = change.id, position = RANKS[change.kind] or 0 }
end

---@param change galley.Change
---@return galley.Seen
function Draft:seen_of(change)
  return (self.seen or {})[change.id] or { id = change.id, hunks = {}, whole = false }
end

--- The change that waits for one of the user's files.
---@param path string With links resolved
---@return galley.Change?
function Draft:change_of(path)
  for _, change in pairs(self.changes) do
    if (change.from or change.path) == path then
      return change
    end
  end
end

--- Counts the changes to review, which excludes git-ignored output.
---@return integer
function Draft:pending_count()
  local count = 0
  for _, change in pairs(self.changes) do
    count = count + (change.kind == "output" and 0 or 1)
  end
  return count
end

return M
