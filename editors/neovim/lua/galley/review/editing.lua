-- Lets the user edit a proposal like a file. Writing it updates the draft, and lands nothing.
local events = require("galley.util.events")
local server = require("galley.server.server")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@param proposal galley.Proposal
---@param buf integer
---@return string
local function text_of(proposal, buf)
  local lines = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  local is_empty = #lines == 1 and lines[1] == ""
  local has_eol = proposal.has_eol or proposal.after == ""
  return is_empty and "" or text.join(lines, proposal.ending, has_eol)
end

--- The server merges the text with what has changed since the revision that the edit began on.
---@async
---@param session galley.Session
---@param edit galley.Edit
---@param overwrites boolean
---@return string revision Stands for the edit's text
local function propose(session, edit, overwrites)
  local params =
    { id = edit.id, revision = edit.revision, text = edit.text, overwrite = overwrites }
  local result, failure = task.try(session.request, session, "_galley/propose", params)
  if failure and failure.code == server.OVERLAP then
    task.fail("Lines that you edited have changed meanwhile. :w! keeps your version.")
  elseif failure then
    error(failure)
  end
  return result.revision
end

---@param session galley.Session
---@param proposal galley.Proposal
---@param buf integer
---@param on_saved async fun(edit: galley.Edit)
function M.start(session, proposal, buf, on_saved)
  local options = vim.bo[buf]
  options.modifiable = true
  if proposal.after == "" then
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, {})
  end
  options.buftype, options.undolevels, options.modified = "acwrite", 1000, false

  local change = proposal.change
  ---@type galley.Edit
  local edit = { id = change.id, revision = change.revision, text = proposal.after }
  edit.previous = not change.conflict and proposal.after or nil

  ---@async
  local function write()
    local version = vim.api.nvim_buf_get_changedtick(buf)
    edit.text = text_of(proposal, buf)
    edit.revision = propose(session, edit, vim.v.cmdbang == 1)
    if vim.api.nvim_buf_is_valid(buf) and vim.api.nvim_buf_get_changedtick(buf) == version then
      options.modified, options.modifiable = false, false
      on_saved(edit)
    end
  end

  events.autocmd("BufWriteCmd", { buffer = buf }, function()
    task.run(write)
  end)
  -- `:e!` ends the edit, and the review then loads the proposal again.
  events.autocmd("BufReadCmd", { buffer = buf }, function()
    options.modifiable = false
  end)
end

return M
