-- Takes out all that would have pandoc open a file or an address. It runs with the reader, since
-- pandoc 2 fetches a DOCX file's images before it runs any filter.

function RawBlock() return {} end

function RawInline() return {} end

function Image(image)
  if image.src:match("^image%-%d+%.%w+$") or image.src:match("^data:") then return image end
  return image.caption
end

-- One of them would name a slide's background.
function Header(header)
  header.attributes = {}
  return header
end
