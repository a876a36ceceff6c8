-- Opens a server that runs in the sandbox in the user's browser.
local dialogs = require("galley.ui.dialogs")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")

local M = {}

---@return string[]
function M.complete()
  return vim.tbl_map(tostring, sessions.current and sessions.current:ports() or {})
end

---@async
---@param session galley.Session
---@return integer?
local function pick(session)
  local ports = session:ports()
  if #ports == 0 then
    task.fail("No background command listens on a port.")
  end
  return #ports == 1 and ports[1] or dialogs.select("Port", ports)
end

---@async
---@param word string A port, or nothing
function M.open(word)
  if not word:find("^%d*$") then
    task.fail("Name a port, as in :Galley open 3000.")
  end
  local session = sessions.get()
  local port = tonumber(word) or pick(session)
  if not port then
    return
  end
  local url = session:request("_galley/forward", { port = port }).url
  local address = ("The sandbox's port %d is at %s"):format(port, url)
  session.conversation:add({ kind = "notice", text = address })
  -- Without a browser, as over SSH, the address is all that there is to give.
  vim.ui.open(url)
  dialogs.info(address)
end

return M
