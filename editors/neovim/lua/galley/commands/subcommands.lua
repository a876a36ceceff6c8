-- What each word after `:Galley` does.
local chat = require("galley.chat")
local checks = require("galley.review.checks")
local decisions = require("galley.review.decisions")
local findings = require("galley.editor.findings")
local folders = require("galley.commands.folders")
local guests = require("galley.commands.guests")
local in_buffer = require("galley.review.in_buffer")
local notes = require("galley.review.notes")
local pickers = require("galley.commands.pickers")
local ports = require("galley.commands.ports")
local question = require("galley.session.question")
local review = require("galley.review")
local roots = require("galley.editor.roots")
local sessions = require("galley.session.sessions")
local settings = require("galley.commands.settings")
local task = require("galley.util.task")

---@class galley.Subcommand
---@field run async fun(argument: string)
---@field complete? fun(lead: string, earlier: string): string[] Set if it takes an argument
---@field takes_range? boolean The range's mention is added to the argument
---@field run_on_lines? async fun(argument: string, range: galley.Range) Runs if there is a range

--- Completes the first word from a list.
---@param words string[]
---@return fun(lead: string, earlier: string): string[]
local function one_of(words)
  return function(_, earlier)
    return earlier == "" and words or {}
  end
end

local free_text = one_of({})

---@return string[]
local function change_names()
  return vim.tbl_map(function(change)
    return change.name
  end, sessions.current and sessions.current.draft:sorted_changes() or {})
end

---@param id string
---@return fun(): string[]
local function values_of(id)
  return function()
    local option = sessions.current and sessions.current:option(id)
    return vim.tbl_map(function(choice)
      return choice.value
    end, option and option.options or {})
  end
end

---@async
---@param name string
---@return galley.Change
local function change_named(name)
  local path = name == "%" and vim.fn.resolve(vim.api.nvim_buf_get_name(0))
  return vim.iter(sessions.get().draft:sorted_changes()):find(function(change)
    return change.name == name or change.path == path or (path and change.from == path)
  end) or task.fail("No change to %s is pending.", name)
end

--- Sends the text, or focuses the prompt if there is none.
---@async
---@param words string
local function ask(words)
  if words == "" then
    chat.focus()
    sessions.get()
  else
    chat.send(words)
  end
end

---@param name string
---@return async fun(argument: string)
local function slash(name)
  return function(argument)
    chat.send(vim.trim(("/%s %s"):format(name, argument)))
  end
end

--- Makes a subcommand that focuses the prompt and switches the session with `open`.
---@param open async fun()
---@return galley.Subcommand
local function switching(open)
  return {
    run = function()
      chat.focus()
      open()
    end,
  }
end

---@type table<string, galley.Subcommand>
local M = {}

M.chat = { run = ask }
M.ask = { run = ask, complete = free_text, takes_range = true }
M.image = { run = chat.paste_image }
M.stop = { run = chat.stop }
M.retry = { run = chat.retry }
M.answer = { run = question.focus }

M.plan = {
  run = function(words)
    sessions.get():set_option("mode", "plan")
    ask(words)
  end,
  complete = free_text,
  takes_range = true,
}

M.mode = { run = pickers.mode, complete = one_of({ "ask", "bypass", "draft", "plan", "review" }) }
M.model = { run = pickers.model, complete = values_of("model") }
M.environment = { run = pickers.environment, complete = values_of("environment") }
M.agent = { run = guests.set_option, complete = guests.complete_option }
M.login = { run = guests.log_in }
M.tasks = { run = pickers.tasks }
M.open = { run = ports.open, complete = ports.complete }

M.permissions = {
  run = pickers.permissions,
  complete = function(_, earlier)
    local categories = { "filesystem", "mcp", "rules", "shell", "web" }
    for _, option in ipairs(sessions.current and sessions.current.options or {}) do
      if vim.startswith(option.id, "ssh.") then
        table.insert(categories, option.id)
      end
    end
    if vim.startswith(earlier, "ssh.") then
      return { "off", "on" }
    end
    return earlier == "" and categories or { "ask", "auto", "blocked" }
  end,
}

M.changes = {
  run = function(name)
    review.open(name ~= "" and change_named(name) or nil)
  end,
  complete = change_names,
}

