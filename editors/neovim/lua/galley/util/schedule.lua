-- Runs work on the main loop, in order, at a time when windows can be opened and closed.
local events = require("galley.util.events")

local queue = {} ---@type function[]

--- Each callback takes one item, so that an item blocked at a prompt does not hold up the rest.
local function run_next()
  if queue[1] and vim.fn.getcmdwintype() == "" then
    table.remove(queue, 1)()
  end
end

events.autocmd("CmdwinLeave", {}, function()
  for _ = 1, #queue do
    vim.schedule(run_next)
  end
end)

--- As `vim.schedule_wrap`, but it also waits for the command-line window to close.
---@param work function
---@return function
return function(work)
  return function(...)
    local arguments = vim.F.pack_len(...)
    table.insert(queue, function()
      work(vim.F.unpack_len(arguments))
    end)
    vim.schedule(run_next)
  end
end
