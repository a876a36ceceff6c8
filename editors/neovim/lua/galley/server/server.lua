-- Starts the plugin's single `galley acp` process, and exchanges messages with it.
local config = require("galley.config")
local rpc = require("galley.server.rpc")
local task = require("galley.util.task")
local text = require("galley.util.text")

local M = {}

M.INVALID = -32602
M.NOT_FOUND = -32002
M.OVERLAP = -32010

--- Handlers by method name. They are called in a fast event, in message order.
---@type table<string, fun(params: table, reply?: fun(result: table))>
M.handlers = {}

--- Called with the reason when the server exits unexpectedly.
---@type fun(reason: string)
M.on_exit = function() end

--- The tail of the previous server's standard error, for `:checkhealth`.
M.last_stderr = ""

local connection ---@type galley.Connection?

---@type galley.rpc.Peer
local peer = {
  on_message = function(method, params, reply)
    local handler = M.handlers[method]
    if handler then
      handler(params, reply)
    end
    return handler ~= nil
  end,
  on_exit = function(exit, stderr)
    M.last_stderr = stderr
    if connection and vim.v.exiting == vim.NIL then
      connection = nil
      M.on_exit(text.exit(exit))
    end
  end,
}

--- The configured program, or else the one on the path, in the plugin's checkout or in ~/.local.
---@return string
function M.program()
  local program = vim.fs.normalize(config.get().program)
  local built = vim.api.nvim_get_runtime_file("build/galley", false)[1]
  if program == "galley" and vim.fn.executable(program) == 0 then
    program = built or vim.fs.normalize("~/.local/bin/galley")
  end
  if vim.fn.executable(program) == 0 then
    task.fail("Cannot run %s. See :help galley-install.", config.get().program)
  end
  return program
end

---@async
---@param method string
---@param params table
---@return table
function M.request(method, params)
  local running = connection or task.fail("The server is not running.")
  local failure, result = task.await(function(done)
    running:request(method, params, done)
  end)
  if failure then
    error(failure)
  end
  return result
end

---@param method string
---@param params table
function M.notify(method, params)
  if connection then
    connection:notify(method, params)
  end
end

--- Starts the server, unless it is already running.
---@async
function M.connect()
  if connection then
    return
  end
  local program = M.program()
  local has_started, started = pcall(rpc.start, { program, "acp" }, peer)
  if not has_started then
    task.fail("Cannot start %s: %s", program, started)
  end
  connection = started
  local agent = M.request("initialize", {
    protocolVersion = 1,
    clientCapabilities = { _meta = { galley = { version = 1, encoding = true } } },
  })
  if not vim.tbl_get(agent, "agentCapabilities", "_meta", "galley", "version") then
    connection = nil
    started:close()
    task.fail("%s is too old for this plugin.", program)
  end
end

return M
