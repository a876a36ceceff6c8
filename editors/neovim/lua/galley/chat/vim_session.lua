-- Brings the chat back with a Vim session (`:mksession`).
local events = require("galley.util.events")
local sessions = require("galley.session.sessions")
local view = require("galley.ui.view")

local M = {}

--- Neovim saves each of the plugin's windows as an empty buffer of the same name. That name may be
--- taken when the file is read, and does not say which conversation was shown, so a variable takes
--- its place.
---@param line string
---@return string
local function mark_placeholder(line)
  if not vim.startswith(line, "file galley://") then
    return line
  end
  local is_chat = line == "file galley://chat" or line == "file galley://prompt"
  local id = sessions.current and sessions.current.id or ""
  local saved = is_chat and { session = id } or vim.empty_dict()
  return "setlocal buftype=nofile | let b:galley_saved = " .. vim.fn.string(saved)
end

local function on_write()
  local path = vim.v.this_session
  if vim.fn.filereadable(path) == 0 then
    return
  end
  local lines = vim.fn.readfile(path)
  local marked = vim.tbl_map(mark_placeholder, lines)
  if not vim.deep_equal(lines, marked) then
    vim.fn.writefile(marked, path)
  end
end

--- Deletes the placeholders. Returns the tab pages that had the chat, and its session.
---@return table<integer, true>, string?
local function remove_placeholders()
  local tabs, id = {}, nil
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local saved = vim.b[buf].galley_saved
    if saved then
      for _, win in ipairs(saved.session and view.windows_of(buf) or {}) do
        tabs[vim.api.nvim_win_get_tabpage(win)], id = true, saved.session
      end
      view.delete(buf)
    end
  end
  return tabs, id
end

--- A session that was never stored, or has been deleted, is replaced as if by `:Galley`.
---@async
---@param id string
local function resume(id)
  for _, listing in ipairs(sessions.all_stored()) do
    if listing.sessionId == id then
      sessions.resume({ id = id, folder = listing.cwd })
      return
    end
  end
  sessions.get()
end

---@async
---@param open_chat fun() Opens the sidebar in the current tab page
function M.restore(open_chat)
  local tabs, id = remove_placeholders()
  local current = vim.api.nvim_get_current_tabpage()
  for tab in vim.iter(vim.tbl_keys(tabs)):filter(vim.api.nvim_tabpage_is_valid) do
    vim.api.nvim_set_current_tabpage(tab)
    open_chat()
  end
  vim.api.nvim_set_current_tabpage(current)
  if id then
    resume(id)
  end
end

function M.listen()
  events.autocmd("SessionWritePost", {}, on_write)
end

return M
