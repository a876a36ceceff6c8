-- Answers `_galley/unsaved`.
local buffer_text = require("galley.editor.buffer_text")

local M = {}

---@type table<integer, galley.Buffer>
local known = {}

--- As of the last `collect`. It can be called in a fast event.
---@return galley.UnsavedResponse
function M.last()
  return { buffers = vim.tbl_values(known) }
end

---@return galley.UnsavedResponse
function M.collect()
  local found = {}
  for path, buf in pairs(buffer_text.files()) do
    if vim.bo[buf].modified then
      local version = vim.api.nvim_buf_get_changedtick(buf)
      local is_known = known[buf] and known[buf].version == version
      local text = is_known and known[buf].text or buffer_text.get(buf)
      found[buf] = { path = path, version = version, text = text }
    end
  end
  known = found
  return M.last()
end

return M
