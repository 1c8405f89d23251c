// The monitor's pages keep themselves fresh, and say so when they cannot.
const live = document.getElementById("live");
if (live) {
  const REFRESH_MS = 15_000;
  const drawn = live.dataset.drawn;

  async function renew() {
    let reply, newer;
    try {
      reply = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_MS) });
      newer = parsePage(await reply.text());
    } catch {
      reply = null;
    }
    const isLost = !reply?.ok || reply.redirected || !newer.getElementById("live");
    document.getElementById("site-offline").hidden = !isLost;
    if (isLost) return live.classList.add("doubted");
    patchPage(newer);
    const isTyping = [...document.querySelectorAll("details[open] input:not([type=hidden])")].some((box) => box.value);
    if (live.dataset.drawn !== drawn && !isTyping) location.reload(); // for the chart
  }

  document.addEventListener("visibilitychange", () => document.hidden || renew());
  addEventListener("pageshow", (event) => event.persisted && renew());
  keepDoing(renew, REFRESH_MS);
}
