-- Runs the checks on what is marked, or else on all changes, and lands that once they have passed.
local debounce = require("galley.util.debounce")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local selection = require("galley.review.selection")
local sessions = require("galley.session.sessions")
local target = require("galley.review.target")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

local REFRESH_DELAY_MS = 300
local OUTPUT_HEIGHT = 15
local GROUPS = { passed = "GalleyOk", failed = "GalleyError", ["out of date"] = "GalleyWarning" }

---@type table<galley.Session, galley.ChecksResponse>
local latest = setmetatable({}, { __mode = "k" })
local refresh_soon ---@type fun()

---@async
---@param session galley.Session
---@param action "show"|"run"|"cancel"|"save"|"send"
---@return galley.ChecksResponse
local function ask(session, action)
  local marks = selection.of(session)
  local decisions = #marks > 0 and selection.acceptances(marks) or nil
  ---@type galley.ChecksResponse
  local answer = session:request("_galley/checks", { action = action, decisions = decisions })
  local previous = latest[session]
  latest[session] = answer
  if answer.failure ~= "" then
    dialogs.warn(answer.failure)
  elseif previous and previous.running and not answer.running then
    dialogs.info(("Checks on %s: %s."):format(answer.subject, answer.summary))
  end
  if answer.running then
    refresh_soon()
  end
  if not vim.deep_equal(previous, answer) then
    events.emit("Status")
  end
  return answer
end

refresh_soon = debounce(REFRESH_DELAY_MS, function()
  local session = sessions.current
  if not session or not (next(session.draft.changes) or latest[session]) then
    return
  end
  task.run(function()
    -- Nobody has asked for this, so a fault is reported only when they run the checks.
    local _, failure = task.try(ask, session, "show")
    if failure then
      latest[session] = nil
    end
  end)
end)

--- Each check with its state, and the key for the next step.
---@param session galley.Session
---@return galley.Line
function M.bar(session)
  local checks, line, passed = latest[session], {}, 0
  if not checks or #checks.results == 0 or not next(session.draft.changes) then
    return line
  end
  local hint = checks.running and "T cancels" or "T checks"
  for _, result in ipairs(checks.results) do
    local remark = result.detail:find("also fails", 1, true) and " (also without the changes)" or ""
    local words = ("  %s: %s%s"):format(result.name, result.state, remark)
    table.insert(line, { words, GROUPS[result.state] or "GalleyMuted" })
    passed = passed + (result.state == "passed" and 1 or 0)
    hint = result.state == "failed" and "O output  F sends" or hint
  end
  table.insert(line, { "  " .. (passed == #checks.results and "L lands" or hint), "GalleyKey" })
  return line
end

---@async
---@param review galley.Review
---@param scope galley.Scope
function M.mark(review, scope)
  for _, member in ipairs(target.members(target.of(review, scope))) do
    selection.toggle(review.session, member)
  end
  review:draw_status()
  ask(review.session, "show")
end

--- Starts the checks, or offers to cancel them while they run.
---@async
---@param session galley.Session
function M.run(session)
  local checks = ask(session, "show")
  if checks.running then
    if dialogs.confirm("Cancel the checks?") then
      ask(session, "cancel")
    end
    return
  elseif checks.advice ~= "" and #checks.suggestions == 0 then
    task.fail("%s", checks.advice)
  elseif checks.advice ~= "" then
    local commands = vim.tbl_map(function(suggestion)
      return suggestion.command
    end, checks.suggestions)
    local question = "Save and run these checks, in .galley/config.toml: %s?"
    if not dialogs.confirm(question:format(table.concat(commands, ", "))) then
      return
    end
    ask(session, "save")
  end
  ask(session, "run")
end

---@async
---@param session galley.Session
function M.show_output(session)
  local checks, lines = ask(session, "show"), {}
  if checks.subject == "" then
    task.fail("The checks have not run.")
  end
  vim.list_extend(lines, view.lines(("Checks on %s"):format(checks.subject), "GalleyTitle"))
  for _, result in ipairs(checks.results) do
    local heading = ("%s: %s"):format(result.name, result.detail)
    vim.list_extend(lines, view.lines(heading, GROUPS[result.state]))
    vim.list_extend(lines, view.lines("$ " .. result.command, "GalleyMuted"))
    vim.list_extend(lines, view.lines(vim.trim(result.output)))
  end
  local buf = view.buffer("checks")
  view.write(buf, 0, -1, lines)
  local place = { split = "below", win = -1, height = math.min(#lines, OUTPUT_HEIGHT) }
  vim.api.nvim_set_current_win(view.panel(buf, place, { winfixheight = true }))
  vim.keymap.set("n", "q", "<C-w>c", { buffer = buf, nowait = true })
end

---@async
---@param session galley.Session
function M.send_failure(session)
  ask(session, "send")
  -- A turn that is running hears of the note by itself.
  if not session:is_busy() then
    session:prompt("/notes")
  end
end

---@param session galley.Session
---@return galley.Target[]
local function chosen_in(session)
  local chosen = vim.list_slice(selection.of(session))
  for _, change in ipairs(#chosen == 0 and session.draft:sorted_changes() or {}) do
    if change.routine then
      table.insert(chosen, { change = change })
    end
  end
  return chosen
end

---@async
---@param session galley.Session
function M.land(session)
  local chosen = chosen_in(session)
  for _, mark in ipairs(chosen) do
    local warning = mark.change.protected and "can make programs run later" or mark.change.warning
    if warning and not dialogs.confirm(("%s %s. Accept it?"):format(mark.change.name, warning)) then
      return
    end
  end
  local params = { decisions = selection.acceptances(chosen), checked = true }
  ---@type galley.DecideResponse
  local outcome = session:request("_galley/decide", params)
  local lines = { outcome.summary }
  for _, failure in ipairs(outcome.failures) do
    local change = session.draft.changes[failure.id]
    table.insert(lines, ("%s: %s"):format(change and change.name or "A change", failure.reason))
  end
  local show = (#lines > 1 or #(outcome.unsaved or {}) > 0) and dialogs.warn or dialogs.info
  show(vim.trim(table.concat(lines, "\n")))
  task.run(session.send_notes_if_done, session)
end

---@async
---@param review galley.Review
function M.land_in_review(review)
  review.steps:add_landing(function()
    M.land(review.session)
  end)
end

for _, event in ipairs({ "Changes", "Session", "TurnEnd" }) do
  events.on(event, refresh_soon)
end
events.autocmd({ "BufWritePost", "FocusGained", "VimResume", "TabEnter" }, {}, refresh_soon)

return M
