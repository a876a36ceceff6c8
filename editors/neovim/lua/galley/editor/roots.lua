-- The folders that the agent may work in.
local M = {}

--- The folders that the user has added, with symlinks resolved.
---@type string[]
M.added = {}

--- The global working directory: `:lcd` and `:tcd` do not move the agent.
---@return string
function M.first()
  return vim.fn.getcwd(-1, -1)
end

---@return string[]
function M.list()
  local cwd = M.first()
  local others = vim.tbl_filter(function(folder)
    return folder ~= cwd
  end, M.added)
  return { cwd, unpack(others) }
end

--- The language servers' workspace folders that no root covers.
---@return string[]
function M.suggested()
  local roots, found = M.list(), {}
  for _, client in ipairs(vim.lsp.get_clients()) do
    for _, workspace in ipairs(client.workspace_folders or {}) do
      local folder = vim.fn.resolve(vim.uri_to_fname(workspace.uri))
      found[folder] = not vim.iter(roots):any(function(root)
        return vim.fs.relpath(root, folder) ~= nil
      end) or nil
    end
  end
  return vim.fn.sort(vim.tbl_keys(found))
end

return M
