// The panel at the side: the selected automaton or folded part, or else the circuit's text.

const KIND_NAMES = { branch: "branch point" };
const MOST_MISHAPS_LISTED = 8;
const MOST_LINES_LISTED = 40;

class Inspector {
  /** `onChoose` takes a reference, {part, entry}, and `onSeek` a tick. */
  constructor(replay, { onChoose, onSeek }) {
    Object.assign(this, { replay, onChoose, onSeek, selected: null });
    const lines = Object.keys(replay.lines).map(Number);
    this.listing = new Map(lines.slice(0, MOST_LINES_LISTED).map((line) => [line, this.line(line)]));
    byId("listing").append(...this.section("Circuit", [...this.listing.values()]));
    const mishaps = replay.mishaps().slice(0, MOST_MISHAPS_LISTED);
    byId("mishaps").append(
      ...this.section("Overflowed, or not finite", this.table(mishaps.map((each) => this.mishap(each)))),
    );
  }

  /** What a reference stands for. A part that is not folded stands for its one automaton. */
  resolve({ part, entry }) {
    const whole = this.replay.parts[part];
    return entry === null && whole.openedBy !== null ? whole : this.replay.automata[entry ?? whole.members[0]];
  }

  select(reference) {
    this.selected = reference && this.resolve(reference);
    byId("welcome").hidden = Boolean(reference);
    byId("inspector").hidden = !reference;
    byId("inspector").parentElement.scrollTop = 0;
  }

  showTick(tick, activeParts) {
    const { replay, selected } = this;
    if (!selected) {
      const active = new Set(activeParts.flatMap((part) => replay.parts[part].lines));
      for (const [line, node] of this.listing) node.classList.toggle("active", active.has(line));
      return;
    }
    const rows = replay.rowsAt(tick);
    const contents = selected.entry === null ? this.folded(selected, rows, tick) : this.single(selected, rows, tick);
    byId("inspector").replaceChildren(...contents.flat().filter(Boolean));
  }

  single(automaton, rows, tick) {
    const { entry, kind, operands, fanIn } = automaton;
    const part = this.replay.parts[automaton.part];
    const row = rows.findLast((each) => each.firings.fired[entry] <= tick) ?? rows[0];
    const { ready, fired, arrival } = row.firings;
    const ofRow = this.replay.rows.length > 1 ? ` in row ${row.number}` : "";
    const captions = part.openedBy === null ? part.captions : [automaton.caption];
    const omitted = fanIn > operands.length && this.quiet(`and ${grouped(fanIn - operands.length)} more`);
    const ticks = { "has all its tokens": ready, fires: fired, "its result arrives": arrival };
    return [
      this.title(automaton.name, captions, [automaton.function, KIND_NAMES[kind] ?? kind], part.cycle),
      rows.map((each) => this.state(each, entry, tick, rows.length > 1)),
      this.section(
        `Operands${ofRow}`,
        this.table(operands.map((_, port) => this.operand(automaton, port, row, tick))),
        omitted,
      ),
      this.section(`Result${ofRow}`, html("p", { id: "result" }, this.value(row, entry, tick))),
      this.section("Ticks", this.table(Object.entries(ticks).map(([what, when]) => [what, this.tick(when[entry])]))),
      this.relatives(automaton, [automaton.line]),
      this.section("Folded into", part.openedBy !== null && html("p", {}, this.link(part))),
    ];
  }

  folded(part, rows, tick) {
    const { replay } = this;
    const row = rows.findLast((each) => replay.census(each, part.part, tick).fired) ?? rows[0];
    const census = replay.census(row, part.part, tick);
    const counts = Object.entries(STATES)
      .filter(([state]) => census[state])
      .map(([state, words]) => [[html("i", { "data-state": state }), words], grouped(census[state])]);
    const range = part.kind && census.fired === part.size && [["values", row.firings.ranges[part.part]]];
    const members = part.members.map((entry) => [this.link(replay.automata[entry]), this.value(row, entry, tick)]);
    const omitted = part.size > members.length && this.quiet(`and ${grouped(part.size - members.length)} more`);
    const what = [grouped(part.size), PLURALS[part.kind] ?? (part.kind ? "sources" : "automata and sources")];
    return [
      this.title(part.name, part.captions, [...what, part.shape && `[${part.shape}]`], part.cycle),
      this.section(
        replay.rows.length > 1 ? `In row ${row.number}` : "Now",
        this.table(
          [["have fired", `${grouped(census.fired)} of ${grouped(part.size)}`], ...counts, ...(range || [])],
          "census",
        ),
      ),
      this.relatives(part, part.lines),
      this.section("To unfold it, run again with", html("div", { class: "code" }, `--open ${part.openedBy}`)),
      this.section("Members", this.table(members, "members"), omitted),
    ];
  }

