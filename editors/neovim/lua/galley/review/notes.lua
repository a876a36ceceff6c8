-- The review notes that the model has yet to hear: finding, showing, editing and removing them.
local dialogs = require("galley.ui.dialogs")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@param session galley.Session
---@param change galley.Change
---@return galley.Note[]
function M.on(session, change)
  return vim.tbl_filter(function(note)
    return note.changeId == change.id
  end, session.status.notes or {})
end

--- A note as lines of at most `width` cells, since virtual lines do not wrap.
---@param note galley.Note
---@param width integer
---@return galley.Line[]
function M.lines(note, width)
  local lines = {}
  for index, piece in ipairs(text.wrap(text.one_line(note.text), width - 6)) do
    table.insert(
      lines,
      { { index == 1 and "Note: " or "      ", "GalleyMuted" }, { piece, "GalleyUser" } }
    )
  end
  return lines
end

---@async
---@param session galley.Session
---@param note galley.Note
function M.edit(session, note)
  local words = dialogs.input("Note (empty removes it): ", note.text)
  if words then
    session:request("_galley/editNote", { id = note.id, text = vim.trim(words) })
    dialogs.info(vim.trim(words) == "" and "Removed the note." or "Changed the note.")
  end
end

--- Offers every note, those on changes that have been decided too.
---@async
---@param session galley.Session
function M.pick(session)
  local all = session.status.notes or {}
  if #all == 0 then
    task.fail("There are no unsent notes.")
  end
  local chosen = dialogs.select("Edit or remove", all, function(note)
    return ("%s%s: %s"):format(note.name, note.line and ":" .. note.line or "", note.text)
  end)
  if chosen then
    M.edit(session, chosen)
  end
end

return M
