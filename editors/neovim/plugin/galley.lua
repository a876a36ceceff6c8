if vim.g.loaded_galley then
  return
end
vim.g.loaded_galley = true

vim.api.nvim_create_user_command("Galley", function(call)
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.notify("Galley needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  end
  require("galley.commands").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "Work with the Galley coding agent",
  complete = function(lead, line, position)
    return require("galley.commands").complete(lead, line:sub(1, position))
  end,
})

local plugs =
  "accept answer ask changes chat fix mode model redo reject restore review sessions stop undo"
for name in plugs:gmatch("%S+") do
  vim.api.nvim_set_keymap("n", "<Plug>(galley-" .. name .. ")", "<Cmd>Galley " .. name .. "<CR>", {
    noremap = true,
  })
end
vim.api.nvim_set_keymap("x", "<Plug>(galley-ask)", ":Galley ask<CR>", {
  noremap = true,
  silent = true,
})
