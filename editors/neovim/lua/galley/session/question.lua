-- The card (a split window) in which the user answers a question. It opens unfocused, and only keys
-- typed in it count. Each question gets a new window, and takes no key until it could be read.
local buffer_text = require("galley.editor.buffer_text")
local decision_delay = require("galley.ui.decision_delay")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local keys = require("galley.ui.keys")
local server = require("galley.server.server")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

local KEYS = {
  once = "<CR>",
  session = "a",
  project = "p",
  draft = "d",
  all = "A",
  refuse = "r",
  stop = "<Esc>",
}

--- A question from the server, or the plugin's own, which has the kind "scratch" and no session.
---@class galley.Ask: galley.AskRequest
---@field sessionId? string
---@field kind string

---@class galley.Question
---@field ask galley.Ask
---@field reply fun(answer: galley.AskResponse)
---@field session? galley.Session
---@field note? string Goes with whichever answer is given

--- The unanswered questions. Only the first is shown.
---@type galley.Question[]
local queue = {}
local card ---@type integer?
--- Where the user came from, and whether they were typing there.
local origin ---@type { win: integer, was_typing: boolean }?
local restore_sizes ---@type fun()?

local show ---@type fun()
local draw_note ---@type fun(question: galley.Question)

local function close_card()
  view.delete(card)
  if restore_sizes then
    restore_sizes()
  end
  card, origin, restore_sizes = nil, nil, nil
end

local function hide()
  local had_focus = card == vim.api.nvim_get_current_buf()
  if had_focus and origin and vim.api.nvim_win_is_valid(origin.win) then
    vim.api.nvim_set_current_win(origin.win)
    if origin.was_typing then
      vim.cmd.startinsert({ bang = true })
    end
  end
  close_card()
end

--- Gets the note of a question that has closed without sending it.
---@type fun(note: string)?
M.on_unsent_note = nil

---@param question galley.Question
local function give_back_note(question)
  if question.note and M.on_unsent_note then
    M.on_unsent_note(question.note)
  end
  question.note = nil
end

--- Drops questions without answering them.
---@param matches fun(ask: galley.Ask): boolean
function M.dismiss(matches)
  local shown = queue[1]
  if shown and matches(shown.ask) then
    give_back_note(shown)
  end
  queue = vim.tbl_filter(function(question)
    return not matches(question.ask)
  end, queue)
  if queue[1] ~= shown then
    hide()
    show()
    events.emit("Status")
  end
end

---@param question galley.Question
---@param response galley.AskResponse
local function reply(question, response)
  question.note = nil
  M.dismiss(function(ask)
    return ask == question.ask
  end)
  question.reply(response)
end

---@async
---@param question galley.Question
---@param choice galley.ChoiceId
local function answer(question, choice)
  local note = question.note
  if choice == "refuse" and question.ask.takesNote then
    note = dialogs.input("Reason (optional): ", note)
    if not note or question ~= queue[1] then
      return
    end
  end
  -- The server reads a plan from its file.
  if question.ask.document then
    buffer_text.save(question.ask.document)
  end
  reply(question, { choice = choice, note = note })
end

