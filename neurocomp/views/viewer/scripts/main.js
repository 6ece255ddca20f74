// Joins the pieces, and gives each action its button and its key.

const LONGEST_PLAY_SECONDS = 60;
const PAN_PIXELS = 80;
const ZOOM_STEP = 1.3;

const replay = new Replay(await unpack(byId("recording").textContent));
const stage = new Stage(byId("stage").querySelector("svg"), replay);
const camera = new Camera(byId("stage"), { onSteer: () => setFollowing(false), onTap: tap });
const player = new Player(replay, { onTick: showTick, onTime: showTime });
const timeline = new Timeline(replay, (tick) => player.seek(tick));
const inspector = new Inspector(replay, { onChoose: reveal, onSeek: (tick) => player.seek(tick) });
new Search(replay, reveal);
let isFollowing = true;

const leadingRow = () => replay.rowsAt(player.tick)[0];

function showTick() {
  const { tick } = player;
  stage.showTick(tick);
  timeline.showTick(tick);
  inspector.showTick(tick, stage.active);
  byId("tick").value = tick;
  byId("play").textContent = player.isPlaying ? "Pause" : "Play";
  byId("row").value = replay.rows.indexOf(leadingRow());
  const cycle = replay.cycleAt(leadingRow(), tick);
  [...byId("cycles").children].forEach((button, each) => (button.ariaPressed = each === cycle));
  if (isFollowing) follow(cycle);
}

function showTime() {
  stage.showTime(player.time);
  timeline.showTime(player.time);
}

function follow(cycle) {
  const band = stage.bands.get(cycle);
  if (!band) return camera.follow([camera.whole]);
  const upToHere = [...stage.bands].filter(([each]) => each <= cycle).map(([, box]) => box);
  const inCycle = stage.active.filter((part) => replay.parts[part].cycle === cycle);
  // Sources all fire as their cycle begins, wherever they stand, so they say little about where the work is.
  const working = inCycle.filter((part) => replay.parts[part].kind !== "source");
  const boxes = (working.length ? working : inCycle).map((part) => stage.parts.get(part).box);
  camera.follow([camera.whole, around(upToHere), band], boxes);
}

function setFollowing(value) {
  byId("follow").ariaPressed = isFollowing = value;
  if (value) showTick();
  showTime();
}

function select(reference) {
  inspector.select(reference);
  const { part = null, primals = [], duals = [] } = inspector.selected ?? {};
  const partners = [...primals, ...duals].map((each) => each.part);
  stage.frame(
    part,
    partners.filter((each) => each !== null),
  );
  inspector.showTick(player.tick, stage.active);
}

function reveal(reference) {
  select(reference);
  camera.centre(stage.parts.get(reference.part).box);
}

function tap(target) {
  const node = target.closest(".part");
  select(node && { part: Number(node.dataset.number), entry: null });
}

function offerSpeeds() {
  const needed = (replay.end - replay.start) / LONGEST_PLAY_SECONDS;
  const speeds = [0.25, 0.5];
  for (let decade = 1; decade <= Math.max(10 * needed, 10); decade *= 10) speeds.push(decade, 2 * decade, 5 * decade);
  player.speed = speeds.find((speed) => speed >= Math.max(needed, 1));
  byId("speed").append(...speeds.map((speed) => new Option(grouped(speed), speed, false, speed === player.speed)));
  byId("speed").addEventListener("change", (event) => (player.speed = Number(event.target.value)));
}

function offerJumps() {
  replay.cycles.forEach(({ name, colour }, cycle) => {
    const jump = () => player.seek(leadingRow().cycleStarts[cycle]);
    const looks = { title: `The start of this cycle (${cycle + 1})`, style: `--colour: ${colour}` };
    byId("cycles").append(html("button", { ...looks, onclick: jump }, name));
    keys[cycle + 1] = jump;
  });
  byId("rows").hidden = replay.rows.length === 1;
  byId("row").append(...replay.rows.map((row, index) => new Option(grouped(row.number), index)));
  byId("row").addEventListener("change", (event) => player.seek(replay.rows[event.target.value].cycleStarts[0]));
  byId("end").textContent = grouped(replay.end);
  Object.assign(byId("tick"), { min: replay.start, max: replay.end });
  byId("tick").style.width = `${String(replay.end).length + 6}ch`;
  byId("tick").addEventListener("focus", () => player.seek(player.tick));
  byId("tick").addEventListener("change", ({ target }) =>
    player.seek(target.value ? Math.round(target.value) : player.tick),
  );
}

const buttons = {
  first: () => player.seek(replay.start),
  back: () => player.seek(player.tick - 1),
  play: () => player.toggle(),
  step: () => player.seek(player.tick + 1),
  last: () => player.seek(replay.end),
  "zoom-in": () => camera.zoom(ZOOM_STEP),
  "zoom-out": () => camera.zoom(1 / ZOOM_STEP),
  fit: () => camera.fit(),
  follow: () => setFollowing(!isFollowing),
};

const keys = {
  " ": buttons.play,
  home: buttons.first,
  end: buttons.last,
  arrowleft: (event) => (event.shiftKey ? player.seek(replay.nearestFiring(player.tick, -1)) : buttons.back()),
  arrowright: (event) => (event.shiftKey ? player.seek(replay.nearestFiring(player.tick, 1)) : buttons.step()),
  "[": () => player.seek(replay.nearestCycleStart(player.tick, -1)),
  "]": () => player.seek(replay.nearestCycleStart(player.tick, 1)),
  t: () => byId("tick").select(),
  w: () => camera.pan(0, -PAN_PIXELS),
  a: () => camera.pan(-PAN_PIXELS, 0),
  s: () => camera.pan(0, PAN_PIXELS),
  d: () => camera.pan(PAN_PIXELS, 0),
  "+": buttons["zoom-in"],
  "=": buttons["zoom-in"],
  "-": buttons["zoom-out"],
  0: buttons.fit,
  f: buttons.follow,
  "/": () => byId("search").select(),
  escape: () => select(null),
};

function press(event) {
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.id === "tick")) event.target.blur();
    return;
  }
  const action = keys[event.key.toLowerCase()];
  // Brackets need AltGr or Option on many keyboards.
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
  if (!action || isShortcut) return;
  event.preventDefault();
  action(event);
}

offerSpeeds();
offerJumps();
for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
// A list that keeps the focus would keep the keys too.
for (const list of document.querySelectorAll("select")) list.addEventListener("change", () => list.blur());
document.addEventListener("keydown", press);
new ResizeObserver(() => setFollowing(isFollowing)).observe(byId("stage"));
setFollowing(true);
camera.arrive();
document.body.classList.add("ready");
