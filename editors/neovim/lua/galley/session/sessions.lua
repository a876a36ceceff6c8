-- Which sessions are open, and which one the user is in.
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local new_session = require("galley.session.session").new
local roots = require("galley.editor.roots")
local scratch_offer = require("galley.session.scratch_offer")
local server = require("galley.server.server")
local task = require("galley.util.task")

local M = {}

--- The sessions that are open in the server, by id.
---@type table<string, galley.Session>
M.open = {}

--- The current session is kept when the server dies, so that it can be shown and loaded again.
---@type galley.Session?
M.current = nil

---@alias galley.SessionRef { id: string, folder: string, side_chat_parent?: galley.Session }

--- Held while a session is opened, closed or moved, so that one such step ends before the next.
M.lock = task.lock()

--- Whether a folder is one that the server made for a scratch session.
---@param folder string
---@return boolean
local function is_scratch(folder)
  return vim.fs.dirname(folder) == vim.fn.resolve(vim.fs.normalize("~/agent-workspace"))
end

--- The current session's first folder, which a `:cd` may have left behind, or else Neovim's.
---@return string
function M.folder()
  return M.current and not M.current.scratch and M.current.status.roots[1] or roots.cwd()
end

---@param session galley.Session
---@return galley.SessionRef
local function ref_of(session)
  local parent = session.side_chat_parent
  return { id = session.id, folder = session.status.roots[1], side_chat_parent = parent }
end

--- The folder itself, if a session in it is apart from the user's folders.
---@param folder string
---@return string?
local function scratch_of(folder)
  return is_scratch(folder) and folder ~= roots.cwd() and folder or nil
end

--- The parameters of a request that opens a session.
---@param folder string
---@param meta? table
---@return table
local function open_params(folder, meta)
  local folders = scratch_of(folder) and { folder } or roots.list(folder)
  return {
    cwd = folders[1],
    additionalDirectories = vim.list_slice(folders, 2),
    mcpServers = {},
    _meta = meta and { galley = meta },
  }
end

---@async
---@param session galley.Session
---@param result table The response that opened the session
---@return galley.Session
local function register(session, result)
  session.options = result.configOptions
  session.status = vim.tbl_extend("force", session.status, result._meta.galley)
  M.open[session.id] = session
  -- The draft and status notifications follow that response. One more round trip waits for them.
  session:request("_galley/turns")
  return session
end

---@param session? galley.Session
local function enter(session)
  M.current = session
  scratch_offer.dismiss()
  events.emit("Session", { session = session and session.id })
  events.emit("Status")
end

---@async
---@param session galley.Session
local function close(session)
  M.open[session.id] = nil
  -- An error is ignored, since the session is no longer used.
  task.try(session.request, session, "session/close")
end

--- Closes the sessions that are hidden and idle, which frees them for other processes.
---@async
local function close_idle()
  local parent = M.current and M.current.side_chat_parent
  for _, session in ipairs(vim.tbl_values(M.open)) do
    if session ~= M.current and session ~= parent and not session:is_active() then
      close(session)
    end
  end
end

---@async
---@param in_scratch? boolean
---@return galley.Session
local function create(in_scratch)
  local params = open_params(roots.cwd(), { scratch = in_scratch == true })
  local result, failure = task.try(server.request, "session/new", params)
  if failure then
    if scratch_offer.applies_to(failure) then
      scratch_offer.show(failure, function()
        task.run(M.start_in_scratch)
      end)
      failure.is_reported = true
    end
    error(failure)
  end
  local session = register(new_session(result.sessionId), result)
  session.scratch = in_scratch and session.status.roots[1] or nil
  return session
end

---@async
---@param ref galley.SessionRef
---@return galley.Session
local function load(ref)
  local session = new_session(ref.id)
  session.scratch, session.side_chat_parent = scratch_of(ref.folder), ref.side_chat_parent
  -- Register the session first, because its replayed updates arrive before the response.
  M.open[session.id] = session
  local params = open_params(ref.folder)
  session.is_replaying = true
  local result, failure = task.try(session.request, session, "session/load", params)
  session.is_replaying = false
  if failure then
    M.open[session.id] = nil
    error(failure)
  end
  session.conversation:end_turn()
  return register(session, result)
end

--- Reloads a session after a server restart. One with no turn was never stored, so it is replaced.
---@async
---@param lost galley.Session
---@return galley.Session
local function recover(lost)
  local session, failure = task.try(load, ref_of(lost))
  if failure and failure.code ~= server.NOT_FOUND then
    error(failure)
  end
  return session or create(lost.scratch ~= nil)
