// 16:9 slides. `sections`, each a phase and its number of cards, is defined before this.
// A room is (left, top, width, height), and what is put in one shrinks until it fits.
#let at(room, body, alignment: top + left) = place(
  top + left, dx: room.at(0), dy: room.at(1),
  block(width: room.at(2), height: room.at(3), breakable: false, align(alignment, body)),
)

// Text is set in longer lines and then shrunk, so that it still fills the width.
#let text-in(room, body, alignment: top + left) = at(room, alignment: alignment, context {
  let (_, _, width, height) = room
  let set-at(factor) = block(width: width / factor, align(left, body))
  let factor = 1
  while measure(set-at(factor)).height * factor > height { factor *= 0.93 }
  shrunk(factor, box(height: measure(set-at(factor)).height, set-at(factor)))
})

#let figure-in(room, drawing, note: "") = {
  let (x, y, width, height) = room
  at(room, alignment: center + horizon, fitted(drawing, width, height, most: 2))
  place(top + left, dx: x, dy: y + height + 4pt, text(11pt, fill: grey, note))
}

#let work-in(room, size, body) = text-in(room, alignment: left + horizon, {
  set text(size: size)
  show: pad.with(y: 4pt)
  body
})

#let deck(title, body) = {
  set document(title: title)
  set text(size: 18pt)
  set page(width: 960pt, height: 540pt, margin: 0pt)
  show heading: set text(size: 27pt)
  body
}

// A dash for each card, filled up to the present one.
#let progress(here) = {
  let cards = sections.map(section => section.at(1)).sum()
  let gap = calc.min(12pt, 200pt / sections.len())
  let unit = (904pt - gap * (sections.len() - 1)) / cards
  let x = 28pt
  for (s, (phase, count)) in sections.enumerate() {
    for c in range(count) {
      let done = s < here.at(0) or (s == here.at(0) and c <= here.at(1))
      let fill = if done { colour-of(phase) } else { faint }
      let width = unit - calc.min(3pt, unit / 6)
      place(top + left, dx: x, dy: 15pt, rect(width: width, height: 4.5pt, radius: 2pt, fill: fill))
      x += unit
    }
    x += gap
  }
}

#let slide(phase, here, kicker, title, why, body) = page({
  progress(here)
  let colour = colour-of(phase)
  at((28pt, 32pt, 904pt, 14pt), text(13pt, fill: colour, weight: "bold", tracking: 0.6pt, upper(kicker)))
  text-in((28pt, 44pt, 904pt, 36pt), alignment: left + horizon, heading(title))
  text-in((28pt, 84pt, 904pt, 33pt), text(fill: grey, par(leading: 0.45em, why)))
  body
})

#let plot(drawing, caption) = {
  figure-in((28pt, 92pt, 640pt, 432pt), drawing)
  text-in((694pt, 92pt, 238pt, 390pt), alignment: left + horizon, text(19pt, caption))
}

#let cover(title, subtitle, credit, drawing) = page({
  let room = if drawing == none { (72pt, 36pt, 816pt, 468pt) } else { (72pt, 30pt, 816pt, 126pt) }
  text-in(room, alignment: left + horizon, align(center, {
    block(below: 20pt, text(40pt, weight: "bold", par(leading: 0.4em, title)))
    block(below: 14pt, text(20pt, fill: grey, subtitle))
    text(13pt, fill: grey, credit)
  }))
  if drawing != none { figure-in((48pt, 160pt, 864pt, 356pt), drawing) }
})
