-- Sends the user's decisions. Each names the revision that was shown, so a stale one is refused.
local dialogs = require("galley.ui.dialogs")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

local REDO_NOTE = "Redo the commits, from the files as they are now."

--- The part of a change that a decision is about. If it is empty, that is the whole change.
---@class galley.Part
---@field hunks? integer[] From 0
---@field oldLines? integer[]
---@field newLines? integer[]
---@field note? string

--- What the user has pointed at.
---@class galley.Target
---@field change galley.Change
---@field part? galley.Part
---@field heading? galley.Heading If set, all that it stands for is meant, and not just `change`
---@field extent? string Names it, if it is more than the hunk in view, so that the user is asked

---@async
---@param session galley.Session
---@param changes galley.Change[]
---@param verdict "accept"|"reject"|"wait"
---@param more? galley.Part
---@param sites? galley.RepeatSite[] The hunks that are meant of each change
function M.decide(session, changes, verdict, more, sites)
  local names, decisions = {}, {}
  for index, change in ipairs(changes) do
    local decision = sites and sites[index] or { id = change.id, revision = change.revision }
    -- The model needs a note on several changes only once.
    local part = index == 1 and more or {}
    table.insert(decisions, vim.tbl_extend("error", decision, { verdict = verdict }, part))
    names[change.id] = change.kind == "git" and ('"%s"'):format(change.title) or change.name
  end
  ---@type galley.DecideResponse
  local outcome = session:request("_galley/decide", { decisions = decisions })
  local failures = vim.tbl_map(function(failure)
    return ("%s: %s"):format(names[failure.id], failure.reason)
  end, outcome.failures)
  if #failures > 0 then
    dialogs.warn(table.concat(failures, "\n"))
  elseif #(outcome.unsaved or {}) > 0 then
    dialogs.warn(outcome.summary)
  else
    dialogs.info(outcome.summary ~= "" and outcome.summary or "Noted.")
  end
  task.run(session.send_notes_if_done, session)
end

---@async
---@param session galley.Session
---@param target galley.Target
---@param verdict "accept"|"reject"|"wait"
---@param part? galley.Part
local function decide_on(session, target, verdict, part)
  local heading = target.heading or { changes = { target.change } }
  M.decide(session, heading.changes, verdict, part, heading.sites)
end

---@param target galley.Target
---@return string?
local function question_before_accepting(target)
  local change = target.change
  if change.protected then
    return change.name .. " can make programs run later. Accept it?"
  elseif change.warning then
    return ("%s %s. Accept it?"):format(change.name, change.warning)
  end
  return target.extent and ("Accept %s?"):format(target.extent)
end

---@async
---@param session galley.Session
---@param target galley.Target
function M.accept(session, target)
  local question = question_before_accepting(target)
  if not question or dialogs.confirm(question) then
    decide_on(session, target, "accept", target.part)
  end
end

---@async
---@param session galley.Session
---@param target galley.Target
function M.reject(session, target)
  if not target.extent or dialogs.confirm(("Reject %s?"):format(target.extent)) then
    decide_on(session, target, "reject", target.part)
  end
end

---@async
---@param session galley.Session
---@param target galley.Target
---@param verdict "reject"|"wait"
function M.with_note(session, target, verdict)
  local rejection = target.extent and ("Reject %s, because: "):format(target.extent)
  local prompt = verdict == "wait" and "Note for the agent: " or rejection or "Reject, because: "
  local note = dialogs.input(prompt)
  if note and vim.trim(note) ~= "" then
    local part = vim.tbl_extend("error", target.part or {}, { note = note })
    decide_on(session, target, verdict, part)
  end
end

---@async
---@param session galley.Session
---@param change galley.Change
function M.redo_commits(session, change)
  M.decide(session, { change }, "reject", { note = REDO_NOTE })
  -- A turn that is running hears of the note by itself.
  if not session:is_busy() and session.status.unsentNotes > 0 then
    session:prompt("/notes")
  end
end

---@async
---@param session galley.Session
---@param asks? boolean
function M.accept_all(session, asks)
  local routine = vim.tbl_filter(function(change)
    return change.routine
  end, session.draft:sorted_changes())
  if not next(session.draft.changes) then
    task.fail("No changes are pending.")
  elseif #routine == 0 then
    task.fail("The remaining changes must be accepted one by one.")
  end
  local question = ("Accept %s?"):format(text.count(#routine, "change"))
  if not asks or dialogs.confirm(question) then
    M.decide(session, routine, "accept")
  end
end

---@async
---@param session galley.Session
function M.reject_all(session)
  local changes = session.draft:sorted_changes()
  if #changes == 0 then
    task.fail("No changes are pending.")
  end
  local question = "Reject %s? :Galley restore takes that back."
  if dialogs.confirm(question:format(text.count(#changes, "change"))) then
    M.decide(session, changes, "reject")
  end
end

---@async
---@param session galley.Session
---@param verb "undo"|"redo"
---@param skip? boolean
local function undo_or_redo(session, verb, skip)
  ---@type galley.UndoResponse|galley.RedoResponse
  local result = session:request("_galley/" .. verb, { skip = skip })
  if result.conflicts > 0 and not skip then
    local advice = "\n:Galley %s tries again, and :Galley %s skip leaves them out."
    dialogs.warn(result.summary .. advice:format(verb, verb))
  else
    dialogs.info(result.summary)
  end
end

---@async
---@param session galley.Session
---@param skip? boolean Give up on the files that conflict
function M.undo(session, skip)
  undo_or_redo(session, "undo", skip)
end

---@async
---@param session galley.Session
---@param skip? boolean Give up on the files that conflict
function M.redo(session, skip)
  undo_or_redo(session, "redo", skip)
end

---@async
---@param session galley.Session
---@param path? string Absolute. If omitted, all that was last rejected comes back
function M.restore(session, path)
  ---@type galley.RestoreResponse
  local result = session:request("_galley/restore", { paths = path and { path } })
  local show = result.conflicts > 0 and dialogs.warn or dialogs.info
  show(result.summary)
end

---@async
---@param session galley.Session
function M.send_notes(session)
  if session.status.unsentNotes == 0 then
    task.fail("There are no unsent notes.")
  end
  session:prompt("/notes")
end

return M
