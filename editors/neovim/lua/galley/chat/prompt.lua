-- The buffer in which the user writes to the agent.
local buffer_text = require("galley.editor.buffer_text")
local completion = require("galley.chat.completion")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local history = require("galley.chat.history")
local mentions = require("galley.chat.mentions")
local open_file = require("galley.editor.open_file")
local question = require("galley.session.question")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")
local text = require("galley.util.text")
local transcript = require("galley.chat.transcript")
local view = require("galley.ui.view")

local M = {}

local SLASH_COMMAND = "^/[%w_:-]+%f[%s%z]"

--- The window's minimum height, including its bar.
M.HEIGHT = 4

local namespace = vim.api.nvim_create_namespace("galley.prompt")
local buf ---@type integer
--- The model's question that was shown when the user began to type. Text from before a question
--- is not an answer to it.
local answered ---@type galley.Ask?

---@return string
local function get_text()
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
end

---@param content string
local function set_text(content)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(content, "\n", { plain = true }))
  M.show_hint()
end

---@return boolean
local function is_answer()
  return answered ~= nil and answered == question.from_model(sessions.current)
end

---@return string
local function hint()
  local session = sessions.current
  if question.from_model(session) then
    return "Type your answer, or <Tab> to choose"
  elseif question.is_waiting() then
    return "<Tab> goes to the question"
  elseif session and session:is_busy() then
    return "Type to steer. <C-c> stops"
  elseif session and session.status.unsentNotes > 0 then
    return "/notes sends your notes"
  elseif session and session.draft:pending_count() > 0 then
    return "<Tab> reviews the changes"
  elseif session and #session.status.findings > 0 then
    return ":Galley findings lists the findings"
  end
  return "@file, /command, <Esc>g? for keys"
end

--- Names the file that goes with the message, in a line below it.
local function show_open_file()
  local label = sessions.current and open_file.label(sessions.current.status.roots)
  if not label then
    return
  end
  local format = open_file.is_shared and "with %s (<S-Tab> omits)" or "without %s (<S-Tab> adds)"
  local mark = { virt_lines = { { { format:format(text.one_line(label)), "GalleyMuted" } } } }
  vim.api.nvim_buf_set_extmark(buf, namespace, vim.api.nvim_buf_line_count(buf) - 1, 0, mark)
end

--- Says below a message that `<CR>` will not answer the question that waits.
local function show_question()
  if question.is_waiting() and not M.is_empty() and not is_answer() then
    local mark = { virt_lines = { { { "A question waits: <Esc><Tab>", "GalleyWarning" } } } }
    vim.api.nvim_buf_set_extmark(buf, namespace, vim.api.nvim_buf_line_count(buf) - 1, 0, mark)
  end
end

--- Shows the open file, and in an empty prompt placeholder text that says what can be done next.
function M.show_hint()
  if not view.exists(buf) then
    return
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  show_open_file()
  show_question()
  if M.is_empty() then
    answered = question.from_model(sessions.current)
    local mark = { virt_text = { { hint(), "GalleyMuted" } }, virt_text_pos = "overlay" }
    vim.api.nvim_buf_set_extmark(buf, namespace, 0, 0, mark)
  end
end

---@return boolean
function M.is_empty()
  return get_text() == ""
end

---@param words string
function M.append(words)
  set_text(get_text():gsub("%S$", "%0 ") .. words)
end

local function go_to_end()
  vim.fn.win_execute(view.window_of(buf) or 0, "call cursor('$', v:maxcol)")
end

--- Puts a message that the agent does not have into the prompt, after anything that is there.
---@param words string
function M.give_back(words)
  if view.exists(buf) then
    set_text(M.is_empty() and words or get_text() .. "\n" .. words)
    answered = nil
    go_to_end()
  end
end

--- Takes back a queued message, or else shows an earlier or later prompt.
---@async
---@param step 1|-1
function M.browse(step)
  local session = sessions.current
  if step == -1 and session and #session.outbox:queued() > 0 then
    session:withdraw()
    return
  end
  local words = history.step(step, get_text())
  if words then
    set_text(words)
    go_to_end()
  end
end