---@param ask galley.Ask
---@return boolean
local function offers_stop(ask)
  return ask.choices[#ask.choices].id == "stop"
end

--- Every question can be stopped. The turn is cancelled if that is not one of its choices, or if a
--- queued message would begin the next turn. An answer may then go unread, so it carries no note.
---@async
---@param question galley.Question
local function stop(question)
  local ask, session = question.ask, question.session
  local has_queued = session and not ask.taskId and #session.outbox:queued() > 0
  if ask.sessionId and (has_queued or not offers_stop(ask)) then
    give_back_note(question)
    server.notify("session/cancel", { sessionId = ask.sessionId })
  end
  answer(question, "stop")
end

---@async
---@param question galley.Question
local function answer_in_words(question)
  local note = dialogs.input("Your answer: ")
  if note and vim.trim(note) ~= "" and question == queue[1] then
    reply(question, { choice = "once", note = note })
  end
end

---@async
---@param question galley.Question
local function edit_note(question)
  local note = dialogs.input("Note for the agent: ", question.note)
  if note and question == queue[1] then
    question.note = vim.trim(note) ~= "" and note or nil
    draw_note(question)
    decision_delay.start()
  end
end

---@param question galley.Question
---@return galley.Key[]
local function model_keys_of(question)
  local found = {}
  for index, note in ipairs(question.ask.suggestions or {}) do
    table.insert(
      found,
      { tostring(index), note, reply, question, { choice = "once", note = note } }
    )
  end
  return vim.list_extend(found, {
    { KEYS.once, "Answer in your own words", answer_in_words, question },
    { KEYS.refuse, "Skip, and let it decide", reply, question, { choice = "refuse" } },
    { KEYS.stop, "Stop", stop, question },
  })
end

---@param question galley.Question
---@return galley.Key[]
local function keys_of(question)
  local ask, found = question.ask, {}
  if ask.kind == "model" then
    return model_keys_of(question)
  end
  for _, choice in ipairs(ask.choices) do
    local action = choice.id == "stop" and stop or answer
    table.insert(found, { KEYS[choice.id], choice.label, action, question, choice.id })
  end
  if not offers_stop(ask) then
    table.insert(found, { KEYS.stop, ask.sessionId and "Stop" or "Not now", stop, question })
  end
  if ask.takesNote and ask.kind ~= "review" then
    table.insert(found, { "c", "Add a note to your answer", edit_note, question })
  end
  if ask.document then
    table.insert(found, { "e", "Edit the plan", view.edit, ask.document })
  elseif ask.kind == "review" then
    table.insert(found, { "c", "Review the changes", vim.cmd.Galley, "changes" })
  end
  return found
end

---@async
---@param action async fun(...)
---@param ... any
local function unless_early(action, ...)
  decision_delay.require_elapsed()
  action(...)
end

---@param key galley.Key
---@return galley.Key
local function delayed(key)
  return { key[1], key[2], unless_early, unpack(key, 3) }
end

---@param question galley.Question
---@return galley.Line[]
local function lines_of(question)
  local ask = question.ask
  local lines = view.lines(ask.subject or "")
  if ask.folder then
    table.insert(lines, { { "in " .. vim.fn.fnamemodify(ask.folder, ":~"), "GalleyMuted" } })
  end
  vim.list_extend(lines, view.lines(ask.detail, ask.subject and "GalleyMuted"))
  for _, patch in ipairs(ask.patches) do
    table.insert(lines, { { vim.fn.fnamemodify(patch.path, ":~:."), "GalleyTitle" } })
    vim.list_extend(lines, view.patch(patch.text))
  end
  if question.note then
    table.insert(lines, { { "Your note: ", "GalleyMuted" }, { question.note, "GalleyUser" } })
  end
  for _, key in ipairs(keys_of(question)) do
    table.insert(lines, { { ("%6s  "):format(key[1]), "GalleyKey" }, { key[2] } })
  end
  return lines
end

---@param win integer
---@param ask galley.Ask
---@param has_focus boolean
local function lay_out(win, ask, has_focus)
  local title = { { ask.title, "GalleyWarning" } }
  view.bar(win, title)
  local fits = view.fit(win, has_focus and vim.o.lines or math.floor(vim.o.lines / 2))
  -- The keys at the end of a long card are out of view, so the bar has the main ones.
  local hint = (fits or ask.kind == "model") and "g? keys" or "<CR> yes  r no  g? keys"
  view.bar(win, title, {
    { fits and "" or "↓ more below  ", "GalleyWarning" },
    { has_focus and hint or "<C-w>b to answer", "GalleyKey" },
  })
end

function draw_note(question)
  local win = view.window_of(card)
  if card and win then
    view.write(card, 0, -1, lines_of(question))
    lay_out(win, question.ask, win == vim.api.nvim_get_current_win())
  end
end

function show()
  local question = queue[1]
  if not question or view.window_of(card) then
    return
  end
  close_card()
  card = view.buffer("question", { filetype = "galley-question" })
  view.write(card, 0, -1, lines_of(question))
  keys.set(card, vim.tbl_map(delayed, keys_of(question)))
  decision_delay.start()
  restore_sizes = view.save_sizes()
  local place = { split = "below", win = -1, height = 3 }
  local has_room, win = pcall(view.panel, card, place, { winfixheight = true })
  if not has_room then
    dialogs.warn("No room for a question. Close a window, then :Galley answer.")
    return
  end
  lay_out(win, question.ask, false)
  events.autocmd({ "WinEnter", "WinLeave" }, { buffer = card }, function(args)
    -- A window that is split off from the card starts with its buffer too.
    if vim.api.nvim_get_current_win() == win then
      lay_out(win, question.ask, args.event == "WinEnter")
    end
  end)
end

---@param ask galley.Ask
---@param on_answer fun(answer: galley.AskResponse)
---@param session? galley.Session
function M.ask(ask, on_answer, session)
  table.insert(queue, { ask = ask, reply = on_answer, session = session })
  show()
  events.emit("Question", { session = ask.sessionId, kind = ask.kind, title = ask.title })
  events.emit("Status")
end

---@return boolean
function M.is_waiting()
  return queue[1] ~= nil
end

--- The question that is shown, if it is one that this session's model has asked.
---@param session? galley.Session
---@return galley.Ask?
function M.from_model(session)
  local ask = queue[1] and queue[1].ask
  return ask and session and ask.kind == "model" and ask.sessionId == session.id and ask or nil
end

---@param words string
function M.answer_model(words)
  reply(queue[1], { choice = "once", note = words })
end

--- Takes the user to the card, and back again once they have answered.
function M.focus()
  if not M.is_waiting() then
    task.fail("No question is pending.")
  end
  show()
  local win = view.window_of(card)
  if win and win ~= vim.api.nvim_get_current_win() then
    origin = { win = vim.api.nvim_get_current_win(), was_typing = vim.fn.mode() == "i" }
    vim.cmd.stopinsert()
    vim.api.nvim_set_current_win(win)
  end
end

events.autocmd("TabEnter", {}, vim.schedule_wrap(show))

return M
