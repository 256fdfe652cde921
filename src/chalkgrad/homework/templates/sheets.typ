// Worksheets and solutions. A class needs hundreds, so nothing but the diagram is measured,
// and there is no grid, which lays each cell out twice.
#set text(size: 10.5pt)
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 20mm))
#show heading.where(level: 1): set text(size: 18pt)
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 2): set block(above: 1.3em, below: 0.8em)

#let sheet(title, subtitle, owner, body) = {
  set page(footer: text(size: 8.5pt, fill: grey, owner))
  block(width: 100%, spacing: 0.9em, align(right, text(size: 11.5pt, owner)))
  heading(level: 1, title)
  block(above: 0.9em, text(fill: grey, subtitle))
  body
}

#let maths(indent: 0em, body) = block(spacing: 0.75em, inset: (left: indent), {
  set text(top-edge: "bounds", bottom-edge: "bounds")
  $display(body)$
})

#let drawing(picture) = block(width: 100%, spacing: 1.2em, layout(room => align(
  center, fitted(picture, room.width, 120mm, most: 0.85),
)))

#let numbered(number, colour, body) = block(
  breakable: false, spacing: 1.15em, inset: (left: 1.9em),
  place(dx: -1.9em, text(fill: colour, weight: "bold")[#number]) + body,
)

#let step(number, phase, title, why, work) = numbered(number, colour-of(phase), {
  block(below: 0.8em)[#strong(title). #text(fill: grey, why)]
  work
})

// An asked quantity, with a box for each entry.
#let answer(symbol, note, rows, columns) = {
  let (width, height) = (calc.min(19mm, 136mm / columns), 8mm)
  let boxes = box(width: columns * width, baseline: 50% - 0.25em, {
    place(bottom + right, dy: 1em, box(width: 60mm, text(size: 7.5pt, fill: grey, note)))
    table(columns: (width,) * columns, rows: (height,) * rows, stroke: 0.6pt + grey)
  })
  box(inset: (right: 7mm, top: 1.5mm, bottom: 5mm), [$display(symbol) =$~#boxes])
}
