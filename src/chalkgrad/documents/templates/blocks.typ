// The blocks of a document, for every layout. Each keeps within the room that it is given.
// `colours`, `ink`, `grey` and `faint` are defined before this.
#let colour-of(phase) = (
  forward: colours.value, backward: colours.gradient, update: colours.update,
).at(phase, default: grey)

#set text(font: ("Libertinus Serif", "New Computer Modern Math"), fill: ink, lang: "en")

#let shrunk(factor, body) = scale(factor * 100%, origin: top + left, reflow: true, body)

// Maths in a sentence, which does not break. If it is longer than a line, it shrinks.
#let whole(maths) = context {
  let width = measure(maths).width
  if width < 11 * text.size { return box(maths) }
  box(layout(room => if width <= room.width { box(maths) } else {
    shrunk(room.width / (width + 1pt), box(width: width + 1pt, maths))
  }))
}

#let remark(body) = block(sticky: true, spacing: 1em, body)

// One line of a chain. Lines are broken by an estimate of their width, and one that is still too
// wide shrinks.
#let worked(left-side, rest, first: true, note: "") = block(
  breakable: false, width: 100%, above: if first { 1.05em } else { 0.75em }, below: 0.75em,
  layout(room => {
    set text(top-edge: "bounds", bottom-edge: "bounds")
    let line = box($display(rest)$)
    if left-side != none {
      let start = box($display(#left-side)$)
      line = [#if first { start } else { h(measure(start).width) }#h(0.28em)#line]
    }
    let width = measure(line).width + 1pt
    let aside = text(size: 0.68em, fill: grey, note)
    if width > room.width { return shrunk(room.width / width, box(width: width, line)) }
    line
    if width + measure(aside).width + 16pt < room.width { h(1fr) + aside }
  }),
)

#let listing(columns, ..cells) = block(pad(left: 0.3em, table(
  columns: columns,
  stroke: (_, y) => (bottom: if y == 0 { 0.6pt + grey } else { 0.4pt + faint }),
  inset: (x: 0.7em, y: 0.42em),
  table.header(..cells.pos().slice(0, columns).map(cell => text(fill: grey, cell))),
  ..cells.pos().slice(columns),
)))

// As large as fits, up to `most` times its own size.
#let fitted(body, width, height, most: 1) = context {
  let size = measure(body)
  let factor = calc.min(most, width / size.width, height / size.height)
  shrunk(factor, box(width: size.width, height: size.height, body))
}

#let picture(drawing, caption, height: 150mm, most: 0.66) = block(breakable: false, width: 100%, {
  set align(center)
  layout(room => fitted(drawing, room.width, height, most: most))
  block(above: 0.6em, width: 88%, text(size: 0.9em, fill: grey, caption))
})
