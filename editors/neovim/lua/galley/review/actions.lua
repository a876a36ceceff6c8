-- The actions that are bound to keys in the review.
local decisions = require("galley.review.decisions")
local dialogs = require("galley.ui.dialogs")
local editing = require("galley.review.editing")
local notes = require("galley.review.notes")
local seen = require("galley.review.seen")
local target = require("galley.review.target")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

---@param review galley.Review
function M.require_no_edit(review)
  if review.pane:is_editing() then
    task.fail("First end your edit of the proposal, with :w or :e! in its window.")
  end
end

---@async
---@param review galley.Review
---@param scope galley.Scope
function M.accept(review, scope)
  local chosen = target.of(review, scope)
  review.steps:add_landing(function()
    decisions.accept(review.session, chosen)
  end)
end

---@async
---@param review galley.Review
function M.accept_all(review)
  review.steps:add_landing(function()
    decisions.accept_all(review.session, true)
  end)
end

---@async
---@param review galley.Review
---@param scope galley.Scope
function M.reject(review, scope)
  local chosen = target.of(review, scope)
  review.steps:add_rejection()
  decisions.reject(review.session, chosen)
end

---@async
---@param review galley.Review
---@param scope galley.Scope
function M.reject_with_note(review, scope)
  local chosen = target.of(review, scope)
  review.steps:add_rejection()
  decisions.with_note(review.session, chosen, "reject")
end

--- As in diff mode, `do` gives this side the other's text, and `dp` gives the other this side's.
---@async
---@param review galley.Review
---@param verb "obtain"|"put"
function M.diff_key(review, verb)
  local takes_proposal = review.pane:is_in_old() == (verb == "obtain")
  local decide = takes_proposal and M.accept or M.reject
  decide(review, "hunk")
end

--- The note under the cursor. In the list, that is a note on the whole change.
---@param review galley.Review
---@return galley.Note?
local function note_here(review)
  local proposal = review.pane.proposal
  local is_in_list = vim.api.nvim_get_current_win() == review.list_win
  local change = is_in_list and review:selected() or proposal and proposal.change
  return vim.iter(change and notes.on(review.session, change) or {}):find(function(note)
    if is_in_list or not proposal or #proposal.hunks == 0 then
      return not note.line
    end
    local row, hunk = proposal:row_of(note), review.pane:hunk()
    return row == vim.fn.line(".", review.pane.win) or (hunk and hunk == proposal:hunk_at(row))
  end)
end

---@async
---@param review galley.Review
---@param scope galley.Scope
function M.note(review, scope)
  local note = scope == "hunk" and note_here(review)
  if note then
    notes.edit(review.session, note)
  else
    decisions.with_note(review.session, target.of(review, scope), "wait")
  end
end

---@async
---@param review galley.Review
---@param verb "undo"|"redo"
function M.take_back(review, verb)
  review.steps:take_back(review, verb)
end

---@async
---@param review galley.Review
function M.redo_commits(review)
  local change = target.of(review, "file").change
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
  editing.start(review.session, proposal, review.pane.buf, function(edit)
    if edit.text ~= proposal.after then
      review.steps:add_edit(edit)
    end
    if review:is_open() then
      review:reload()
    else
      review:close()
    end
  end)
  review.pane:draw_bar()
  review:on_shown()
end

---@param review galley.Review
function M.toggle_heading(review)
  review:toggle_heading()
end

---@async
---@param review galley.Review
function M.toggle_seen(review)
  local chosen = target.of(review, "file")
  if chosen.heading then
    task.fail("gs is for one file. go lists the files.")
  end
  seen.toggle(review.session, chosen.change)
end

---@param review galley.Review
function M.show_origin(review)
  local proposal = review.pane.proposal or task.fail("No change is shown.")
  local index = #proposal.hunks == 0 and 1 or review.pane:hunk()
  dialogs.info(
    proposal.origins[index] or task.fail("The cursor is in no hunk. ]c goes to the next.")
  )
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
  local change = target.of(review, "file").change
  if change.kind == "git" then
    task.fail("Commits have no file of yours to open.")
  elseif not vim.uv.fs_stat(change.from or change.path) then
    task.fail("You have no %s until you accept it.", change.name)
  end
  local hunk = review.pane.proposal and review.pane.proposal.hunks[review.pane:hunk()]
  review:close()
  view.edit(change.from or change.path, hunk and hunk.oldStart)
end

---@param review galley.Review
function M.close(review)
  review:close()
end

return M
