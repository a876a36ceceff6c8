-- One revision of a change, as the lines that are shown and the hunks that are decided on.
local text = require("galley.util.text")

local M = {}

---@class galley.Proposal: galley.ChangeResponse
---@field old string[]
---@field new string[]
---@field ending string
---@field has_eol boolean
---@field seen_before? integer[] The hunks, from 0, that had been seen when this was shown
local Proposal = {}
Proposal.__index = Proposal

--- CRs are hidden only if both sides have them, so that a change of endings shows.
---@param content galley.ChangeResponse
---@return string
local function ending_of(content)
  local is_dos = text.is_dos(content.before .. " " .. content.after)
  return is_dos and "\r\n" or "\n"
end

---@param content galley.ChangeResponse
---@return galley.Proposal
function M.new(content)
  local self = setmetatable(content, Proposal) --[[@as galley.Proposal]]
  local had_eol
  self.ending = ending_of(content)
  self.old, had_eol = text.split(content.before, self.ending)
  self.new, self.has_eol = text.split(content.after, self.ending)
  if self:has_two_sides() and had_eol ~= self.has_eol then
    local verb = had_eol and "loses" or "gains"
    self.description =
      vim.trim(("%s\nThe last line %s its newline."):format(self.description, verb))
  end
  return self
end

--- Whether there is anything to compare. A conflict shows its markers instead.
---@return boolean
function Proposal:has_two_sides()
  return self.before ~= "" and self.after ~= "" and not self.change.conflict
end

--- The lines to show: the new text, the old text of an emptied file, or else the description.
---@return string[]
function Proposal:lines()
  if not self.change.hasText then
    return text.lines(self.description)
  end
  return self.after == "" and self.old or self.new
end

--- The first and last row that a hunk covers. A pure deletion gets the row after it.
---@param index integer
---@param is_old? boolean Whether to give rows of `old`
---@return integer, integer
function Proposal:span(index, is_old)
  local hunk, count = self.hunks[index], #self:lines()
  if is_old then
    local first = math.min(hunk.oldStart, #self.old)
    return first, math.max(first, hunk.oldStart + hunk.oldLines - 1)
  elseif self.after == "" then
    return 1, count
  end
  local first = math.min(hunk.newStart, count)
  return first, math.max(first, hunk.newStart + hunk.newLines - 1)
end

---@param row integer
---@param is_old? boolean Whether the row is one of `old`
---@return integer?
function Proposal:hunk_at(row, is_old)
  for index in ipairs(self.hunks) do
    local first, last = self:span(index, is_old)
    if first <= row and row <= last then
      return index
    end
  end
end

---@param index? integer
---@return boolean
function Proposal:was_seen(index)
  return index ~= nil and vim.list_contains(self.seen_before or {}, index - 1)
end

--- The row below which a note shows: the last of its hunk, its own line, or else the first.
---@param note galley.Note
---@return integer
function Proposal:row_of(note)
  if note.hunk and self.hunks[note.hunk + 1] then
    return select(2, self:span(note.hunk + 1))
  end
  return math.max(1, math.min(note.line or 1, #self:lines()))
end

--- The rows at which `]c` and `[c` stop.
---@return integer[]
function Proposal:jump_rows()
  local rows = {}
  for index in ipairs(self.hunks) do
    table.insert(rows, (self:span(index)))
  end
  for row, line in ipairs(self.change.conflict and self.new or {}) do
    if vim.startswith(line, "<<<<<<< ") then
      table.insert(rows, row)
    end
  end
  local is_whole = #self.hunks == 0 and self:has_two_sides()
  for _, difference in ipairs(is_whole and text.differences(self.old, self.new) or {}) do
    table.insert(rows, math.min(difference.newStart, #self.new))
  end
  return rows
end

return M
