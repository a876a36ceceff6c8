-- Parses and completes `:Galley`. The rest of the plugin loads from here, on first use.
require("galley.routes")
local chat = require("galley.chat")
local mentions = require("galley.chat.mentions")
local subcommands = require("galley.commands.subcommands")
local task = require("galley.util.task")
local vim_session = require("galley.chat.vim_session")

local M = {}

---@async
---@param call vim.api.keyset.create_user_command.command_args
local function run(call)
  local name, argument = vim.trim(call.args):match("^(%S*)%s*(.*)")
  if name == "" then
    name = call.range > 0 and "ask" or "chat"
  end
  local subcommand = subcommands[name]
  if not subcommand then
    task.fail("There is no :Galley %s. See :help :Galley.", name)
  elseif argument ~= "" and not subcommand.complete then
    task.fail(":Galley %s takes no argument.", name)
  elseif call.range == 0 then
    subcommand.run(argument)
  elseif subcommand.run_on_lines then
    subcommand.run_on_lines(argument, { first = call.line1, last = call.line2 })
  elseif not subcommand.takes_range then
    task.fail(":Galley %s takes no range.", name)
  elseif argument == "" then
    chat.focus(mentions.attach_lines(call.line1, call.line2))
    subcommand.run("")
  else
    subcommand.run(argument .. " " .. mentions.attach_lines(call.line1, call.line2))
  end
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  task.run(run, call)
end

--- Runs once a Vim session that had windows of the plugin has been read.
function M.restore_vim_session()
  task.run(vim_session.restore, chat.open)
end

---@param lead string The word that is being completed
---@param line string Up to the cursor
---@return string[]
function M.complete(lead, line)
  local name, earlier = line:sub(1, #line - #lead):match("G%a*%s+(%S+)%s+(.-)%s*$")
  local candidates = vim.fn.sort(vim.tbl_keys(subcommands))
  if name then
    local complete = subcommands[name] and subcommands[name].complete
    candidates = complete and complete(lead, earlier) or {}
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
