-- Connects the server's messages and Neovim's events to the modules that act on them.
local attempts = require("galley.session.attempts")
local debounce = require("galley.util.debounce")
local diagnostics = require("galley.editor.diagnostics")
local encodings = require("galley.editor.encodings")
local events = require("galley.util.events")
local follow_editor = require("galley.session.follow_editor")
local landing = require("galley.editor.landing")
local question = require("galley.session.question")
local schedule = require("galley.util.schedule")
local server = require("galley.server.server")
local sessions = require("galley.session.sessions")
local settings = require("galley.commands.settings")
local signs = require("galley.review.signs")
local task = require("galley.util.task")
local unsaved = require("galley.editor.unsaved")
local updates = require("galley.session.updates")

-- The server times out after 10 s. A read can fall back on a cached answer, but an edit cannot,
-- so it waits nearly that long.
local READ_TIMEOUT_MS = 500
local EDIT_TIMEOUT_MS = 8000
local REFRESH_DELAY_MS = 200

---@param method string
---@param handle fun(session: galley.Session, params: table)
local function on_session(method, handle)
  server.handlers[method] = schedule(function(params)
    local session = sessions.open[params.sessionId]
    if session then
      handle(session, params)
    end
  end)
end

--- Neovim runs no scheduled callback at a hit-enter prompt or inside a key sequence, but timers
--- still fire. If it is blocked past the timeout, `fallback` replies in place of `answer`.
---@param method string
---@param timeout_ms integer
---@param answer fun(params: table): table
---@param fallback fun(params: table): table Called in a fast event
local function on_with_timeout(method, timeout_ms, answer, fallback)
  server.handlers[method] = function(params, reply)
    local timer = assert(vim.uv.new_timer(), "no timer")
    local function respond(with)
      if reply and not timer:is_closing() then
        timer:close()
        reply(with(params))
      end
    end
    timer:start(timeout_ms, 0, function()
      respond(fallback)
    end)
    vim.schedule_wrap(respond)(answer)
  end
end

on_session("session/update", function(session, params)
  local update = params.update
  updates.apply(session, update)
  attempts.note_pick(session, update)
  if update.toolCallId and (update.status == "completed" or update.status == "failed") then
    question.dismiss(function(ask)
      return ask.toolCallId == update.toolCallId
    end)
  end
end)
on_session("_galley/draft", function(session, params)
  session:update_draft(params)
end)
on_session("_galley/status", function(session, params)
  session:update_status(params)
end)
on_session("_galley/resources", function(session, params)
  session:update_resources(params)
end)
on_session("_galley/listening", function(session, params)
  events.emit("Port", { session = session.id, port = params.port, url = params.url })
end)
on_session("_galley/delivered", function(session, params)
  session.outbox:deliver(params, session.conversation)
  events.emit("Status")
end)
on_session("_galley/waiting", function(session, params)
  session.waiting = params.text ~= "" and { text = params.text, since = vim.uv.now() } or nil
end)
on_session("_galley/reset", function(session)
  session:reset()
end)

on_with_timeout("_galley/unsaved", READ_TIMEOUT_MS, unsaved.collect, unsaved.last)
on_with_timeout("_galley/diagnostics", READ_TIMEOUT_MS, diagnostics.collect, diagnostics.last)
on_with_timeout("_galley/encoding", READ_TIMEOUT_MS, encodings.current, encodings.last)
on_with_timeout("_galley/editBuffer", EDIT_TIMEOUT_MS, landing.edit_buffer, function()
  return { applied = false }
end)

server.handlers["_galley/ask"] = schedule(function(ask, reply)
  local session = sessions.open[ask.sessionId]
  if session and not ask.taskId then
    session.conversation:end_stream()
  end
  question.ask(ask, reply, session)
end)
server.handlers["_galley/landed"] = schedule(function(params)
  landing.reload_buffers(params.paths)
  events.emit("Landed", { paths = params.paths })
end)
server.on_exit = sessions.on_server_exit

--- Refreshes the cached fallback answers while any session may still ask for them.
local function refresh_fallbacks()
  for _, session in pairs(sessions.open) do
    if session:is_active() then
      unsaved.collect()
      diagnostics.collect()
      encodings.collect()
      return
    end
  end
end

events.autocmd("SafeState", {}, refresh_fallbacks)
events.on("TurnStart", refresh_fallbacks)

local function refresh_drafts()
  for _, session in pairs(sessions.open) do
    session:notify("_galley/refresh")
  end
end

local refresh_drafts_soon = debounce(REFRESH_DELAY_MS, refresh_drafts)

events.autocmd({ "BufWritePost", "FocusGained", "VimResume" }, {}, refresh_drafts)

-- Unsaved text that is discarded has to leave the draft.
events.autocmd({ "BufUnload", "BufReadPre" }, {}, function(args)
  if unsaved.had_edits(args.buf) then
    refresh_drafts_soon()
  end
end)

-- An edit can begin or end a conflict with a waiting change, and an undo can discard a landing.
events.autocmd({ "TextChanged", "InsertLeave" }, {}, function(args)
  local session = sessions.current
  if session and vim.bo[args.buf].buftype == "" then
    local path = vim.fn.resolve(vim.api.nvim_buf_get_name(args.buf))
    if
      session.draft:change_of(path)
      or (unsaved.had_edits(args.buf) and not vim.bo[args.buf].modified)
    then
      refresh_drafts_soon()
    end
  end
end)

attempts.listen()
settings.listen()
signs.listen()

events.autocmd("DirChanged", { pattern = "global" }, function()
  task.run(follow_editor.follow_cwd)
end)

events.autocmd("User", { pattern = "GalleyTurnEnd" }, function(args)
  local session = sessions.open[args.data.session]
  if session and session.is_left_behind then
    task.run(follow_editor.follow_cwd)
  end
end)

---@param ask galley.Ask
---@return boolean
local function has_expired(ask)
  local session = sessions.open[ask.sessionId]
  return ask.sessionId ~= nil and not (session and session:awaits_answer(ask))
end

events.on("Status", function()
  question.dismiss(has_expired)
  vim.cmd.redrawstatus({ bang = true })
end)
