-- Renders the list of changes and its window bar.
local checks = require("galley.review.checks")
local text = require("galley.util.text")
local view = require("galley.ui.view")

local M = {}

local LETTERS = {
  add = { "A", "GalleyAdded" },
  modify = { "M", "GalleyChanged" },
  delete = { "D", "GalleyRemoved" },
  rename = { "R", "GalleyChanged" },
  replace = { "T", "GalleyChanged" },
  output = { "I", "GalleyMuted" },
  git = { "G", "GalleyAdded" },
}

---@param heading galley.Heading
---@return galley.Line
local function heading_row(heading)
  local start = heading.is_open and " ▾ " or " ▸ "
  local hint = heading.is_open and "" or ", go lists them"
  return {
    { start .. heading.title, "GalleyTitle" },
    { "  " .. heading.extent .. hint, "GalleyMuted" },
  }
end

---@param session galley.Session
---@param change galley.Change
---@param is_nested? boolean
---@return galley.Line
local function row(session, change, is_nested)
  local line = {
    { is_nested and "   " or " " },
    change.conflict and { "!", "GalleyError" } or LETTERS[change.kind],
  }
  local function add(is_shown, words, group)
    if is_shown then
      table.insert(line, { words, group })
    end
  end
  local has_title = change.kind == "rename" or change.kind == "git"
  add(true, " " .. (has_title and change.title:gsub("^Rename ", "") or change.name) .. " ")
  add(change.added > 0, " +" .. change.added, "GalleyAdded")
  add(change.removed > 0, " -" .. change.removed, "GalleyRemoved")
  add(change.conflict, change.kind == "git" and " cannot land" or " conflict", "GalleyError")
  add(change.protected, " protected", "GalleyWarning")
  add(change.outOfReach, " outside the folders", "GalleyWarning")
  add(change.unsaved, " unsaved", "GalleyWarning")
  add(change.detail ~= "", " " .. change.detail, change.warning and "GalleyError" or "GalleyMuted")
  add(change.byCommand and change.kind ~= "git", " (by a command)", "GalleyMuted")
  local folded, seen = session.draft:planned(change).folded, session.draft:seen_of(change)
  add(folded, (" (%s)"):format(folded), "GalleyMuted")
  add(seen.whole or #seen.hunks > 0, seen.whole and " ✓ seen" or " partly seen", "GalleyMuted")
  return line
end

---@param session galley.Session
---@param outline galley.Outline
---@return galley.Line[]
function M.lines(session, outline)
  if #outline.rows == 0 then
    local hint = " Nothing to review. u undoes a landing, U restores a rejection, q closes this."
    return view.lines(hint, "GalleyMuted")
  end
  local lines = {}
  for index, change in ipairs(outline.rows) do
    local heading = outline.headings[index]
    lines[index] = heading and heading_row(heading) or row(session, change, outline.nested[index])
  end
  return lines
end

---@param session galley.Session
---@return galley.Line, galley.Line
function M.bar(session)
  local left = { { text.count(session.draft:pending_count(), "change"), "GalleyTitle" } }
  if session:is_busy() then
    table.insert(left, { "  working", "GalleyOk" })
  end
  if session.status.unsentNotes > 0 then
    local notes = text.count(session.status.unsentNotes, "note")
    table.insert(left, { "  s sends " .. notes, "GalleyWarning" })
  end
  vim.list_extend(left, checks.bar(session))
  return left, { { "a accept  r reject  c note  g? keys", "GalleyMuted" } }
end

return M
