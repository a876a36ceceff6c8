-- Async and await with coroutines. A task is a coroutine that shows its error to the user.
local notify = require("galley.util.notify")

local M = {}

--- An expected error. Any other is a bug, and is shown with a traceback.
---@class galley.Error
---@field message string
---@field code? integer From JSON-RPC
---@field data? table From JSON-RPC
---@field is_reported? boolean The user has already been told

--- Throws a `galley.Error`. The declared result lets a call follow `or`.
---@param format string
---@param ... any
---@return any
function M.fail(format, ...)
  error({ message = format:format(...) })
end

---@param failure galley.Error|string
local function report(failure)
  if type(failure) ~= "table" then
    failure = { message = debug.traceback(failure, 2) }
  end
  if not failure.is_reported then
    -- An error message that is shown inside a command would be rethrown with a traceback.
    vim.schedule_wrap(notify)(failure.message, vim.log.levels.ERROR)
  end
end

---@param work async fun(...)
---@param ... any
function M.run(work, ...)
  coroutine.wrap(xpcall)(work, report, ...)
end

--- Returns the result of `work`, or nil and its `galley.Error`. Other errors are rethrown.
---@async
---@param work async fun(...): any
---@param ... any
---@return any, galley.Error?
function M.try(work, ...)
  local ok, outcome = pcall(work, ...)
  if ok then
    return outcome, nil
  elseif type(outcome) ~= "table" then
    error(outcome, 0)
  end
  return nil, outcome
end

--- Calls `start` and waits for its callback, which may also come at once.
---@async
---@param start fun(done: fun(...))
---@return any ...
function M.await(start)
  local thread = assert(coroutine.running(), "only a task can wait")
  local results, is_waiting
  start(function(...)
    results = vim.F.pack_len(...)
    if is_waiting then
      assert(coroutine.resume(thread))
    end
  end)
  if not results then
    is_waiting = true
    coroutine.yield()
  end
  return vim.F.unpack_len(results)
end

--- Returns a mutex: a function that runs its argument for one task at a time.
---@return async fun(work: async fun(): any): any
function M.lock()
  local queue = {} ---@type function[]
  return function(work)
    M.await(function(go)
      table.insert(queue, go)
      if #queue == 1 then
        go()
      end
    end)
    local ok, result = pcall(work)
    table.remove(queue, 1)
    if queue[1] then
      vim.schedule(queue[1])
    end
    if not ok then
      error(result, 0)
    end
    return result
  end
end

return M
