/** Longer than the 200 ms of quiet that VS Code waits for before it redraws a view. */
const redrawMs = 250;

/** Returns a function that runs `work` at once, or when `paceMs` have passed since it last ran. */
export function paced(work: () => void, paceMs = redrawMs): () => void {
  let resting = false;
  let wanted = false;
  const run = () => {
    wanted = resting;
    if (resting) return;
    resting = true;
    setTimeout(() => {
      resting = false;
      if (wanted) run();
    }, paceMs);
    work();
  };
  return run;
}