M.check = {
  run = function(verb)
    local verbs = { land = checks.land, output = checks.show_output, send = checks.send_failure }
    local run = verb == "" and checks.run or verbs[verb]
    review.require_no_edit()
    if not run then
      return task.fail("Write :Galley check alone, or with land, output or send.")
    end
    run(sessions.get())
  end,
  complete = one_of({ "land", "output", "send" }),
}

M.accept = {
  run = function(name)
    review.require_no_edit()
    if name == "" then
      return decisions.accept_all(sessions.get())
    end
    decisions.accept(sessions.get(), { change = change_named(name) })
  end,
  complete = change_names,
}

M.reject = {
  run = function(name)
    review.require_no_edit()
    if name == "" then
      return decisions.reject_all(sessions.get())
    end
    decisions.decide(sessions.get(), { change_named(name) }, "reject")
  end,
  complete = change_names,
}

M.hunk = {
  run = in_buffer.run,
  run_on_lines = in_buffer.run_on_lines,
  complete = one_of(in_buffer.VERBS),
}

M.undo = {
  run = function(word)
    if word ~= "" and word ~= "skip" then
      task.fail("Write :Galley undo, or :Galley undo skip.")
    end
    decisions.undo(sessions.get(), word == "skip")
  end,
  complete = one_of({ "skip" }),
}

M.redo = {
  run = function(word)
    if word ~= "" and word ~= "skip" then
      task.fail("Write :Galley redo, or :Galley redo skip.")
    end
    decisions.redo(sessions.get(), word == "skip")
  end,
  complete = one_of({ "skip" }),
}

M.restore = {
  run = function(name)
    if name == "" then
      return decisions.restore(sessions.get())
    end
    local path = vim.fn.fnamemodify(name == "%" and vim.api.nvim_buf_get_name(0) or name, ":p")
    -- A link in the last component is itself the change, so only the folder is resolved.
    local folder = vim.fn.resolve(vim.fs.dirname(path))
    decisions.restore(sessions.get(), vim.fs.joinpath(folder, vim.fs.basename(path)))
  end,
  complete = function(lead)
    return vim.fn.getcompletion(lead, "file")
  end,
}

M.notes = {
  run = function(word)
    if word ~= "" and word ~= "edit" then
      task.fail("Write :Galley notes, or :Galley notes edit.")
    end
    local run = word == "edit" and notes.pick or decisions.send_notes
    run(sessions.get())
  end,
  complete = one_of({ "edit" }),
}

M.review =
  { run = slash("review"), complete = one_of({ "base", "commit", "draft", "uncommitted" }) }
M.publish = {
  run = slash("publish"),
  complete = function()
    return { "--dry-run", "--merge", "--method", "--new", "--repo", "--skip", "--title", "--watch" }
  end,
}

M.findings = { run = findings.open_list }

M.fix = {
  run = function(numbers)
    local chosen = numbers ~= "" and numbers or findings.at_cursor()
    chat.send("/fix " .. (chosen or task.fail("No finding is under the cursor. Name one, or all.")))
  end,
  complete = one_of({ "all" }),
}

M.dismiss = {
  run = function(word)
    local number = word == "" and findings.at_cursor() or tonumber(word:match("^%d+$"))
    local params =
      { number = number or task.fail("Put the cursor on a finding, or give its number.") }
    sessions.get():request("_galley/dismissFinding", params)
  end,
  complete = free_text,
}

M.new = switching(sessions.start)
M.scratch = switching(sessions.start_in_scratch)
M.fork = switching(sessions.fork)
M.branch = switching(sessions.fork_with_own_draft)
M.attempts = { run = slash("attempts"), complete = one_of({ "diff", "--with" }) }
M.pick = { run = slash("pick"), complete = free_text }
M.side = switching(sessions.toggle_side_chat)
M.sessions = { run = pickers.session }
M.delete = { run = pickers.delete }
M.rewind = { run = pickers.rewind, complete = free_text }
M.rename = { run = slash("rename"), complete = free_text }
M.export = { run = slash("export") }

M.folders = { run = folders.show }

M.add = {
  run = folders.add,
  complete = function(lead)
    -- Completing a pattern would run what it has in backticks.
    local below = lead:find("`") and {} or vim.fn.getcompletion(lead, "dir")
    return vim.list_extend(folders.suggested(), below)
  end,
}

M.remove = {
  run = folders.remove,
  complete = function()
    return roots.added
  end,
}

M.config = { run = settings.edit }

return M
