-- Shows a message, even while the user is typing.

--- "-- INSERT --" would overwrite the message at once, so it is hidden until the next key.
local function hide_mode()
  if not vim.o.showmode or vim.fn.mode() ~= "i" then
    return
  end
  vim.o.showmode = false
  vim.cmd.redraw()
  vim.api.nvim_create_autocmd({ "InsertCharPre", "ModeChanged" }, {
    group = vim.api.nvim_create_augroup("galley.notify", {}),
    callback = function(args)
      vim.o.showmode = true
      vim.api.nvim_del_augroup_by_id(args.group)
    end,
  })
end

---@param message string
---@param level? integer
return function(message, level)
  hide_mode()
  vim.notify("Galley: " .. message, level)
end
