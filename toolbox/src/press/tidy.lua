-- Turns what pandoc read from HTML into what its Office writers do well with.

local stringify = pandoc.utils.stringify
local PAGE_BREAK = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
-- About how many characters a line of a table holds.
local ROOM = 70
-- The reader takes a title from <title>, which is no part of the page.
local meta, notes = { monofont = "Courier New" }, {}

local function gather(div)
  local field = div.attributes["field"]
  if field == "title" or field == "subtitle" or field == "author" or field == "date" then
    meta[field] = pandoc.utils.blocks_to_inlines(div.content)
    return {}
  elseif div.classes:includes("footnote") then
    notes["#" .. div.identifier] = div.content
    return {}
  elseif div.classes:includes("page-break") then
    return FORMAT == "docx" and pandoc.RawBlock("openxml", PAGE_BREAK) or pandoc.HorizontalRule()
  end
end

local function footnote(mark)
  local note = #mark.content == 1 and notes[mark.content[1].target]
  return note and pandoc.Note(note) or nil
end

-- Shares the width by what the columns hold. If it is short, each first gets what its longest word
-- needs, so that no number is broken.
local function fit(grid)
  local least, wanted, all_least, all_wanted = {}, {}, 0, 0
  local rows = pandoc.List(grid.head.rows) .. grid.foot.rows
  for _, body in ipairs(grid.bodies) do rows:extend(body.body) end
  for column = 1, #grid.colspecs do
    local word, line = 2, 2
    for _, row in ipairs(rows) do
      local text = row.cells[column] and stringify(row.cells[column].contents) or ""
      for each in text:gmatch("[!-~]+") do word = math.max(word, math.min(#each, 24)) end
      line = math.max(line, word, math.min(#text, 12 + #text / 3, 45))
    end
    least[column], wanted[column] = word + 2.5, line + 3
    all_least, all_wanted = all_least + least[column], all_wanted + wanted[column]
  end
  local spare = math.max(0, math.min(ROOM, all_wanted) - all_least)
  for column, spec in ipairs(grid.colspecs) do
    local width = least[column] + spare * (wanted[column] - least[column]) / (all_wanted - all_least)
    grid.colspecs[column] = { spec[1], width / (all_least + spare) }
  end
  return grid
end

-- A heading's name is not escaped, as the link to it is.
local function unescape(link)
  if link.target:match("^#") then
    link.target = link.target:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  end
  return link
end

-- Word puts no space under a table, so the paragraph there brings its own.
local function space_tables(blocks)
  for index = 2, #blocks do
    if FORMAT == "docx" and blocks[index - 1].t == "Table" and blocks[index].t == "Para" then
      blocks[index] = pandoc.Div(blocks[index], { ["custom-style"] = "After Table" })
    end
  end
  return blocks
end

return {
  { Table = fit, Div = gather, Link = unescape },
  { Superscript = footnote, Blocks = space_tables, Meta = function() return meta end },
}
