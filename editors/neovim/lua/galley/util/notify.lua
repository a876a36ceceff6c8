-- Shows a message, even while the user is typing, and never with a hit-enter prompt.
local namespace = vim.api.nvim_create_namespace("galley.notify")

local GROUPS = { [vim.log.levels.WARN] = "WarningMsg", [vim.log.levels.ERROR] = "ErrorMsg" }

local popup ---@type integer?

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

--- Whether messages go to Neovim's own command line, and not to a plugin.
---@return boolean
local function uses_command_line()
  local ui = vim.api.nvim_list_uis()[1]
  local is_builtin = debug.getinfo(vim.notify, "S").source:find("^@?vim/") ~= nil
  return is_builtin and ui ~= nil and not ui.ext_messages
end

---@param win? integer
local function close(win)
  if win then
    -- The window may be gone, and none can be closed from the command-line window.
    pcall(vim.api.nvim_win_close, win, true)
  end
end

--- Shows the message above the command line, until the next key.
---@param message string
---@param level? integer
local function show_popup(message, level)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, "galley://message/" .. buf)
  vim.bo[buf].bufhidden, vim.bo[buf].modeline = "wipe", false
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(message, "\n", { plain = true }))
  local win = vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    anchor = "SW",
    row = vim.o.lines,
    col = 0,
    width = vim.o.columns,
    height = 1,
    border = "none",
    style = "minimal",
    focusable = false,
    noautocmd = true,
    zindex = 201, -- Above the command line.
  })
  vim.wo[win][0].wrap, vim.wo[win][0].linebreak = true, true
  vim.wo[win][0].winhighlight = "NormalFloat:" .. (GROUPS[level] or "MsgArea")
  vim.api.nvim_win_set_height(win, vim.api.nvim_win_text_height(win, {}).all)
  popup = win
  vim.on_key(function(_, typed)
    if typed ~= "" then
      vim.on_key(nil, namespace)
      vim.schedule_wrap(close)(win)
    end
  end, namespace)
end

---@param words string
---@param level? integer
return function(words, level)
  local message = "Galley: " .. words
  close(popup)
  hide_mode()
  if not uses_command_line() then
    vim.notify(message, level)
    return
  end
  -- Without a redraw, the message would go below the last one and need a hit-enter.
  vim.cmd.redraw()
  if not message:find("\n") and vim.fn.strdisplaywidth(message) <= vim.v.echospace then
    vim.notify(message, level)
    return
  end
  -- This keeps the message in `:messages`. A redraw in the same command cancels its prompt.
  local more = vim.o.more
  vim.o.more, vim.g.galley_message = false, message:gsub("\n", " ")
  vim.cmd("echomsg g:galley_message | redraw | echo")
  vim.o.more, vim.g.galley_message = more, nil
  show_popup(message, level)
end
