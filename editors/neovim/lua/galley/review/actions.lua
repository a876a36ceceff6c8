-- The actions that are bound to keys in the review.
local decisions = require("galley.review.decisions")
local editing = require("galley.review.editing")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

---@param review galley.Review
function M.require_no_edit(review)
  if review.pane:is_editing() then
    task.fail("First end your edit of the proposal, with :w or :e! in its window.")
  end
end

--- Returns the change and hunks to act on: the list's selected row, or else what the pane shows.
---@param review galley.Review
---@param scope "hunk"|"file"
---@return galley.Change, integer[]?
local function target(review, scope)
  local proposal = review.pane.proposal
  if vim.api.nvim_get_current_win() == review.list_win and review:selected() then
    return review:selected() --[[@as galley.Change]]
  elseif not proposal then
    return task.fail("No change is shown.")
  elseif scope == "file" or #proposal.hunks == 0 then
    return proposal.change
  end
  local hunk = review.pane:hunk() or task.fail("The cursor is in no hunk. ]c goes to the next.")
  return proposal.change, { hunk - 1 }
end

---@async
---@param review galley.Review
---@param scope "hunk"|"file"
function M.accept(review, scope)
  decisions.accept(review.session, target(review, scope))
end

---@async
---@param review galley.Review
---@param scope "hunk"|"file"
function M.reject(review, scope)
  local change, hunks = target(review, scope)
  decisions.decide(review.session, { change }, "reject", { hunks = hunks })
end

---@async
---@param review galley.Review
---@param verdict "accept"|"reject"|"wait"
function M.note(review, verdict)
  local change, hunks = target(review, "hunk")
  decisions.with_note(review.session, change, verdict, hunks)
end

---@async
---@param review galley.Review
function M.redo_commits(review)
  local change = target(review, "file")
  if change.kind ~= "git" or not change.conflict then
    task.fail("C is for commits that cannot land as they are.")
  end
  decisions.redo_commits(review.session, change)
end

--- Runs a function of `decisions` that needs only the session.
---@async
---@param review galley.Review
---@param decide async fun(session: galley.Session)
function M.with_session(review, decide)
  decide(review.session)
end

---@param review galley.Review
---@param step 1|-1
function M.next_file(review, step)
  review:select((vim.fn.line(".", review.list_win) - 1 + step) % math.max(1, #review.rows) + 1)
end

--- Moves to the next or previous hunk, and from a file's last one to the next file.
---@param review galley.Review
---@param step 1|-1
function M.next_hunk(review, step)
  M.enter(review)
  local stops = review.pane.proposal and review.pane.proposal:jump_rows() or {}
  local ordered = step == 1 and vim.iter(stops) or vim.iter(stops):rev()
  local stop = ordered:find(function(row)
    return (row - vim.fn.line(".")) * step > 0
  end)
  if stop then
    review.pane:go_to(stop)
  else
    M.next_file(review, step)
  end
end

---@param review galley.Review
function M.enter(review)
  vim.api.nvim_set_current_win(review.pane.win)
end

---@param review galley.Review
function M.edit(review)
  local proposal = review.pane.proposal or task.fail("No change is shown.")
  if not proposal.editable then
    task.fail("Only a file of UTF-8 text can be edited.")
  end
  M.enter(review)
  editing.start(review.session, proposal, review.pane.buf, function()
    review:reload()
  end)
  review.pane:draw_bar()
  review:on_shown()
end

---@param review galley.Review
function M.toggle_layout(review)
  review.is_inline = not review.is_inline
  if review.pane.proposal then
    review:show(review.pane.proposal)
  end
end

---@param review galley.Review
function M.open_file(review)
  local change = target(review, "file")
  if change.kind == "git" then
    task.fail("Commits have no file of yours to open.")
  end
  local hunk = review.pane.proposal and review.pane.proposal.hunks[review.pane:hunk()]
  review:close()
  view.edit(change.path, hunk and hunk.oldStart)
end

---@param review galley.Review
function M.close(review)
  review:close()
end

return M
