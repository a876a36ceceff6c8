-- Answers `_galley/encoding` with the 'fileencoding' of a loaded buffer.
local buffer_text = require("galley.editor.buffer_text")

local M = {}

--- By buffer name. Only buffers that are loaded have an encoding.
---@type table<string, string>
local cached = {}

function M.collect()
  cached = vim.tbl_map(function(buf)
    return vim.bo[buf].fileencoding
  end, buffer_text.files())
end

--- Answers from the last `collect`. Unlike that, it is safe in a fast event.
---@param request galley.EncodingRequest
---@return galley.EncodingResponse
function M.last(request)
  for name, encoding in pairs(cached) do
    if name == request.path or vim.uv.fs_realpath(name) == request.path then
      return { encoding = encoding }
    end
  end
  return { encoding = "" }
end

---@param request galley.EncodingRequest
---@return galley.EncodingResponse
function M.current(request)
  M.collect()
  return M.last(request)
end

return M
