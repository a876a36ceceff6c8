-- The sidebar: a transcript above a prompt.
local clipboard = require("galley.chat.clipboard")
local config = require("galley.config")
local decision_delay = require("galley.ui.decision_delay")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local file_window = require("galley.chat.file_window")
local keys = require("galley.ui.keys")
local mentions = require("galley.chat.mentions")
local notifications = require("galley.chat.notifications")
local open_file = require("galley.editor.open_file")
local progress = require("galley.chat.progress")
local prompt = require("galley.chat.prompt")
local question = require("galley.session.question")
local review = require("galley.review")
local resources = require("galley.chat.resources")
local sessions = require("galley.session.sessions")
local status = require("galley.chat.status")
local task = require("galley.util.task")
local transcript = require("galley.chat.transcript")
local view = require("galley.ui.view")
local vim_session = require("galley.chat.vim_session")

local M = {}

local TRANSCRIPT_OPTIONS = {
  foldenable = true,
  foldminlines = 1,
  foldtext = "v:lua.require'galley.chat.transcript'.fold_text()",
  winfixwidth = true,
  winhighlight = "Folded:Normal",
}

local transcript_buf, prompt_buf ---@type integer?, integer?

---@param key string
local function press(key)
  vim.api.nvim_feedkeys(vim.keycode(key), "in", false)
end

--- Goes to the pending question, or else to the review.
---@async
local function focus_pending()
  if question.is_waiting() then
    question.focus()
  elseif sessions.current and next(sessions.current.draft.changes) then
    vim.cmd.stopinsert()
    review.open()
  else
    dialogs.info("No question or change is pending.")
  end
end

---@async
local function on_tab()
  if vim.fn.pumvisible() == 1 then
    press("<C-n>")
  elseif vim.fn.mode() ~= "i" then
    focus_pending()
  elseif prompt.is_empty() then
    decision_delay.expect_typing()
    focus_pending()
  else
    press("<Tab>")
  end
end

--- At the prompt's first or last line, an arrow key goes through the history.
---@async
---@param step 1|-1
local function on_arrow(step)
  local edge = step == -1 and 1 or vim.fn.line("$")
  if vim.fn.pumvisible() == 0 and vim.fn.line(".") == edge then
    prompt.browse(step)
  else
    press(step == -1 and "<Up>" or "<Down>")
  end
end

local function on_shift_tab()
  if vim.fn.pumvisible() == 1 then
    press("<C-p>")
  else
    open_file.toggle()
  end
end

---@async
local function on_enter()
  if vim.fn.complete_info({ "selected" }).selected ~= -1 then
    press("<C-y> ")
  elseif vim.fn.pumvisible() == 1 then
    -- Close the completion menu first, or it would stay open after the text is sent.
    vim.api.nvim_feedkeys("\r", "im", false)
    press("<C-e>")
  else
    prompt.submit()
  end
end

function M.stop()
  if sessions.current and sessions.current:is_busy() then
    sessions.current:notify("session/cancel")
  elseif vim.fn.mode() == "i" then
    vim.cmd.stopinsert()
  else
    dialogs.info("No turn is running. :Galley tasks stops work in the background.")
  end
end

--- Goes on with a turn that failed, was stopped or cut off, or waits for a silent model.
---@async
function M.retry()
  local session = sessions.get()
  if session:is_busy() then
    session:stop_and_wait()
  end
  M.send("/retry")
end

--- Rewinds to before the message under the cursor, and puts that in the prompt.
---@async
local function edit_message()
  local entry, session = transcript.entry_at(vim.fn.line(".")), sessions.get()
  if not (entry and entry.turn) then
    return task.fail("Put the cursor on a message of yours that began a turn.")
  end
  local before = session.conversation
  M.send("/rewind " .. entry.turn)
  if session.conversation ~= before then
    prompt.give_back(entry.text)
  end
end

local function open_location()
  local entry = transcript.entry_at(vim.fn.line("."))
  if entry and entry.location then
    view.edit(entry.location.path, entry.location.line)
  else
    press("gf")
  end
end

--- Closes the sidebar of this tab page. The agent keeps running.
function M.close()
  for _, buf in ipairs({ prompt_buf, transcript_buf }) do
    local win = view.window_of(buf)
    -- Neovim refuses to close its last window.
    if win and not pcall(vim.api.nvim_win_close, win, false) then
      vim.cmd("enew!")
    end
  end
end

