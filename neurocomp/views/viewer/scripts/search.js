// Finding a part or an automaton by its own name, or by the name of the value that it gives.

const MOST_MATCHES = 12;

/** Lets a name be typed on any keyboard: dE/dw and grad(w) both find ∂E/∂w. */
function plain(name) {
  const typed = name.normalize("NFKC").toLowerCase().replaceAll("∂", "d").replaceAll(" ", "");
  return typed.replace(/^grad\(([^)]*)\)?/, "/d$1").replace(/^back.back\(([^)]*)\)?/, "dh2/d$1");
}

class Search {
  constructor(replay, onChoose) {
    this.onChoose = onChoose;
    this.input = byId("search");
    this.list = byId("matches");
    const members = replay.automata.filter((automaton) => replay.parts[automaton.part].openedBy !== null);
    this.names = [...replay.parts.filter(Boolean), ...members].flatMap((target) => {
      const names = [...(target.captions ?? [target.caption]), target.name].filter(Boolean);
      const cycle = replay.cycles[replay.parts[target.part].cycle].name;
      return names.map((name) => ({ name, key: plain(name), target, cycle }));
    });
    this.input.addEventListener("input", () => this.find());
    this.input.addEventListener("focus", () => this.find());
    this.input.addEventListener("blur", () => (this.list.hidden = true));
    this.input.addEventListener("keydown", (event) => this.press(event));
  }

  /** Whole names come first, then those that start with what was typed, then the rest. */
  find() {
    const wanted = plain(this.input.value);
    const rank = ({ name, key }) =>
      name === this.input.value ? 0 : key === wanted ? 1 : key.startsWith(wanted) ? 2 : 3;
    const found = this.names.filter(({ key }) => key.includes(wanted)).sort((a, b) => rank(a) - rank(b));
    const seen = new Set();
    this.matches = found.filter(({ target }) => !seen.has(target) && seen.add(target)).slice(0, MOST_MATCHES);
    this.list.hidden = !wanted;
    this.point(0);
  }

  point(index) {
    this.index = clamp(index, 0, this.matches.length - 1);
    const option = (match, place) => {
      const choose = (event) => {
        event.preventDefault();
        this.choose(match);
      };
      const attributes = { role: "option", "aria-selected": place === this.index, onpointerdown: choose };
      return html("li", attributes, match.name, html("small", {}, match.cycle));
    };
    const nothing = html("li", { class: "quiet" }, "No such name is listed.");
    this.list.replaceChildren(...(this.matches.length ? this.matches.map(option) : [nothing]));
  }

  press(event) {
    if (event.key === "ArrowDown") this.point(this.index + 1);
    else if (event.key === "ArrowUp") this.point(this.index - 1);
    else if (event.key === "Enter" && this.matches.length) this.choose(this.matches[this.index]);
    else return;
    event.preventDefault();
  }

  choose({ target }) {
    this.input.blur();
    this.onChoose(target);
  }
}
