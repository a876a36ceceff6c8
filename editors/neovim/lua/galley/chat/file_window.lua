-- Keeps a window for files beside the sidebar, whose own windows refuse to show one.
local events = require("galley.util.events")
local view = require("galley.ui.view")

local M = {}

--- The windows of this tab page that are not floating.
---@param is_own boolean Whether to list the plugin's windows, or the user's
---@return integer[]
local function windows(is_own)
  return vim.tbl_filter(function(win)
    local is_split = vim.api.nvim_win_get_config(win).relative == ""
    return is_split and view.is_own(vim.api.nvim_win_get_buf(win)) == is_own
  end, vim.api.nvim_tabpage_list_wins(0))
end

---@return boolean
local function is_in_last_file_window()
  return vim.deep_equal(windows(false), { vim.api.nvim_get_current_win() })
end

---@class galley.Sidebar
---@field is_alone fun(): boolean Whether this tab page shows the sidebar, and not the review
---@field close fun()
---@field resize fun()

---@param sidebar galley.Sidebar
---@param had_focus boolean Whether the user closed the window from within, and not with `:only`
local function replace_closed(sidebar, had_focus)
  if #windows(false) > 0 or not sidebar.is_alone() then
    return
  elseif had_focus then
    vim.cmd("topleft vnew")
    sidebar.resize()
  else
    vim.iter(windows(true)):each(view.release)
  end
end

---@param sidebar galley.Sidebar
function M.listen(sidebar)
  events.autocmd("WinClosed", {}, function(args)
    local had_focus = tonumber(args.match) == vim.api.nvim_get_current_win()
    vim.schedule(function()
      replace_closed(sidebar, had_focus)
    end)
  end)
  -- Quitting the empty window that replaced the last file must not bring yet another.
  events.autocmd("QuitPre", {}, function(args)
    local is_blank = vim.api.nvim_buf_get_name(args.buf) == "" and not vim.bo[args.buf].modified
    if is_blank and is_in_last_file_window() and sidebar.is_alone() then
      sidebar.close()
    end
  end)
end

return M
