-- JSON-RPC with a child process, one message a line. `vim.lsp.rpc` frames by header instead.
local schedule = require("galley.util.schedule")
local text = require("galley.util.text")

local M = {}

local STDERR_KEPT = 2000

---@class galley.rpc.Peer
--- Called in a fast event. Returns whether the method is known.
---@field on_message fun(method: string, params: table, reply?: fun(result: table)): boolean
---@field on_exit fun(exit: vim.SystemCompleted, stderr: string)

---@class galley.Connection
---@field package process vim.SystemObj
---@field package peer galley.rpc.Peer
---@field package pending table<integer, fun(failure?: galley.Error, result?: table)>
---@field package last_id integer
---@field package partial string[] The pieces of a line that has not ended yet
---@field package stderr string
local Connection = {}
Connection.__index = Connection

---@package
---@param message table
function Connection:send(message)
  if self.process:is_closing() then
    return
  end
  message.jsonrpc = "2.0"
  -- A buffer can hold bytes that are not UTF-8, for which the server would refuse the whole line.
  self.process:write(text.to_utf8(vim.json.encode(message)) .. "\n")
end

---@param method string
---@param params table
function Connection:notify(method, params)
  self:send({ method = method, params = params })
end

---@param method string
---@param params table
---@param callback fun(failure?: galley.Error, result?: table)
function Connection:request(method, params, callback)
  self.last_id = self.last_id + 1
  self.pending[self.last_id] = callback
  self:send({ id = self.last_id, method = method, params = params })
end

--- The server stops its commands and exits when its input ends.
function Connection:close()
  self.process:write(nil)
end

---@package
---@param message table
function Connection:serve(message)
  local function reply(result)
    self:send({ id = message.id, result = result })
  end
  local is_known = self.peer.on_message(message.method, message.params, message.id and reply)
  if message.id and not is_known then
    self:send({ id = message.id, error = { code = -32601, message = "Unknown method" } })
  end
end

---@package
---@param line string
function Connection:receive(line)
  local ok, message = pcall(vim.json.decode, line, { luanil = { object = true } })
  if not ok or type(message) ~= "table" then
    return
  end
  if message.method then
    self:serve(message)
  elseif self.pending[message.id] then
    schedule(self.pending[message.id])(message.error, message.result)
    self.pending[message.id] = nil
  end
end

---@package
---@param chunk string
function Connection:read(chunk)
  for piece, ending in chunk:gmatch("([^\n]*)(\n?)") do
    table.insert(self.partial, piece)
    if ending ~= "" then
      local line = table.concat(self.partial)
      self.partial = {}
      self:receive(line)
    end
  end
end

---@package
---@param exit vim.SystemCompleted
function Connection:finish(exit)
  self.peer.on_exit(exit, self.stderr)
  for _, callback in pairs(self.pending) do
    callback({ message = "The server has stopped.", is_reported = true })
  end
end

--- Throws if the program cannot be started.
---@param command string[]
---@param peer galley.rpc.Peer
---@return galley.Connection
function M.start(command, peer)
  local self = { peer = peer, pending = {}, last_id = 0, partial = {}, stderr = "" }
  setmetatable(self, Connection)
  self.process = vim.system(command, {
    stdin = true,
    stdout = function(_, chunk)
      self:read(chunk or "")
    end,
    stderr = function(_, chunk)
      self.stderr = (self.stderr .. (chunk or "")):sub(-STDERR_KEPT)
    end,
  }, function(exit)
    schedule(self.finish)(self, exit)
  end)
  return self
end

return M
