// Worksheets and solutions. Only the diagram is measured, since a class needs hundreds of pages.
#set text(size: 10.5pt)
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 20mm))
#show heading.where(level: 1): set text(size: 18pt)
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 2): set block(above: 1.3em, below: 0.8em)

#let sheet(title, subtitle, owner, body) = {
  set page(footer: text(size: 8.5pt, fill: grey, owner))
  grid(
    columns: (2fr, 1fr), column-gutter: 1em, row-gutter: 0.9em,
    heading(level: 1, title), grid.cell(rowspan: 2, align: right, text(size: 11.5pt, owner)),
    text(fill: grey, subtitle),
  )
  body
}

#let maths(indent: 0em, body) = block(spacing: 0.75em, inset: (left: indent), {
  set text(top-edge: "bounds", bottom-edge: "bounds")
  $display(body)$
})

#let drawing(picture) = block(width: 100%, spacing: 1.2em, layout(room => align(
  center, fitted(picture, room.width, 120mm, most: 0.85),
)))

#let numbered(number, colour, body) = block(breakable: false, spacing: 1.15em, grid(
  columns: (1.9em, 1fr), text(fill: colour, weight: "bold")[#number], body,
))

#let step(number, phase, title, why, work) = numbered(number, colour-of(phase), {
  block(below: 0.8em)[#strong(title). #text(fill: grey, why)]
  work
})

// An asked quantity, with a box for each entry.
#let answer(symbol, note, rows, columns) = box(inset: (right: 7mm, y: 2mm), grid(
  columns: 2, column-gutter: 0.4em, row-gutter: 0.4em, align: horizon,
  $display(symbol) =$,
  table(
    columns: (calc.min(19mm, 136mm / columns),) * columns, rows: (8mm,) * rows,
    stroke: 0.6pt + grey,
  ),
  grid.cell(colspan: 2, align: right, text(size: 7.5pt, fill: grey, note)),
))
