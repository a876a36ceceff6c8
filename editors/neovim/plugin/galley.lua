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

vim.api.nvim_create_autocmd("SessionLoadPost", {
  group = vim.api.nvim_create_augroup("galley.plugin", {}),
  desc = "Bring Galley's chat back",
  callback = function(args)
    if vim.b[args.buf].galley_saved then
      vim.schedule(require("galley.commands").restore_vim_session)
    end
  end,
})

local plugs =
  "accept answer ask changes chat fix mode model redo reject restore review sessions stop undo"
for name in plugs:gmatch("%S+") do
  vim.api.nvim_set_keymap("n", "<Plug>(galley-" .. name .. ")", "<Cmd>Galley " .. name .. "<CR>", {
    noremap = true,
  })
end
for _, verb in ipairs({ "accept", "next", "preview", "previous", "reject" }) do
  local command = "<Cmd>Galley hunk " .. verb .. "<CR>"
  vim.api.nvim_set_keymap("n", "<Plug>(galley-hunk-" .. verb .. ")", command, { noremap = true })
end
for _, words in ipairs({ "ask", "hunk accept", "hunk reject" }) do
  local plug = "<Plug>(galley-" .. words:gsub(" ", "-") .. ")"
  vim.api.nvim_set_keymap("x", plug, ":Galley " .. words .. "<CR>", {
    noremap = true,
    silent = true,
  })
end
