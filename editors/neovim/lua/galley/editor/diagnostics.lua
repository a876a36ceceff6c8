-- Answers `_galley/diagnostics` with what `vim.diagnostic` holds.
local events = require("galley.util.events")
local findings = require("galley.editor.findings")

local M = {}

local SEVERITIES = { "error", "warning", "note", "note" }

local cached = {} ---@type galley.Diagnostic[]
local is_stale = true

events.autocmd({ "DiagnosticChanged", "BufWipeout" }, {}, function()
  is_stale = true
end)

--- Galley's own findings are left out, since the model made them.
---@param diagnostic vim.Diagnostic
---@return galley.Diagnostic?
local function convert(diagnostic)
  local buf = diagnostic.bufnr --[[@as integer]]
  local path = vim.api.nvim_buf_is_valid(buf) and vim.api.nvim_buf_get_name(buf) or ""
  if diagnostic.namespace == findings.namespace or not vim.startswith(path, "/") then
    return nil
  end
  return {
    path = path,
    line = diagnostic.lnum + 1,
    severity = SEVERITIES[diagnostic.severity],
    message = diagnostic.message,
    source = diagnostic.source,
  }
end

--- Returns the result of the last `collect`. Unlike that, it is safe in a fast event.
---@return galley.DiagnosticsResponse
function M.last()
  return { diagnostics = cached }
end

---@return galley.DiagnosticsResponse
function M.collect()
  if is_stale then
    cached = vim.iter(vim.diagnostic.get()):map(convert):totable()
    is_stale = false
  end
  return M.last()
end

return M
