-- Opens the user's config.toml, and checks the model that it names when it is saved.
local buffer_text = require("galley.editor.buffer_text")
local config = require("galley.config")
local dialogs = require("galley.ui.dialogs")
local events = require("galley.util.events")
local sessions = require("galley.session.sessions")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

local TEMPLATE = [[
# Galley's settings. Remove the # before a section and the keys you want.
# :w checks the model, and :Galley new starts a session with these settings.

# Without [model], Galley uses $ANTHROPIC_API_KEY or $OPENAI_API_KEY, or else
# a running Ollama, llama.cpp or LM Studio. For another agent that you have
# installed, set only the name, as in "agent:claude" or "agent:codex".

# [model]
# base_url = "http://127.0.0.1:11434/v1"
# name = "qwen3-coder"
## "chat", "responses" or "anthropic":
# api = "chat"
## The variable that holds the key:
# api_key_env = "MY_API_KEY"

# [agent]
## "ask", "draft", "bypass" or "plan":
# mode = "ask"

# [permissions]
## "ask", "auto" or "blocked":
# shell = "ask"
# allow = ["bash(make:*)"]
# deny = ["bash(git push:*)"]

# [sandbox]
## What commands may reach:
# allow_hosts = ["registry.npmjs.org"]
]]

--- An empty or missing file gets a template, which is not written until the user does so.
function M.edit()
  local path = config.settings_path()
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  view.edit(path)
  local buf = vim.api.nvim_get_current_buf()
  if buffer_text.get(buf) == "" and not vim.bo[buf].modified then
    buffer_text.set(buf, TEMPLATE)
    vim.bo[buf].modified = false
    vim.fn.cursor(1, 1)
  end
end

---@async
---@param names_model boolean
local function report_saved(names_model)
  local session, lines = sessions.current, {}
  if session then
    session.has_old_settings = true
  end
  if names_model then
    dialogs.info("Checking the model…")
    local check = sessions.check_model(true)
    if not check.ready then
      dialogs.warn(check.text)
      return
    end
    table.insert(lines, check.text)
  end
  if session and session:needs_model() then
    table.insert(lines, "Your next message, or :Galley retry, uses these settings.")
  elseif session then
    table.insert(lines, "Only new sessions read this. :Galley new starts one.")
  end
  if #lines > 0 then
    dialogs.info(table.concat(lines, "\n"))
  end
end

function M.listen()
  events.autocmd("BufWritePost", { pattern = "config.toml" }, function(args)
    if vim.fn.resolve(args.match) == vim.fn.resolve(config.settings_path()) then
      local names_model = ("\n" .. buffer_text.get(args.buf)):find("\n%s*%[model%]") ~= nil
      -- Shown at once, a message would follow Neovim's "written" and cause a hit-enter prompt.
      vim.schedule_wrap(task.run)(report_saved, names_model)
    end
  end)
end

return M