end

--- Resumes the folder's latest session if it has pending changes, and otherwise starts a new one.
---@async
---@return galley.Session
local function resume_or_create()
  local latest = server.request("session/list", { cwd = roots.cwd() }).sessions[1]
  if latest and latest._meta.galley.waitingFiles > 0 and not latest._meta.galley.open then
    return task.try(load, { id = latest.sessionId, folder = latest.cwd }) or create()
  end
  return create()
end

---@async
---@param open async fun(): galley.Session
---@return galley.Session
local function switch(open)
  return M.lock(function()
    server.connect()
    local session = open()
    if session ~= M.current then
      -- A fork may have changed the draft that they share.
      session:notify("_galley/refresh")
      enter(session)
      close_idle()
    end
    return session
  end)
end

--- The current session, which is started or loaded if need be.
---@async
---@return galley.Session
function M.get()
  return switch(function()
    if not M.current then
      return resume_or_create()
    end
    return M.open[M.current.id] or recover(M.current)
  end)
end

--- The current session. One that lacked a working model is loaded again if the settings have been
--- saved since, because a session reads them only when it opens.
---@async
---@return galley.Session
function M.get_for_prompt()
  local old = M.get()
  if not (old.has_old_settings and old:needs_model()) or old:is_active() then
    return old
  end
  return switch(function()
    close(old)
    local session = recover(old)
    for _, option in ipairs(old.options) do
      local new = session:option(option.id)
      if option.id ~= "model" and new and new.currentValue ~= option.currentValue then
        session:set_option(option.id, option.currentValue)
      end
    end
    return session
  end)
end

--- Says whether a model is configured or found.
---@async
---@param asks? boolean Whether to send it a short prompt too
---@param model? string By default, the one that the settings name
---@return galley.CheckModelResponse
function M.check_model(asks, model)
  M.lock(server.connect)
  return server.request("_galley/checkModel", { cwd = M.folder(), ask = asks, model = model })
end

---@async
function M.start()
  switch(create)
end

---@async
function M.start_in_scratch()
  switch(function()
    return create(true)
  end)
end

---@async
---@param ref galley.SessionRef
function M.resume(ref)
  switch(function()
    return M.open[ref.id] or load(ref)
  end)
end

---@async
---@param parent galley.Session
---@param is_side boolean
---@param has_own_draft? boolean
local function open_fork(parent, is_side, has_own_draft)
  switch(function()
    local params =
      open_params(parent.status.roots[1], { sideChat = is_side, ownDraft = has_own_draft })
    local result = parent:request("session/fork", params)
    local fork = register(new_session(result.sessionId), result)
    fork.scratch, fork.side_chat_parent = parent.scratch, is_side and parent or nil
    fork.conversation.entries = vim.deepcopy(parent.conversation.entries)
    return fork
  end)
end

---@async
function M.fork()
  open_fork(M.get(), false)
end

---@async
function M.fork_with_own_draft()
  open_fork(M.get(), false, true)
end

--- Starts a side chat, or returns from one to its parent.
---@async
function M.toggle_side_chat()
  local session = M.get()
  if session.side_chat_parent then
    M.resume(ref_of(session.side_chat_parent))
  else
    open_fork(session, true)
  end
end

--- The stored sessions of every folder, the latest first.
---@async
---@return acp.SessionInfo[]
function M.all_stored()
  M.lock(server.connect)
  return server.request("session/list", vim.empty_dict()).sessions
end

--- The stored sessions of this folder and of scratch folders.
---@async
---@return acp.SessionInfo[]
function M.stored()
  return vim.tbl_filter(function(listing)
    return listing.cwd == roots.cwd() or listing.cwd == M.folder() or is_scratch(listing.cwd)
  end, M.all_stored())
end

---@async
---@param id string
function M.delete(id)
  server.request("session/delete", { sessionId = id })
  M.open[id] = nil
  if M.current and M.current.id == id then
    enter(nil)
  end
end

--- Resumes only a session that had a prompt, so that a broken server is not restarted forever.
---@param reason string
function M.on_server_exit(reason)
  M.open = {}
  events.emit("Status")
  local resumes = M.current and M.current.was_prompted
  local next_step = resumes and "Resuming the session." or "See :checkhealth galley."
  dialogs.warn(("The server stopped with %s. %s"):format(reason, next_step))
  if resumes then
    vim.schedule_wrap(task.run)(M.get)
  end
end

return M