  title(name, captions, words, cycle) {
    const known = captions.filter((caption) => caption && caption !== name.replaceAll(" ", ""));
    return [
      html("h2", {}, known.join(", ") || name),
      known.length && html("p", { id: "name" }, name),
      this.quiet(`${words.filter(Boolean).join(" ")} · ${this.replay.cycles[cycle].name}`),
    ];
  }

  state(row, entry, tick, namesRow) {
    const state = this.replay.stateOf(row, entry, tick);
    const words = state === "overflowed" ? row.firings.mishap[entry] : STATES[state];
    return html("p", { class: "state" }, html("i", { "data-state": state }), namesRow && `row ${row.number}: `, words);
  }

  operand(automaton, port, row, tick) {
    const operand = automaton.operands[port];
    const place = automaton.firstOperand + port;
    const sign = operand.sign < 0 ? "− " : automaton.kind === "summator" && "+ ";
    const value =
      row.firings.operandTicks[place] <= tick
        ? html("span", { class: "operand" }, row.firings.operands[place])
        : html("span", { class: "quiet" }, "not yet");
    return [[sign, this.link(operand), operand.latched && html("span", { class: "quiet" }, " latched")], value];
  }

  value(row, entry, tick) {
    const { fired, value, mishap } = row.firings;
    if (tick < fired[entry]) return html("span", { class: "quiet" }, "not yet");
    return html("span", { class: mishap[entry] ? "alarm" : "" }, value[entry]);
  }

  relatives({ primals, duals }, lines) {
    const links = (references, id) =>
      references.length &&
      html(
        "div",
        { id },
        references.map((each) => html("p", {}, this.link(each))),
      );
    const known = lines.filter((line) => line in this.replay.lines).slice(0, MOST_LINES_LISTED);
    return [
      ...this.section(
        "Source",
        known.map((line) => this.line(line)),
      ),
      ...this.section("The dual of", links(primals, "primals")),
      ...this.section("Its dual", links(duals, "duals")),
    ];
  }

  mishap({ row, part, tick }) {
    const { mishap, fired } = row.firings;
    const entry = part.members.find((each) => mishap[each] && fired[each] === tick);
    const culprit = this.replay.automata[entry] ?? part;
    const show = () => {
      this.onSeek(tick);
      this.onChoose(culprit);
    };
    return [html("button", { onclick: show }, culprit.name), `tick ${grouped(tick)}`];
  }

  link(reference) {
    if (reference.part === null) return reference.name;
    return html("button", { onclick: () => this.onChoose(reference) }, reference.name);
  }

  tick(tick) {
    return html("button", { onclick: () => this.onSeek(tick) }, grouped(tick));
  }

  line(number) {
    const text = html("span", {}, this.replay.lines[number]);
    return html("div", { class: "code" }, html("span", { class: "quiet" }, String(number)), text);
  }

  quiet(text) {
    return html("p", { class: "quiet" }, text);
  }

  table(rows, role = "") {
    const cells = (row) => row.map((cell) => html("td", {}, cell));
    return (
      rows.length &&
      html(
        "table",
        { class: role },
        rows.map((row) => html("tr", {}, cells(row))),
      )
    );
  }

  /** Nothing, if there is nothing to put under the heading. */
  section(heading, ...contents) {
    const present = contents.flat().filter(Boolean);
    return present.length ? [html("h3", {}, heading), ...present] : [];
  }
}
