-- Turns what pandoc read from HTML into what its Office writers do well with.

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
  { Div = gather, Link = unescape },
  { Superscript = footnote, Blocks = space_tables, Meta = function() return meta end },
}
