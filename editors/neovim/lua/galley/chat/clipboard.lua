-- Reads an image from the system's clipboard, which Neovim's registers cannot hold.
local task = require("galley.util.task")

local M = {}

local READERS = {
  { "wl-paste", "--type", "image/png" },
  { "xclip", "-selection", "clipboard", "-target", "image/png", "-out" },
}

---@async
---@return string
function M.png()
  local installed = vim.tbl_filter(function(command)
    return vim.fn.executable(command[1]) == 1
  end, READERS)
  if #installed == 0 then
    task.fail("Pasting an image needs wl-paste or xclip. Or mention its file.")
  end
  for _, command in ipairs(installed) do
    local exit = task.await(function(done)
      vim.system(command, { timeout = 5000 }, vim.schedule_wrap(done))
    end)
    if exit.code == 0 and vim.startswith(exit.stdout, "\137PNG") then
      return exit.stdout
    end
  end
  return task.fail("The clipboard holds no image.")
end

return M
