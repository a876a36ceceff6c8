-- Opens the review, binds its keys and keeps it in sync with the draft.
local actions = require("galley.review.actions")
local checks = require("galley.review.checks")
local decision_delay = require("galley.ui.decision_delay")
local decisions = require("galley.review.decisions")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local keys = require("galley.ui.keys")
local language = require("galley.review.language")
local seen = require("galley.review.seen")
local sessions = require("galley.session.sessions")
local tab = require("galley.review.tab")
local target = require("galley.review.target")
local task = require("galley.util.task")
local unsaved = require("galley.editor.unsaved")

local M = {}

--- Each row holds the keys, their description, the action and its argument.
local DECIDING_KEYS = {
  { "a", "Accept the hunk, or in the list the file", actions.accept, "hunk" },
  { "r", "Reject the hunk, or in the list the file", actions.reject, "hunk" },
  { "x", "Reject it, with a note", actions.reject_with_note, "hunk" },
  { "A", "Accept the file", actions.accept, "file" },
  { "R", "Reject the file", actions.reject, "file" },
  { "C", "Have the agent redo the commits", actions.redo_commits },
  { "L", "Land what has passed the checks", checks.land_in_review },
  { "<C-a>", "Accept all", actions.accept_all },
  { "<C-x>", "Reject all", actions.with_session, decisions.reject_all },
}

local DIFF_KEYS = {
  { "dp", "Accept the hunk. On your side, reject it", actions.diff_key, "put" },
  { "do", "Reject the hunk. On your side, accept it", actions.diff_key, "obtain" },
}

local VISUAL_KEYS = {
  { "a", "Accept the selected lines", actions.accept },
  { "r", "Reject the selected lines", actions.reject },
  { "x", "Reject them, with a note", actions.reject_with_note },
  { "c", "Add a note on them", actions.note },
  { "m", "Mark them for the checks", checks.mark },
}

local OTHER_KEYS = {
  { "c", "Add a note, or edit or remove the one here", actions.note, "hunk" },
  { "u", "Undo your edit, or the last landing", actions.take_back, "undo" },
  { "<C-r>", "Take back the last undo or rewind", actions.take_back, "redo" },
  { "U", "Restore what was last rejected", actions.with_session, decisions.restore },
  { "s", "Send the notes now", actions.with_session, decisions.send_notes },
  { "m", "Mark the hunk, or in the list the file", checks.mark, "hunk" },
  { "T", "Run the checks on what is marked, or on all", actions.with_session, checks.run },
  { "O", "Show the checks' output", actions.with_session, checks.show_output },
  { "F", "Send the checks' failure to the agent", actions.with_session, checks.send_failure },
  { "e", "Edit the proposal", actions.edit },
  { "]c", "Next hunk", actions.next_hunk, 1 },
  { "[c", "Previous hunk", actions.next_hunk, -1 },
  { "<Tab>", "Next file", actions.next_file, 1 },
  { "<S-Tab>", "Previous file", actions.next_file, -1 },
  { "<CR>", "Go from the list to the file", actions.enter },
  { "D", "Switch between diff mode and inline", actions.toggle_layout },
  { "go", "List or hide the files of a repeated edit, or the folded ones", actions.toggle_heading },
  { "gb", "Show the call that made the hunk", actions.show_origin },
  { "gs", "Mark the file as seen, or as not seen", actions.toggle_seen },
  { "gf", "Open your own file", actions.open_file },
  { "K", "Describe the symbol under the cursor", language.hover },
  { "gd", "Go to its definition", language.definition },
  { "q", "Close the review", actions.close },
}

local current ---@type galley.Review

local function is_open()
  return current ~= nil and current:is_open()
end

---@async
---@param review galley.Review
---@param action async fun(review: galley.Review, argument: any)
---@param argument any
local function act(review, action, argument)
  actions.require_no_edit(review)
  action(review, argument)
end

---@async
---@param review galley.Review
---@param action async fun(review: galley.Review, argument: any)
---@param argument any
local function decide(review, action, argument)
  decision_delay.require_elapsed()
  act(review, action, argument)
end

