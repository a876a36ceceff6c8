-- Offers @files and /commands as the user types a prompt.
local events = require("galley.util.events")
local mentions = require("galley.chat.mentions")
local sessions = require("galley.session.sessions")

local M = {}

local LIMIT = 50
--- The server cannot replace a client's session, so this command is the plugin's own.
local NEW_COMMAND = { name = "new", description = "Start a new session" }

local files = {} ---@type string[]
local listed_roots ---@type string[]? The roots in which `files` was listed
local last_prefix ---@type string? The text before the cursor when the menu was last made

---@param candidates string[]
---@param typed string
---@return string[]
local function matching(candidates, typed)
  local found = typed == "" and candidates or vim.fn.matchfuzzy(candidates, typed)
  return vim.list_slice(found, 1, LIMIT)
end

---@param session galley.Session
---@param typed string
---@return table[]
local function commands_for(session, typed)
  return vim
    .iter({ NEW_COMMAND, unpack(session.commands) })
    :map(function(command)
      local item = { word = "/" .. command.name, menu = command.description }
      return vim.startswith(item.word, typed) and item or nil
    end)
    :totable()
end

--- Lists the files in the background, with the ripgrep that the server needs anyway.
---@param roots string[]
---@param done fun()
local function list_files(roots, done)
  listed_roots = roots
  local command = { "rg", "--no-config", "--files", "--null", "--hidden", "--glob=!.git", "--" }
  local function keep(exit)
    files = { "problems" }
    for path in exit.stdout:gmatch("%Z+") do
      table.insert(files, vim.startswith(path, roots[1] .. "/") and path:sub(#roots[1] + 2) or path)
    end
    done()
  end
  if vim.fn.executable("rg") == 1 then
    vim.system(vim.list_extend(command, roots), {}, vim.schedule_wrap(keep))
  end
end

---@param buf integer
local function show_menu(buf)
  local session = sessions.current
  if not session or vim.api.nvim_get_current_buf() ~= buf or vim.fn.mode() ~= "i" then
    return
  end
  local before = vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
  local is_unchanged = before == last_prefix
  last_prefix = before
  if is_unchanged or vim.fn.complete_info({ "selected" }).selected ~= -1 then
    return
  end
  local start, typed = before:match("%f[^%s%z(]()@(%S*)$")
  if vim.fn.line(".") == 1 and before:find("^/[^%s/]*$") then
    vim.fn.complete(1, commands_for(session, before))
  elseif start and listed_roots ~= session.status.roots then
    list_files(session.status.roots, function()
      last_prefix = nil
      show_menu(buf)
    end)
  elseif start then
    vim.fn.complete(
      start,
      vim.tbl_map(function(name)
        return { word = mentions.escape(name), equal = 1 }
      end, matching(files, typed))
    )
  end
end

---@param buf integer
function M.attach(buf)
  vim.bo[buf].completeopt = "menuone,noselect"
  events.autocmd({ "TextChangedI", "TextChangedP" }, { buffer = buf }, function()
    show_menu(buf)
  end)
  events.autocmd("InsertEnter", { buffer = buf }, function()
    listed_roots, last_prefix = nil, nil
  end)
end

return M
