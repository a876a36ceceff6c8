-- Keeps a window for files beside the plugin's windows, which refuse to show one.
local events = require("galley.util.events")
local review = require("galley.review")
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

--- Whether the cursor is in a window that replaced the last file's, and that is still empty.
---@return boolean
local function is_in_replacement()
  return vim.b.galley_replacement == true and vim.fn.bufname() == "" and not vim.bo.modified
end

---@param opens_another boolean If not, as after `:only`, the plugin's windows may show files
---@param sidebar_width integer
local function after_close(opens_another, sidebar_width)
  if #windows(false) > 0 or review.is_visible() then
    return
  elseif opens_another then
    vim.cmd("topleft vnew")
    vim.b.galley_replacement = true
    vim.api.nvim_win_set_width(0, vim.o.columns - sidebar_width - 1)
  else
    vim.iter(windows(true)):each(view.release)
  end
end

---@param sidebar { close: fun(), width: fun(): integer }
function M.listen(sidebar)
  events.autocmd("WinClosed", {}, function(args)
    local win = tonumber(args.match)
    if vim.deep_equal(windows(false), { win }) and #windows(true) > 0 then
      local opens_another = win == vim.api.nvim_get_current_win() and not is_in_replacement()
      vim.schedule_wrap(after_close)(opens_another, sidebar.width())
    end
  end)
  -- A second `:q` is meant to leave Neovim.
  events.autocmd("QuitPre", {}, function()
    if is_in_replacement() and #windows(false) == 1 then
      sidebar.close()
    end
  end)
end

return M