---@async
---@param review galley.Review
---@param action async fun(review: galley.Review, range: galley.Range)
local function decide_on_selection(review, action)
  decide(review, action, target.take_selection())
end

---@param review galley.Review
---@param is_pane? boolean
---@return galley.Key[]
local function keys_for(review, is_pane)
  local found = {}
  local function add(rows, run, mode)
    for _, row in ipairs(rows) do
      table.insert(found, { row[1], row[2], run, review, row[3], row[4], mode = mode })
    end
  end
  add(DECIDING_KEYS, decide)
  if is_pane then
    add(DIFF_KEYS, decide)
    add(VISUAL_KEYS, decide_on_selection, "x")
  end
  add(OTHER_KEYS, act)
  return found
end

--- Binds the review's keys in the pane, or unbinds them while the user edits the proposal.
---@param review galley.Review
local function bind_pane(review)
  local pane = review.pane
  if pane:is_editing() then
    keys.unset(pane.buf, keys_for(review, true))
    return
  end
  language.attach(review)
  for _, buf in ipairs({ pane.buf, pane.old_buf }) do
    keys.set(buf, keys_for(review, true))
    events.autocmd("CursorMoved", { buffer = buf }, function()
      pane:draw_bar()
      seen.note_view(review)
    end)
    events.autocmd({ "WinEnter", "WinScrolled" }, { buffer = buf }, function()
      seen.note_view(review)
    end)
    events.autocmd("BufReadCmd", { buffer = buf }, function()
      vim.schedule_wrap(task.run)(review.reload, review)
    end)
  end
end

---@param session galley.Session
---@return galley.Review
local function create(session)
  local review = tab.open(session, bind_pane)
  keys.set(review.list_buf, keys_for(review))
  events.autocmd("CursorMoved", { buffer = review.list_buf }, function()
    review:sync_pane()
  end)
  bind_pane(review)
  return review
end

---@async
---@param change? galley.Change The one to start at
function M.open(change)
  local session = sessions.get()
  -- The server compares its changes with the unsaved buffers only when it is told to.
  if #unsaved.collect().buffers > 0 then
    session:notify("_galley/refresh")
  end
  if not is_open() then
    if not next(session.draft.changes) then
      dialogs.info("No changes are pending.")
      return
    end
    current = create(session)
  end
  vim.api.nvim_set_current_win(current.pane.win)
  current:draw()
  if change then
    current:reveal(change.id)
  end
end

--- Fails while a proposal is edited, since a decision would ignore the edit.
function M.require_no_edit()
  if is_open() then
    actions.require_no_edit(current)
  end
end

--- Decides a hunk or lines of the current buffer, if that is a side of the review.
---@async
---@param verdict "accept"|"reject"
---@param scope galley.Scope
---@return boolean is_in_review
function M.decide_here(verdict, scope)
  if not (is_open() and vim.b.galley_path) then
    return false
  end
  -- After a hunk the cursor moves on, so a doubled `<Plug>` mapping would decide the next one.
  local run = scope == "hunk" and decide or act
  run(current, actions[verdict], scope)
  return true
end

--- Whether this tab page is the review's.
---@return boolean
function M.is_visible()
  return current ~= nil and current:is_visible()
end

local function redraw()
  if M.is_visible() then
    current:draw()
  end
end

events.on("Changes", redraw)
events.autocmd("TabEnter", {}, vim.schedule_wrap(redraw))

events.on("Seen", function()
  if M.is_visible() then
    current:draw_rows()
  end
end)

events.on("Status", function()
  if is_open() then
    current:draw_status()
  end
end)

events.autocmd("User", { pattern = "GalleyLanded" }, function(args)
  if current then
    current.steps:on_landed(args.data.paths)
  end
end)

-- A turn can land in an unsaved buffer, of which no event tells.
events.on("TurnEnd", function()
  if current then
    current.steps:forget_landings()
  end
end)

-- A session that is loaded again after a crash has the same draft.
events.on("Session", function()
  if not is_open() then
    return
  elseif sessions.current and sessions.current.id == current.session.id then
    current.session = sessions.current
    redraw()
  else
    current:close()
  end
end)

return M
