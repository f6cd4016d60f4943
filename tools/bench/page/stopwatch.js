// Goes at the end of a page. Logs when the page is drawn, and how long two selections take.

/** @returns {Promise<number>} The time at which the browser has drawn the next frame. */
function nextFrame() {
  return new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))),
  );
}

/** @param {() => void} action */
async function timeUntilDrawn(action) {
  const start = await nextFrame();
  action();
  return Math.round((await nextFrame()) - start);
}

addEventListener("load", async () => {
  while (document.querySelector("[aria-busy]")) await nextFrame();
  const ready = Math.round(await nextFrame());
  const enter = new KeyboardEvent("keydown", { key: "Enter" });
  const time = await timeUntilDrawn(() =>
    document.querySelector(".heat-map")?.dispatchEvent(enter),
  );
  const click = new MouseEvent("click", { bubbles: true });
  const row = await timeUntilDrawn(() => document.querySelector(".rows td")?.dispatchEvent(click));
  const selected = document.querySelectorAll(".chip").length === 2;
  console.log(`stopwatch ${selected ? `${ready} ${time} ${row}` : "failed"} end`);
});
