-- Buffer-local keys, and the `g?` that lists them.
local decision_delay = require("galley.ui.decision_delay")
local events = require("galley.util.events")
local task = require("galley.util.task")
local view = require("galley.ui.view")

local M = {}

---@class galley.Key
---@field [1] string The keys
---@field [2] string What they do
---@field [3] async fun(...) The rest of the list is its arguments
---@field mode? string|string[] Normal mode by default

---@param keys galley.Key[]
local function show_help(keys)
  local lines = vim.tbl_map(function(key)
    local name = key.mode == "x" and "V " .. key[1] or key[1]
    return { { (" %-8s"):format(name), "GalleyKey" }, { key[2] } }
  end, keys)
  local buf = view.buffer("keys")
  view.write(buf, 0, -1, lines)
  local width, height = math.min(58, vim.o.columns - 2), math.min(#lines, vim.o.lines - 3)
  local win = view.panel(buf, {
    relative = "editor",
    row = math.max((vim.o.lines - height) / 2 - 2, 0),
    col = (vim.o.columns - width) / 2 - 1,
    width = width,
    height = height,
    border = "rounded",
    title = " Keys ",
    footer = height < #lines and " ↓ more below · :help galley " or " :help galley ",
    footer_pos = "right",
  })
  vim.api.nvim_set_current_win(win)
  for _, key in ipairs({ "q", "<Esc>", "g?" }) do
    vim.keymap.set("n", key, "<C-w>c", { buffer = buf, nowait = true })
  end
  events.autocmd("WinLeave", { buffer = buf }, function()
    vim.schedule_wrap(view.delete)(buf)
  end)
end

--- Right after `v`, an `a` begins a text object, as in `vaw`.
---@param key string
---@return boolean
local function starts_text_object(key)
  local is_one_character = vim.deep_equal(vim.fn.getpos("v"), vim.fn.getpos("."))
  return key == "a" and vim.fn.mode() == "v" and is_one_character
end

---@param buf integer
---@param keys galley.Key[]
function M.set(buf, keys)
  for _, key in ipairs(keys) do
    vim.keymap.set(key.mode or "n", key[1], function()
      if key.mode == "x" and starts_text_object(key[1]) then
        vim.api.nvim_feedkeys(key[1], "in", false)
      elseif not decision_delay.resume_typing(key[1]) then
        task.run(unpack(key, 3))
      end
    end, { buffer = buf, nowait = true, desc = key[2] })
  end
  vim.keymap.set("n", "g?", function()
    show_help(keys)
  end, { buffer = buf, desc = "List the keys" })
end

---@param buf integer
---@param keys galley.Key[]
function M.unset(buf, keys)
  for _, key in ipairs(keys) do
    vim.keymap.del(key.mode or "n", key[1], { buffer = buf })
  end
  vim.keymap.del("n", "g?", { buffer = buf })
end

return M
