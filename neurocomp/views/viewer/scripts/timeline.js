// The cycles of each row and the use of each kind of unit, over the whole run. It is also the scrubber.

const PLURALS = { multiplier: "multipliers", summator: "summators", branch: "branch points", converter: "converters" };

class Timeline {
  constructor(replay, onSeek) {
    this.replay = replay;
    this.span = replay.end + 1 - replay.start;
    this.track = byId("track");
    this.track.prepend(this.cycles(), ...replay.units.map((units) => this.bars(units)));
    this.track.ariaValueMin = replay.start;
    this.track.ariaValueMax = replay.end;
    const titles = ["cycles", ...replay.units.map((units) => PLURALS[units.kind])];
    byId("lanes").append(...titles.map((title) => html("div", {}, title)));

    const seek = (event) => {
      const { left, width } = this.track.getBoundingClientRect();
      onSeek(replay.start + Math.floor(((event.clientX - left) / width) * this.span));
    };
    this.track.addEventListener("pointerdown", (event) => {
      this.track.setPointerCapture(event.pointerId);
      seek(event);
    });
    this.track.addEventListener("pointermove", (event) => this.track.hasPointerCapture(event.pointerId) && seek(event));
  }

  /** A lane is 1000 wide and 1 high, whatever its size on the screen. */
  lane(...shapes) {
    return drawn("svg", { viewBox: "0 0 1000 1", preserveAspectRatio: "none" }, ...shapes);
  }

  x(tick) {
    return ((tick - this.replay.start) / this.span) * 1000;
  }

  /** Rows that are in the machine together lie one below another. */
  cycles() {
    const { rows, cycles } = this.replay;
    const leavings = [];
    const levels = rows.map(({ cycleStarts }) => {
      const free = leavings.findIndex((tick) => tick <= cycleStarts[0]);
      const level = free < 0 ? leavings.length : free;
      leavings[level] = cycleStarts.at(-1);
      return level;
    });
    const pitch = 1 / leavings.length;
    const stretches = rows.flatMap(({ cycleStarts }, index) =>
      cycles.map(({ colour }, cycle) => {
        const [x, end] = [this.x(cycleStarts[cycle]), this.x(cycleStarts[cycle + 1])];
        return drawn("rect", {
          x,
          width: end - x,
          y: (levels[index] + 0.1) * pitch,
          height: 0.8 * pitch,
          fill: colour,
        });
      }),
    );
    const flags = this.replay.mishaps().map(({ tick }) => `M${this.x(tick + 0.5)} 0v1`);
    return this.lane(
      stretches,
      ["flag rim", "flag"].map((role) => drawn("path", { class: role, d: flags.join("") })),
    );
  }

  /** Busy units, stacked by cycle, under a line where automata wait for one. */
  bars({ bars, queued, barWidth }) {
    const width = this.x(this.replay.start + barWidth);
    const bar = (index, foot, height) => (height ? `M${index * width} ${foot}h${width}v${-height}h${-width}z` : "");
    const feet = queued.map(() => 1);
    const stacks = bars.map((shares, cycle) => {
      const pieces = shares.map((share, index) => {
        const [foot, height] = [feet[index], share && Math.max(0.8 * share, 0.05)];
        feet[index] -= height;
        return bar(index, foot, height);
      });
      return drawn("path", { d: pieces.join(""), fill: this.replay.cycles[cycle].colour });
    });
    const waits = queued.map((flag, index) => bar(index, 0.13, 0.13 * flag));
    return this.lane(stacks, drawn("path", { class: "queued", d: waits.join("") }));
  }

  showTick(tick) {
    const { replay } = this;
    const doings = replay.rowsAt(tick).map((row) => {
      const doing = tick < row.cycleStarts.at(-1) ? replay.cycles[replay.cycleAt(row, tick)].name : "finished";
      return replay.rows.length > 1 || row.number ? `row ${row.number} ${doing}` : doing;
    });
    const loads = replay.units.map((units) => {
      const { busy, queued } = replay.load(units, tick);
      const waiting = queued && html("b", {}, ` · ${grouped(queued)} waiting`);
      return html("div", { "data-kind": units.kind }, `${grouped(busy)} of ${grouped(units.count)} busy`, waiting);
    });
    const rowsInside = doings.length > 2 ? `${doings.length} rows in the machine` : doings.join(", ");
    byId("loads").replaceChildren(html("div", { title: doings.join("\n") }, rowsInside), ...loads);
    this.track.ariaValueNow = tick;
  }

  showTime(time) {
    byId("cursor").style.left = `${this.x(time) / 10}%`;
  }
}
