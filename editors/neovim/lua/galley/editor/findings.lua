-- Shows a code review's findings as diagnostics, and in a quickfix list.
local task = require("galley.util.task")

local M = {}

M.namespace = vim.api.nvim_create_namespace("galley.findings")

local TITLE = "Galley findings (:Galley fix)"
local SEVERITIES = { error = "ERROR", warning = "WARN", note = "INFO" }

local shown = {} ---@type galley.Finding[]
local list_id = 0

---@param finding galley.Finding
---@return vim.Diagnostic
local function to_diagnostic(finding)
  local suggestion = finding.fix and "\nSuggested:\n" .. finding.fix or ""
  return {
    bufnr = vim.fn.bufadd(finding.path),
    lnum = finding.line - 1,
    end_lnum = finding.endLine - 1,
    col = 0,
    end_col = vim.v.maxcol,
    severity = vim.diagnostic.severity[SEVERITIES[finding.severity]],
    message = finding.explanation .. suggestion,
    source = "galley",
    code = finding.number,
  }
end

---@param finding galley.Finding
---@return vim.quickfix.entry
local function to_entry(finding)
  return {
    bufnr = vim.fn.bufadd(finding.path),
    lnum = finding.line,
    nr = finding.number,
    type = finding.severity:sub(1, 1):upper(),
    text = finding.explanation,
  }
end

local function set_diagnostics()
  local by_buffer = vim.defaulttable(function()
    return {}
  end)
  for _, diagnostic in ipairs(vim.tbl_map(to_diagnostic, shown)) do
    table.insert(by_buffer[diagnostic.bufnr], diagnostic)
  end
  vim.diagnostic.reset(M.namespace)
  for buf, diagnostics in pairs(by_buffer) do
    vim.diagnostic.set(M.namespace, buf, diagnostics)
  end
end

--- The findings get their own quickfix list, so that the user's lists stay in the history.
local function set_list()
  local list = { title = TITLE, items = vim.tbl_map(to_entry, shown) }
  if list_id ~= 0 and vim.fn.getqflist({ id = list_id }).id == list_id then
    list.id = list_id
    vim.fn.setqflist({}, "r", list)
  elseif #shown > 0 then
    list.nr = "$"
    vim.fn.setqflist({}, " ", list)
    list_id = vim.fn.getqflist({ id = 0 }).id
  end
end

---@param findings galley.Finding[]
function M.show(findings)
  if not vim.deep_equal(findings, shown) then
    shown = findings
    set_diagnostics()
    set_list()
  end
end

function M.open_list()
  if #shown == 0 then
    task.fail("There are no findings. :Galley review looks for some.")
  end
  set_list()
  vim.cmd.chistory({
    count = vim.fn.getqflist({ id = list_id, nr = 0 }).nr,
    mods = { silent = true },
  })
  vim.cmd("botright copen " .. math.min(#shown + 1, 10))
end

--- The number of the finding under the cursor, in a file or in the quickfix window.
---@return integer?
function M.at_cursor()
  local row = vim.fn.line(".")
  if vim.fn.win_gettype() == "quickfix" then
    local list = vim.fn.getqflist({ id = 0, items = 0 })
    return list.id == list_id and vim.tbl_get(list.items, row, "nr") or nil
  end
  local diagnostic = vim.diagnostic.get(0, { namespace = M.namespace, lnum = row - 1 })[1]
  return diagnostic and diagnostic.code --[[@as integer]]
end

return M
