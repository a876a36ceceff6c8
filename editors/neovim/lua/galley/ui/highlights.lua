-- Highlight groups, each linked to a standard one so that every colour scheme works.
local LINKS = {
  GalleyTitle = "Title",
  GalleyUser = "Function",
  GalleyMuted = "Comment",
  GalleyKey = "Special",
  GalleyOk = "DiagnosticOk",
  GalleyWarning = "DiagnosticWarn",
  GalleyError = "DiagnosticError",
  GalleyAdded = "Added",
  GalleyChanged = "Changed",
  GalleyRemoved = "Removed",
  GalleyAddedLine = "DiffAdd",
  GalleyRemovedLine = "DiffDelete",
}

for group, standard in pairs(LINKS) do
  vim.api.nvim_set_hl(0, group, { link = standard, default = true })
end
