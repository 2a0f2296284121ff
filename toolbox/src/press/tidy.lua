-- Turns what pandoc read from HTML into what its Office writers do well with.

local stringify = pandoc.utils.stringify
local PAGE_BREAK = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>'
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

-- Shares the width by what the columns hold, and gives none less than its longest word needs.
local function fit(grid)
  local wanted, total = {}, 0
  local function measure(rows)
    for _, row in ipairs(rows) do
      for column, cell in ipairs(row.cells) do
        local text, word = stringify(cell.contents), 0
        for each in text:gmatch("[!-~]+") do word = math.max(word, #each) end
        local width = math.max(math.min(word, 24), math.min(#text, 12 + #text / 3, 45)) + 4
        wanted[column] = math.max(wanted[column] or 0, width)
      end
    end
  end
  measure(grid.head.rows)
  for _, body in ipairs(grid.bodies) do measure(body.body) end
  for column = 1, #grid.colspecs do total = total + (wanted[column] or 8) end
  for column, spec in ipairs(grid.colspecs) do
    grid.colspecs[column] = { spec[1], (wanted[column] or 8) / total }
  end
  return grid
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
  { Table = fit, Div = gather },
  { Superscript = footnote, Blocks = space_tables, Meta = function() return meta end },
}
