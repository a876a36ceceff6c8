-- Answers `_galley/unsaved`.
local buffer_text = require("galley.editor.buffer_text")

local M = {}

---@type table<integer, galley.Buffer>
local cached = {}

--- Returns the result of the last `collect`. Unlike that, it is safe in a fast event.
---@return galley.UnsavedResponse
function M.last()
  return { buffers = vim.tbl_values(cached) }
end

--- Whether a buffer had unsaved edits at the last `collect`.
---@param buf integer
---@return boolean
function M.had_edits(buf)
  return cached[buf] ~= nil
end

---@return galley.UnsavedResponse
function M.collect()
  local found = {}
  for path, buf in pairs(buffer_text.files()) do
    if vim.bo[buf].modified then
      local version = vim.api.nvim_buf_get_changedtick(buf)
      local is_cached = cached[buf] and cached[buf].version == version
      local text = is_cached and cached[buf].text or buffer_text.get(buf)
      local encoding = vim.bo[buf].fileencoding
      found[buf] = { path = path, version = version, text = text, encoding = encoding }
    end
  end
  cached = found
  return M.last()
end

return M
