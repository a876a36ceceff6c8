-- `:checkhealth galley`.
local server = require("galley.server.server")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

local TIMEOUT_S = 30
--- The status that `vim.system` gives a command that it has had to kill.
local TIMED_OUT = 124

--- A line of `galley doctor --json`.
---@class galley.Check
---@field check string
---@field status "ok"|"warning"|"failure"
---@field found string
---@field limits string[]
---@field fix string

---@param command string[]
---@return vim.SystemCompleted
local function run(command)
  local has_started, process = pcall(vim.system, command)
  if not has_started then
    return { code = 127, signal = 0, stdout = "", stderr = tostring(process) }
  end
  -- `wait` returns nil if a child of the killed command still holds its output open.
  return process:wait(TIMEOUT_S * 1000) or { code = TIMED_OUT, signal = 0, stdout = "" }
end

---@param exit vim.SystemCompleted
---@return string
local function explain(exit)
  if exit.code == TIMED_OUT then
    return ("It took over %d seconds."):format(TIMEOUT_S)
  end
  return vim.trim(("It ended with %s. %s"):format(text.exit(exit), exit.stderr))
end

---@param check galley.Check
local function report(check)
  local lines = { ("%s: %s"):format(check.check, check.found), unpack(check.limits) }
  local show = { ok = vim.health.ok, warning = vim.health.warn, failure = vim.health.error }
  show[check.status](table.concat(lines, "\n"), check.fix ~= "" and check.fix or nil)
end

---@param program string
local function check_machine(program)
  local exit = run({ program, "doctor", "--json" })
  local has_failure = false
  for _, line in ipairs(text.lines(exit.stdout)) do
    local is_json, check = pcall(vim.json.decode, line)
    if is_json and type(check) == "table" then
      report(check)
      has_failure = has_failure or check.status == "failure"
    end
  end
  if exit.signal ~= 0 or exit.code ~= (has_failure and 1 or 0) then
    vim.health.error("galley doctor did not finish", explain(exit))
  end
end

function M.check()
  vim.health.start("galley")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Neovim 0.11 or later is needed")
  end
  local program, failure = task.try(server.program)
  if failure then
    return vim.health.error(failure.message)
  end
  local version = run({ program, "--version" })
  if version.code ~= 0 or version.signal ~= 0 then
    return vim.health.error(program .. " does not start", explain(version))
  end
  vim.health.ok(("%s, at %s"):format(vim.trim(version.stdout), vim.fn.exepath(program)))
  check_machine(program)
  if server.last_stderr ~= "" then
    vim.health.warn("The server stopped earlier. Its log ended with:\n" .. server.last_stderr)
  end
end

return M
