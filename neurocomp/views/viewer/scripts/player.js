// The clock. Time runs on between ticks so that tokens can move; at rest it stands in the middle of a tick.

const STEP_MILLISECONDS = 260;

class Player {
  /** `onTick` is called when the tick changes or play starts or stops, and `onTime` for every frame. */
  constructor({ start, end }, { onTick, onTime }) {
    Object.assign(this, { start, end, onTick, onTime });
    this.tick = start;
    this.time = start + 0.5;
    this.speed = 1;
    this.isPlaying = false;
  }

  /** The state changes at once. After a step of one tick, the tokens still glide to their places. */
  seek(wanted) {
    const tick = clamp(wanted, this.start, this.end);
    const lag = Math.abs(tick - this.tick) === 1 && !STILL.matches ? (this.tick - tick) / 2 : 0;
    this.isPlaying = false;
    this.tick = tick;
    this.onTick();
    const began = performance.now();
    this.animate((now) => {
      const left = clamp(1 - (now - began) / STEP_MILLISECONDS, 0, 1);
      this.time = tick + 0.5 + lag * left;
      return lag !== 0 && left > 0;
    });
  }

  toggle() {
    if (this.isPlaying) return this.seek(this.tick);
    if (this.tick === this.end) this.time = this.tick = this.start;
    this.isPlaying = true;
    this.onTick();
    let before = performance.now();
    this.animate((now) => {
      // A tab that was hidden takes up where it stopped.
      const seconds = clamp((now - before) / 1000, 0, 0.25);
      before = now;
      this.time = Math.min(this.time + seconds * this.speed, this.end + 0.5);
      this.isPlaying = this.time < this.end + 0.5;
      if (this.tick !== Math.floor(this.time) || !this.isPlaying) {
        this.tick = Math.floor(this.time);
        this.onTick();
      }
      return this.isPlaying;
    });
  }

  /** Calls `advance` now, and then for every frame for as long as it returns true. */
  animate(advance) {
    cancelAnimationFrame(this.request);
    const frame = (now) => {
      if (advance(now)) this.request = requestAnimationFrame(frame);
      this.onTime();
    };
    frame(performance.now());
  }
}
