// The recording, and what it says about any tick.

async function unpack(text) {
  const packed = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** For each of several owners, the ticks in which it has events, and how many. */
class Tally {
  constructor({ sizes, gaps, counts }) {
    const running = (numbers) => {
      let total = 0;
      return Float64Array.from([0].concat(numbers), (number) => (total += number));
    };
    this.starts = running(sizes);
    this.ticks = running(gaps).subarray(1);
    this.totals = running(counts);
  }

  /** The place of the owner's first entry that is later than this tick. */
  placeAfter(owner, tick) {
    let low = this.starts[owner];
    let high = this.starts[owner + 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ticks[middle] <= tick) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The events up to and including this tick. */
  count(owner, tick) {
    return this.totals[this.placeAfter(owner, tick)] - this.totals[this.starts[owner]];
  }

  /** The last few entries up to this tick. */
  recent(owner, tick, most) {
    const end = this.placeAfter(owner, tick);
    const entries = [];
    for (let place = Math.max(this.starts[owner], end - most); place < end; place++) {
      entries.push({ tick: this.ticks[place], count: this.totals[place + 1] - this.totals[place] });
    }
    return entries;
  }

  next(owner, tick) {
    const place = this.placeAfter(owner, tick);
    return place < this.starts[owner + 1] ? this.ticks[place] : Infinity;
  }
}

/** From the most pressing to the least. A part shows the first that any of its automata is in, for any row. */
const STATES = {
  overflowed: "overflowed",
  firing: "firing",
  unit: "waiting for a unit",
  token: "waiting for a token",
  idle: "idle",
};
const MOST_TOKENS_ON_A_WIRE = 6;

class Replay {
  constructor(recording) {
    Object.assign(this, recording);
    const groups = [...this.rows.flatMap((row) => [row.parts, row.links]), ...this.units.map((each) => each.tallies)];
    for (const group of groups) {
      for (const name in group) group[name] = new Tally(group[name]);
    }
    let operands = 0;
    for (const automaton of this.automata) {
      automaton.firstOperand = operands;
      operands += automaton.operands.length;
    }
  }

  /** The rows in the machine, oldest first. When there are none, the one that left last stays in sight. */
  rowsAt(tick) {
    const entered = this.rows.filter((row) => row.cycleStarts[0] <= tick);
    const inside = entered.filter((row) => tick < row.cycleStarts.at(-1));
    return inside.length ? inside : entered.slice(-1);
  }

  cycleAt(row, tick) {
    return Math.min(
      row.cycleStarts.findLastIndex((start) => start <= tick),
      this.cycles.length - 1,
    );
  }

  /** How many of a part's automata are in each state for one row, and how many have fired. */
  census(row, part, tick) {
    const count = (stage) => row.parts[stage].count(part, tick);
    const [ready, fired] = [count("ready"), count("fired")];
    return {
      overflowed: count("flagged"),
      firing: fired - count("finished"),
      unit: ready - fired,
      token: count("firstToken") - ready,
      fired,
    };
  }

  /** Whose values a part shows: the newest row that has been through it, or else the oldest, which comes next. */
  rowShown(rows, part, tick) {
    return rows.findLast((row) => row.parts.fired.count(part, tick) === this.parts[part].size) ?? rows[0];
  }

  /** The state of one listed automaton for one row. */
  stateOf(row, entry, tick) {
    const { firstToken, ready, fired, arrival, mishap } = row.firings;
    if (tick < firstToken[entry]) return "idle";
    if (tick < ready[entry]) return "token";
    if (tick < fired[entry]) return "unit";
    if (mishap[entry]) return "overflowed";
    return tick === fired[entry] || tick < arrival[entry] ? "firing" : "idle";
  }

  /** The tokens of one row on a link: those on their way, by the tick of their sending, and those in the mailbox. */
  tokens(row, link, tick) {
    const { sent, arrived, taken } = row.links;
    const flight = Math.max(this.links[link].latency, 1);
    const moving = sent.recent(link, tick, MOST_TOKENS_ON_A_WIRE).filter((each) => tick < each.tick + flight);
    return { moving, resting: arrived.count(link, tick) - taken.count(link, tick), used: sent.count(link, tick) > 0 };
  }

  load(units, tick) {
    const { ready, fired, released } = units.tallies;
    const started = fired.count(0, tick);
    return { busy: started - released.count(0, tick), queued: ready.count(0, tick) - started };
  }

  /** The nearest tick, later or earlier, in which something fires. */
  nearestFiring(tick, way) {
    const firings = this.units.map((units) => units.tallies.fired);
    if (way > 0) return Math.min(this.end, ...firings.map((each) => each.next(0, tick)));
    return Math.max(this.start, ...firings.flatMap((each) => each.recent(0, tick - 1, 1).map((last) => last.tick)));
  }

  nearestCycleStart(tick, way) {
    const starts = this.rows.flatMap((row) => row.cycleStarts).filter((start) => way * (start - tick) > 0);
    return way > 0 ? Math.min(this.end, ...starts) : Math.max(this.start, ...starts);
  }

  /** For each row and part, the first overflow or value that is not finite, earliest first. */
  mishaps() {
    const found = this.rows.flatMap((row) =>
      this.parts.filter(Boolean).map((part) => ({ row, part, tick: row.parts.flagged.next(part.part, -1) })),
    );
    return found.filter((each) => each.tick < Infinity).sort((a, b) => a.tick - b.tick);
  }
}
