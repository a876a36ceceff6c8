-- Lays out the list of a large review: repeated edits first, then the files, then the folded ones.
local text = require("galley.util.text")

local M = {}

local FOLDED = "folded"

--- A row that stands for several changes. The pane shows the first of them.
---@class galley.Heading
---@field key string Stays the same while its changes come and go
---@field title string
---@field extent string
---@field changes galley.Change[]
---@field sites? galley.RepeatSite[] One for each of `changes`. Unset if those are meant whole
---@field is_open? boolean

---@class galley.Outline
---@field rows galley.Change[]
---@field headings table<integer, galley.Heading> By row
---@field nested table<integer, boolean> The rows below an open heading

---@param session galley.Session
---@return galley.Heading[]
local function repeat_headings(session)
  return vim.tbl_map(function(edit)
    local changes = vim.tbl_map(function(site)
      return session.draft.changes[site.id]
    end, edit.sites)
    return vim.tbl_extend("error", edit, { key = edit.title, changes = changes })
  end, session.draft.repeats or {})
end

---@param session galley.Session
---@param opened table<string, boolean> By a heading's key
---@return galley.Outline
function M.of(session, opened)
  local outline = { rows = {}, headings = {}, nested = {} }
  local function add_heading(heading)
    heading.is_open = opened[heading.key]
    table.insert(outline.rows, heading.changes[1])
    outline.headings[#outline.rows] = heading
    for _, change in ipairs(heading.is_open and heading.changes or {}) do
      table.insert(outline.rows, change)
      outline.nested[#outline.rows] = true
    end
  end
  vim.iter(repeat_headings(session)):each(add_heading)
  local folded = {}
  for _, change in ipairs(session.draft:sorted_changes()) do
    local planned = session.draft:planned(change)
    if planned.folded then
      table.insert(folded, change)
    elseif not planned.covered then
      table.insert(outline.rows, change)
    end
  end
  if #folded > 0 then
    local title, extent = "Lock files and generated files", text.count(#folded, "folded file")
    add_heading({ key = FOLDED, title = title, extent = extent, changes = folded })
  end
  return outline
end

--- The key of the heading that a change is listed below, if it has no row of its own.
---@param outline galley.Outline
---@param id? string
---@return string?
function M.heading_over(outline, id)
  for _, heading in pairs(outline.headings) do
    for _, change in ipairs(heading.changes) do
      if change.id == id then
        return heading.key
      end
    end
  end
end

return M
