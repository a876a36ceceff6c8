-- Tells a user who is elsewhere of questions and ended turns, and offers to open new ports.
local config = require("galley.config")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local sessions = require("galley.session.sessions")
local text = require("galley.util.text")
local transcript = require("galley.chat.transcript")

local M = {}

local has_focus = true

--- OSC 9 is a desktop notification in most terminals. The bell marks the window in the others, and
--- in tmux.
---@param message string
local function notify_terminal(message)
  -- A C1 control character would end the sequence, and the terminal would act on the rest.
  local safe = text.one_line(message):gsub("\194[\128-\159]", " ")
  local shown = vim.fn.strcharpart(safe, 0, 120)
  local sequence = ("\27]9;Galley: %s\27\\\a"):format(shown)
  -- Neovim 0.11 has no `nvim_ui_send`, and its standard error leads to the terminal.
  if vim.api.nvim_ui_send then
    vim.api.nvim_ui_send(sequence)
  else
    vim.api.nvim_chan_send(vim.v.stderr, sequence)
  end
end

---@param session_id? string
---@param message string
---@param show fun(message: string)
local function call_user(session_id, message, show)
  local session = sessions.open[session_id]
  if not session or not config.get().notifications then
    return
  elseif session ~= sessions.current then
    message = "In another session: " .. message
  end
  if not has_focus then
    notify_terminal(message)
  end
  if session ~= sessions.current or not transcript.is_visible() then
    show(message)
  end
end

---@param args vim.api.keyset.create_autocmd.callback_args
local function on_turn_end(args)
  local session = sessions.open[args.data.session]
  if args.data.error then
    call_user(args.data.session, args.data.error, dialogs.warn)
  elseif session and args.data.reason and args.data.reason ~= "cancelled" then
    local count = session.draft:pending_count()
    local changes = count > 0 and (", with %s to review"):format(text.count(count, "change")) or ""
    call_user(session.id, ("Done%s."):format(changes), dialogs.info)
  end
end

---@param args vim.api.keyset.create_autocmd.callback_args
local function on_port(args)
  if config.get().notifications and sessions.open[args.data.session] == sessions.current then
    dialogs.info(("Port %d is open. :Galley open shows it in your browser."):format(args.data.port))
  end
end

function M.listen()
  events.autocmd({ "FocusGained", "FocusLost" }, {}, function(args)
    has_focus = args.event == "FocusGained"
  end)
  events.autocmd("User", { pattern = "GalleyTurnEnd" }, on_turn_end)
  events.autocmd("User", { pattern = "GalleyPort" }, on_port)
  events.autocmd("User", { pattern = "GalleyQuestion" }, function(args)
    call_user(args.data.session, "A question waits. :Galley answer goes to it.", dialogs.info)
  end)
end

return M
