// The diagram at a tick: the states of its parts, its values and its tokens.

/** The share of a tick for which a token is seen on a wire that takes no time. */
const INSTANT_FLIGHT = 0.4;

class Stage {
  constructor(svg, replay) {
    this.replay = replay;
    const numbered = (role) =>
      [...svg.querySelectorAll(`g.${role}`)].map((node) => [Number(node.dataset.number), node]);
    this.parts = new Map(numbered("part").map(([number, node]) => [number, this.dressed(node, replay.parts[number])]));
    this.wires = new Map(
      numbered("wire").map(([number, node]) => [number, { node, line: node.querySelector(".line") }]),
    );
    this.bands = new Map(numbered("band").map(([cycle, node]) => [cycle, grown(boxOf(node.firstElementChild), 12)]));
    this.frames = drawn("g");
    svg.querySelector("g.part").before(this.frames);
    this.tokenLayer = svg.appendChild(drawn("g"));
    this.tokens = [];
    /** The parts that are firing. */
    this.active = [];
  }

  /** Adds the halo that shows a part's state and, if it is folded, a bar for how much of it has fired. */
  dressed(node, part) {
    const body = node.querySelector(".body");
    const box = boxOf(body);
    const radius = Number(body.getAttribute("rx"));
    body.classList.toggle("dot", box.width < 10);
    node.prepend(drawn("rect", { class: "halo", ...grown(box, 3.5), rx: radius + 3.5 }));
    const bar = { class: "progress", x: box.x + radius, y: box.y + box.height - 3, width: 0, height: 2.5 };
    const progress = part.size > 1 && node.appendChild(drawn("rect", bar));
    const { e: x = 0, f: y = 0 } = node.transform.baseVal.consolidate()?.matrix ?? {};
    const readouts = [...node.querySelectorAll("[data-readout]")];
    return { node, radius, progress, readouts, box: { ...box, x: box.x + x, y: box.y + y } };
  }

  showTick(tick) {
    const rows = this.replay.rowsAt(tick);
    this.showStates(rows, tick);
    this.showValues(rows, tick);
    this.placeTokens(rows, tick);
  }

  showStates(rows, tick) {
    this.active = [];
    for (const [number, { node, progress, box, radius }] of this.parts) {
      const censuses = rows.map((row) => this.replay.census(row, number, tick));
      const state = Object.keys(STATES).find((each) => censuses.some((census) => census[each])) ?? "idle";
      if (node.dataset.state !== state) node.dataset.state = state;
      node.classList.toggle(
        "queued",
        censuses.some((census) => census.unit),
      );
      if (censuses.some((census) => census.firing)) this.active.push(number);
      if (progress) {
        const share = censuses.map((census) => census.fired / this.replay.parts[number].size).find((each) => each < 1);
        progress.setAttribute("width", (share ?? 0) * (box.width - 2 * radius));
      }
    }
  }

  /** All the values at one part are of one row, so that its result goes with the latch above it. */
  showValues(rows, tick) {
    for (const [number, { readouts }] of this.parts) {
      const row = this.replay.rowShown(rows, number, tick);
      for (const node of readouts) {
        const { readout } = node.dataset;
        const text = row.readoutTicks[readout] <= tick ? row.readouts[readout] : "";
        if (node.textContent !== text) node.textContent = text;
      }
    }
  }

  placeTokens(rows, tick) {
    this.tokens = [];
    for (const [number, wire] of this.wires) {
      const { latency } = this.replay.links[number];
      const onWire = rows.map((row) => ({ row, ...this.replay.tokens(row, number, tick) }));
      wire.node.classList.toggle(
        "used",
        onWire.some((each) => each.used),
      );
      for (const { row, moving } of onWire) {
        const label = this.replay.rows.length > 1 ? String(row.number % 100) : "";
        for (const each of moving) this.addToken(wire, each.count, label, each.tick, latency || INSTANT_FLIGHT);
      }
      const resting = onWire.reduce((total, each) => total + each.resting, 0);
      if (resting) this.addToken(wire, resting, "");
    }
    this.tokenLayer.replaceChildren(...this.tokens.map((token) => token.node));
  }

  /** Several that travel together look stacked. One that rests in a mailbox has no `flight`. */
  addToken(wire, count, label, sent, flight) {
    const radius = flight ? (label ? 7.5 : 5) : 3.5;
    const node = drawn(
      "g",
      { class: flight ? "token moving" : "token resting", "data-wire": wire.node.dataset.number, "data-count": count },
      count > 1 && drawn("circle", { r: radius, cx: 2.5, cy: -2.5 }),
      drawn("circle", { r: radius }),
      label && drawn("text", { y: 3.2 }, label),
    );
    wire.length ??= wire.line.getTotalLength();
    const token = { node, wire, sent, flight };
    this.tokens.push(token);
    if (!flight) this.moveToken(token, 1);
  }

  /** `time` runs on between the ticks. */
  showTime(time) {
    for (const token of this.tokens.filter((each) => each.flight)) {
      const share = (time - token.sent) / token.flight;
      token.node.style.visibility = share > 1 ? "hidden" : "";
      this.moveToken(token, Math.min(share, 1));
    }
  }

  moveToken({ node, wire }, share) {
    const { x, y } = wire.line.getPointAtLength(share * Math.max(wire.length - 4, 0));
    node.setAttribute("transform", `translate(${x} ${y})`);
  }

  /** Frames the selected part and its dual partners. */
  frame(selected, partners) {
    const outline = (number, role) => {
      const { box, radius } = this.parts.get(number);
      return drawn("rect", { class: `frame ${role}`, ...grown(box, 5), rx: radius + 5, "data-number": number });
    };
    const outlines = [...new Set(partners)].map((number) => outline(number, "partner"));
    this.frames.replaceChildren(...outlines, ...(selected === null ? [] : [outline(selected, "selected")]));
  }
}

function boxOf(rect) {
  return Object.fromEntries(["x", "y", "width", "height"].map((key) => [key, rect[key].baseVal.value]));
}
