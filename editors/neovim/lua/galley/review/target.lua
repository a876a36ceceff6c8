-- Works out which change, hunk or lines a key in the review is about.
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@alias galley.Range { first: integer, last: integer }
---@alias galley.Scope "hunk"|"file"|galley.Range

--- The numbers that a range has in common with `count` lines from `start`.
---@param range galley.Range
---@param start integer
---@param count integer
---@return integer[]
function M.shared_lines(range, start, count)
  local lines = {}
  for line = math.max(range.first, start), math.min(range.last, start + count - 1) do
    table.insert(lines, line)
  end
  return lines
end

local EVERY_LINE = { first = 1, last = math.huge }

--- Adds what a range has of one hunk. The other side cannot be selected at the same time, so a range
--- that covers a hunk's own side takes the other too.
---@param part galley.Part
---@param hunk galley.Hunk
---@param range galley.Range
---@param side "old"|"new"
---@param row integer Where the hunk shows if its side is empty
---@return boolean was_added
function M.add_lines(part, hunk, range, side, row)
  local other = side == "old" and "new" or "old"
  local count = hunk[side .. "Lines"]
  local chosen = M.shared_lines(range, hunk[side .. "Start"], count)
  if #chosen == 0 and not (count == 0 and range.first <= row and row <= range.last) then
    return false
  end
  vim.list_extend(part[side .. "Lines"], chosen)
  if #chosen == count then
    local rest = M.shared_lines(EVERY_LINE, hunk[other .. "Start"], hunk[other .. "Lines"])
    vim.list_extend(part[other .. "Lines"], rest)
  end
  return true
end

---@param proposal galley.Proposal
---@param range galley.Range
---@param is_old boolean
---@return galley.Target
local function of_lines(proposal, range, is_old)
  if not proposal.byLines then
    task.fail("This change is decided whole, not by lines.")
  end
  local part, touched = { oldLines = {}, newLines = {} }, 0
  for index, hunk in ipairs(proposal.hunks) do
    local row = proposal:span(index, is_old)
    touched = touched + (M.add_lines(part, hunk, range, is_old and "old" or "new", row) and 1 or 0)
  end
  if #proposal.hunks == 0 then
    part.newLines = M.shared_lines(range, 1, #proposal.new)
  elseif touched == 0 then
    task.fail("No changed line is selected.")
  end
  local extent = touched > 1 and "the chosen lines of " .. text.count(touched, "hunk") or nil
  return { change = proposal.change, part = part, extent = extent }
end

---@param change galley.Change
---@return string
function M.all_of(change)
  return change.kind == "git" and "the commits" or "all of " .. change.name
end

--- The list's selected row, or else what the cursor is on in the pane.
---@param review galley.Review
---@param scope galley.Scope
---@return galley.Target
function M.of(review, scope)
  local selected = review:selected()
  if vim.api.nvim_get_current_win() == review.list_win and selected then
    local heading = review:heading()
    return { change = selected, heading = heading, extent = heading and heading.extent }
  end
  local proposal = review.pane.proposal or task.fail("No change is shown.")
  local change = proposal.change
  if type(scope) == "table" then
    return of_lines(proposal, scope, review.pane:is_in_old())
  elseif scope == "file" then
    return { change = change, extent = M.all_of(change) }
  elseif #proposal.hunks == 0 then
    local may_have_several = change.hasText and proposal.before ~= "" and proposal.after ~= ""
    return { change = change, extent = may_have_several and M.all_of(change) or nil }
  end
  local hunk = review.pane:hunk() or task.fail("The cursor is in no hunk. ]c goes to the next.")
  return { change = change, part = { hunks = { hunk - 1 } } }
end

--- Turns a heading into the files or hunks that it stands for.
---@param target galley.Target
---@return galley.Target[]
function M.members(target)
  local heading, members = target.heading, {}
  if not heading then
    return { target }
  end
  for index, change in ipairs(heading.changes) do
    if heading.sites then
      for _, hunk in ipairs(heading.sites[index].hunks) do
        table.insert(members, { change = change, part = { hunks = { hunk } } })
      end
    else
      table.insert(members, { change = change })
    end
  end
  return members
end

--- Ends Visual mode, and returns the lines that were selected.
---@return galley.Range
function M.take_selection()
  local anchor, cursor = vim.fn.line("v"), vim.fn.line(".")
  vim.cmd.normal({ vim.keycode("<Esc>"), bang = true })
  return { first = math.min(anchor, cursor), last = math.max(anchor, cursor) }
end

return M
