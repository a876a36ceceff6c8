-- `:checkhealth galley`.
local server = require("galley.server")
local task = require("galley.task")

local M = {}

local TIMEOUT_MS = 10000

---@param command string[]
---@return boolean, string
local function try(command)
  local exit = vim.system(command, { text = true }):wait(TIMEOUT_MS)
  return exit.code == 0, vim.trim(exit.stdout .. exit.stderr)
end

---@class galley.Check
---@field check string
---@field status "ok"|"warning"|"failure"
---@field found string
---@field limits string[]
---@field fix string

---@param check galley.Check
local function show(check)
  local text = ("%s: %s"):format(check.check, table.concat({ check.found, unpack(check.limits) }, "\n"))
  if check.status == "ok" then
    return vim.health.ok(text)
  end
  local report = check.status == "warning" and vim.health.warn or vim.health.error
  report(text, check.fix ~= "" and { check.fix } or nil)
end

---@param program string
local function check_machine(program)
  local exit = vim.system({ program, "doctor", "--json" }, { text = true }):wait(TIMEOUT_MS)
  for line in vim.gsplit(exit.stdout or "", "\n", { trimempty = true }) do
    show(vim.json.decode(line))
  end
  if exit.code > 1 then
    vim.health.error("galley doctor did not finish", exit.stderr)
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
  local runs, version = try({ program, "--version" })
  if not runs then
    return vim.health.error(program .. " does not start", version)
  end
  vim.health.ok(("%s, at %s"):format(version, vim.fn.exepath(program)))
  check_machine(program)
  if server.last_words ~= "" then
    vim.health.warn("The server stopped earlier. Its log ended with:\n" .. server.last_words)
  end
end

return M