---@type galley.Key[]
local PROMPT_KEYS = {
  { "<CR>", "Send, or steer the turn that runs", on_enter, mode = { "n", "i" } },
  { "<S-CR>", "Start a new line, as <C-j> does", press, "<C-j>", mode = "i" },
  { "<Tab>", "Complete, or go to the question or the changes", on_tab, mode = { "n", "i" } },
  { "<S-Tab>", "Leave out the open file, or include it", on_shift_tab, mode = { "n", "i" } },
  { "<Up>", "Take back a queued message, or an earlier prompt", on_arrow, -1, mode = { "n", "i" } },
  { "<Down>", "Show a later prompt", on_arrow, 1, mode = { "n", "i" } },
  { "<C-c>", "Stop the turn", M.stop, mode = { "n", "i" } },
  { "q", "Close the chat", M.close },
}

---@type galley.Key[]
local TRANSCRIPT_KEYS = {
  { "<CR>", "Open or close a step", vim.fn.execute, "normal! za", "silent!" },
  { "gf", "Open a step's file", open_location },
  { "R", "Rewind to before this message, and edit it", edit_message },
  { "i", "Write a prompt", vim.cmd.Galley, "chat" },
  { "<Tab>", "Go to the question or the changes", focus_pending },
  { "<C-c>", "Stop the turn", M.stop },
  { "q", "Close the chat", M.close },
}

local function draw_status()
  local session = sessions.current
  for _, win in ipairs(view.windows_of(transcript_buf)) do
    local left = session and status.workspace(session) or { { "Galley", "GalleyTitle" } }
    local room = vim.api.nvim_win_get_width(win) - vim.fn.strdisplaywidth(view.plain(left)) - 1
    view.bar(win, left, session and session.resources and resources.line(session.resources, room))
  end
  for _, win in ipairs(view.windows_of(prompt_buf)) do
    view.bar(win, session and status.summary(session) or {}, session and status.model(session))
  end
  transcript.set_welcome(session and status.welcome(session) or {})
  transcript.set_footer(progress.lines(session))
  prompt.show_hint()
end

local clock = assert(vim.uv.new_timer(), "no timer")

--- Redraws the elapsed time every second, for as long as the shown session has a turn.
local function tick()
  transcript.set_footer(progress.lines(sessions.current))
  if sessions.current and sessions.current:is_busy() then
    clock:start(1000, 0, vim.schedule_wrap(tick))
  end
end

--- Finds out whether the first screen has to lead to a model.
---@async
---@param session galley.Session
function M.look_for_model(session)
  local model = session:option("model")
  local check = task.try(sessions.check_model, false, model and model.currentValue)
  session.missing_model = check and not check.ready and check.text or nil
  draw_status()
end

---@param part { buffer: fun(): integer, boolean }
---@param part_keys galley.Key[]
---@return integer
local function buffer_of(part, part_keys)
  local buf, is_new = part.buffer()
  if is_new then
    keys.set(buf, part_keys)
    events.autocmd("WinEnter", { buffer = buf }, draw_status)
    events.autocmd("QuitPre", { buffer = buf }, vim.schedule_wrap(M.close))
  end
  return buf
end

---@return integer
local function width()
  return math.min(config.get().width, math.floor(vim.o.columns / 2))
end

local function open_windows()
  local side = { split = "right", win = -1, width = width() }
  local top = view.panel(transcript.buffer(), side, TRANSCRIPT_OPTIONS)
  transcript.attach(top)
  local below = { split = "below", win = top, height = prompt.HEIGHT }
  view.panel(prompt.buffer(), below, { winfixheight = true })
end

--- Shows the sidebar, and leaves the focus where it is.
function M.open()
  transcript_buf = buffer_of(transcript, TRANSCRIPT_KEYS)
  prompt_buf = buffer_of(prompt, PROMPT_KEYS)
  if not (view.window_of(transcript_buf) and view.window_of(prompt_buf)) then
    M.close()
    open_windows()
  end
  draw_status()
end

--- Puts the user at the end of the prompt, in Insert mode.
---@param words? string Text to append to the prompt
function M.focus(words)
  M.open()
  if words then
    prompt.append(words .. " ")
  end
  vim.fn.win_gotoid(view.window_of(prompt_buf) or 0)
  vim.fn.cursor(vim.fn.line("$"), 1)
  vim.cmd.startinsert({ bang = true })
end

--- Sends words that were not typed in the prompt.
---@async
---@param words string
function M.send(words)
  M.open()
  prompt.send(words)
end

---@async
function M.paste_image()
  M.focus(mentions.attach_image(clipboard.png()))
end

function question.on_unsent_note(note)
  prompt_buf = buffer_of(prompt, PROMPT_KEYS)
  prompt.give_back(note)
end

events.on("Status", draw_status)
events.autocmd("WinResized", {}, draw_status)
events.on("Session", function()
  local session = sessions.current
  transcript.show(session and session.conversation)
  tick()
  if session and not session:last_entry() then
    task.run(M.look_for_model, session)
  end
end)
events.on("TurnStart", tick)
file_window.listen({ close = M.close, width = width })
vim_session.listen()
notifications.listen()

return M