---@async
---@param words string
---@param was_typed? boolean
---@return galley.Session, acp.ContentBlock[]
local function prepare(words, was_typed)
  local session = sessions.get_for_prompt()
  local is_shell = was_typed and words:find("^![^%[]")
  if is_shell then
    return session, { { type = "text", text = words } }
  elseif words:find(SLASH_COMMAND) then
    return session, mentions.command_blocks(words, session.status.roots[1])
  end
  local blocks = mentions.blocks(words, session.status.roots[1])
  -- The server runs a single block that starts with `!` outside the sandbox. This text may come
  -- from a script, so a second block prevents that.
  if words:find("^%s*!") then
    table.insert(blocks, { type = "text", text = "" })
  end
  return session, blocks
end

--- Sends a message. If that fails, it is put in the prompt buffer so that it is not lost.
---@async
---@param words string
---@param typed? string Its form in the prompt buffer. Only text typed there may run a `!command`
function M.send(words, typed)
  local ok, session, blocks = pcall(prepare, words, typed ~= nil)
  if not ok then
    M.append(typed or words)
    error(session, 0)
  end
  transcript.follow()
  local roots = session.status.roots
  local file = open_file.get(roots)
  -- Most commands make no use of the open file.
  local label = file and not words:find("^[/!]") and open_file.label(roots) or nil
  if question.is_waiting() and session:is_busy() then
    dialogs.warn("Queued. A question waits for your answer: <Tab> goes to it.")
  end
  local message = { blocks = blocks, open_file = file, label = label } ---@type galley.Message
  function message.on_delivered(holds_secret)
    if typed and not holds_secret then
      history.save(typed)
    end
  end
  local outcome = session:prompt(words, message)
  local is_command = words:find(SLASH_COMMAND)
  -- A command mostly fails for a typing mistake, which is easier to mend than to type again.
  local is_mistyped = is_command and not outcome.succeeded and M.is_empty()
  local is_users = not is_command or (typed and words ~= "/retry")
  if is_users and (is_mistyped or not outcome.was_delivered) then
    M.give_back(typed or words)
  end
end

---@param typed string
local function start_session(typed)
  if typed ~= "/new" then
    set_text(typed)
    task.fail("/new takes no argument.")
  end
  vim.cmd.Galley("new")
end

--- The prompt's text, trimmed except for a leading space, which keeps it out of the history's file.
---@return string
local function text_for_history()
  local content = get_text()
  return content:match("^ ?") .. vim.trim(content)
end

---@async
function M.submit()
  local remembered = text_for_history()
  local typed = vim.trim(remembered)
  local is_command = typed:find("^!") or typed:find(SLASH_COMMAND)
  if typed ~= "" then
    -- Clearing is an undo step of its own, so `u` brings the prompt back.
    buffer_text.end_undo_step(buf)
    local answers = is_answer() and not is_command
    history.add(remembered)
    set_text("")
    if typed == "/changes" then
      vim.cmd("stopinsert | Galley changes")
    elseif typed:find("^/new%f[%s%z]") then
      start_session(typed)
    elseif answers then
      question.answer_model(typed)
    else
      M.send(typed, remembered)
    end
  end
end

--- The window grows with its text.
local function fit()
  local win = view.window_of(buf)
  if win then
    local needed = vim.api.nvim_win_text_height(win, {}).all + 1
    local height = math.max(M.HEIGHT, math.min(needed, math.floor(vim.o.lines / 3)))
    if height ~= vim.api.nvim_win_get_height(win) then
      view.set_height(win, height)
      vim.fn.win_execute(win, "call winrestview(#{ topline: 1 })")
    end
  end
end

--- What was typed and never sent is the first thing that `<Up>` shows in the next prompt.
local function keep_unsent()
  if view.exists(buf) and get_text():find("%S") then
    history.add(text_for_history())
  end
end

--- Returns the buffer, and whether it is new.
---@return integer, boolean
function M.buffer()
  if view.exists(buf) then
    return buf, false
  end
  buf = view.buffer("prompt", {
    bufhidden = "hide",
    filetype = "galley-prompt",
    modifiable = true,
    textwidth = 0,
    undolevels = 1000,
  })
  completion.attach(buf)
  events.autocmd({ "TextChanged", "TextChangedI", "TextChangedP" }, { buffer = buf }, function()
    M.show_hint()
    fit()
  end)
  events.autocmd("BufUnload", { buffer = buf }, keep_unsent)
  M.show_hint()
  return buf, true
end

-- A question's window shrinks the one above it despite 'winfixheight', so restore the height.
events.on("Question", fit)

return M
