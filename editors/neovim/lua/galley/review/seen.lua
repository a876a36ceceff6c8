-- Tells the server what the user has looked at in the review's pane.
local task = require("galley.util.task")

local M = {}

--- For each proposal, the rows that are known to have been on the screen.
---@type table<galley.Proposal, { rows: table<integer, boolean>, sent: table<integer, boolean> }>
local progress = setmetatable({}, { __mode = "k" })

---@async
---@param session galley.Session
---@param change galley.Change
---@param hunks? integer[] From 0
---@param is_seen boolean
local function mark(session, change, hunks, is_seen)
  local params = { id = change.id, revision = change.revision, hunks = hunks, seen = is_seen }
  session:request("_galley/markSeen", params)
end

--- Marks each hunk whose first and last row have been on the screen. Passing over a file in the
--- list does not count, so the cursor has to be in the pane.
---@param review galley.Review
function M.note_view(review)
  local pane = review.pane
  local proposal = pane.proposal
  if not proposal or vim.api.nvim_get_current_win() ~= pane.win or pane:is_editing() then
    return
  end
  progress[proposal] = progress[proposal] or { rows = {}, sent = {} }
  local rows, sent, fresh = progress[proposal].rows, progress[proposal].sent, {}
  for row = vim.fn.line("w0"), vim.fn.line("w$") do
    rows[row] = true
  end
  for index = 1, math.max(1, #proposal.hunks) do
    local first, last = 1, #proposal:lines()
    if #proposal.hunks > 0 then
      first, last = proposal:span(index)
    end
    if rows[first] and rows[last] and not sent[index] then
      sent[index] = true
      table.insert(fresh, index - 1)
    end
  end
  if #fresh > 0 then
    local hunks = #proposal.hunks > 0 and fresh or nil
    -- The user has not asked for this, so a failure is not worth a message.
    task.run(task.try, mark, review.session, proposal.change, hunks, true)
  end
end

---@async
---@param session galley.Session
---@param change galley.Change
function M.toggle(session, change)
  mark(session, change, nil, not session.draft:seen_of(change).whole)
end

return M
