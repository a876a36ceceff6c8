-- Lets the user edit a proposal like a file. Writing it updates the draft, and lands nothing.
local events = require("galley.util.events")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

---@async
---@param session galley.Session
---@param proposal galley.Proposal
---@param lines string[]
---@param overwrites boolean
local function propose(session, proposal, lines, overwrites)
  local latest = session.changes[proposal.change.id]
  if latest and latest.revision ~= proposal.change.revision and not overwrites then
    task.fail("The proposal has changed meanwhile. :w! replaces it with yours.")
  end
  local is_empty = #lines == 1 and lines[1] == ""
  local has_eol = proposal.has_eol or proposal.after == ""
  session:request("_galley/propose", {
    id = proposal.change.id,
    revision = (latest or proposal.change).revision,
    text = is_empty and "" or text.join(lines, proposal.ending, has_eol),
  })
end

---@param session galley.Session
---@param proposal galley.Proposal
---@param buf integer
---@param on_saved async fun()
function M.start(session, proposal, buf, on_saved)
  local options = vim.bo[buf]
  options.modifiable = true
  if proposal.after == "" then
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, {})
  end
  options.buftype, options.undolevels, options.modified = "acwrite", 1000, false

  ---@async
  local function write()
    local version = vim.api.nvim_buf_get_changedtick(buf)
    propose(session, proposal, vim.api.nvim_buf_get_lines(buf, 0, -1, true), vim.v.cmdbang == 1)
    if vim.api.nvim_buf_is_valid(buf) and vim.api.nvim_buf_get_changedtick(buf) == version then
      options.modified, options.modifiable = false, false
      on_saved()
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
