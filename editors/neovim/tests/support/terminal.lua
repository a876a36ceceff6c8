-- Runs Neovim in a terminal of this one, and relays requests to it: JSON, one a line.
-- Usage: nvim -l terminal.lua COLUMNS LINES SOCKET ARGUMENT...
vim.o.laststatus, vim.o.cmdheight = 0, 0
vim.o.columns, vim.o.lines = tonumber(arg[1]), tonumber(arg[2])
vim.api.nvim_open_win(0, true, {
  relative = "editor",
  row = 0,
  col = 0,
  width = vim.o.columns,
  height = vim.o.lines,
  style = "minimal",
})
local job = vim.fn.jobstart({ vim.v.progpath, "--listen", arg[3], unpack(arg, 4) }, { term = true })

local notifications = {}
vim.api.nvim_create_autocmd("TermRequest", {
  callback = function(args)
    notifications[#notifications + 1] = args.data.sequence:match("^\27%]9;(%D.*)")
  end,
})

local channel
vim.wait(30000, function()
  local ok, connected = pcall(vim.fn.sockconnect, "pipe", arg[3], { rpc = true })
  channel = ok and connected or nil
  return ok
end, 5)

local function serve(method, ...)
  if method == "screen" then
    return vim.api.nvim_buf_get_lines(0, 0, -1, true)
  elseif method == "notifications" then
    return notifications
  elseif method == "send" then
    return vim.fn.chansend(job, ...)
  end
  return vim.rpcrequest(channel, method, ...)
end

local input, pending = vim.uv.new_pipe(), ""
input:open(0)
input:read_start(function(_, chunk)
  pending = pending .. (chunk or os.exit())
end)

while true do
  vim.wait(1000, function()
    return pending:find("\n") ~= nil
  end)
  local line, rest = pending:match("^(.-)\n(.*)")
  if line then
    pending = rest
    local ok, result = pcall(serve, unpack(vim.json.decode(line)))
    io.write(vim.json.encode({ ok, result }), "\n")
    io.flush()
  end
end
