// The live console: it keeps itself fresh, says so when it cannot, and sends commands without leaving the page.
const panel = document.getElementById("console");
if (panel) {
  const REFRESH_MS = 2000;
  const TRENDS_MS = 15_000;
  const PATIENCE_MS = 8000; // a page that has not been refreshed for this long is no longer believed
  const language = document.documentElement.lang;
  let refreshedAt = Date.now();
  let turnsBegun = 0;
  let turnShown = 0;
  let isSending = false;

  // `why` is "offline" or "expired": the id of the line that takes the place of the plant's state.
  function doubt(why) {
    panel.classList.add("doubted");
    for (const line of ["offline", "expired"]) document.getElementById(line).hidden = line !== why;
    for (const mode of panel.querySelectorAll(".mode")) mode.textContent = panel.dataset.unknownMode;
    panel.querySelector("dialog")?.close();
    document.title = document.getElementById(why).textContent;
  }

  async function refresh() {
    const turn = ++turnsBegun;
    let reply, html;
    try {
      reply = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
      html = await reply.text();
    } catch {
      reply = null;
    }
    if (turn < turnShown) return; // an older answer must not undo a newer one
    turnShown = turn;
    if (!reply?.ok) return doubt("offline");
    refreshedAt = Date.now();
    if (reply.redirected) return doubt("expired");
    patchPage(parsePage(html));
    panel.classList.remove("doubted");
    for (const line of ["offline", "expired"]) document.getElementById(line).hidden = true;
    showQuestion();
  }

  function showQuestion() {
    const dialog = panel.querySelector("dialog");
    if (dialog && !dialog.open && !isSending && !panel.classList.contains("doubted")) dialog.showModal();
  }

  function follow(command) {
    const address = new URL(location.href);
    if (command) address.searchParams.set("command", command);
    else address.searchParams.delete("command");
    history.replaceState(null, "", address);
    return refresh();
  }

  function tellUnsent(text) {
    const notice = document.getElementById("unsent");
    notice.querySelector("span").textContent = text;
    notice.hidden = !text;
  }

  async function send(fields) {
    let reply;
    try {
      const options = { method: "POST", body: fields, signal: AbortSignal.timeout(40_000) };
      reply = await fetch(`/console?lang=${language}`, options);
    } catch {
      tellUnsent(panel.dataset.noAnswer);
      return null;
    }
    const command = new URL(reply.url).searchParams.get("command");
    if (command) tellUnsent("");
    else tellUnsent(parsePage(await reply.text()).querySelector(".error")?.textContent ?? panel.dataset.notSent);
    return command;
  }

  panel.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    panel.setAttribute("aria-busy", "true");
    try {
      await follow(await send(new URLSearchParams(new FormData(event.target, event.submitter))));
      const usedField = document.getElementById("notice")?.dataset.clears;
      if (usedField) document.getElementById(usedField)?.form.reset();
    } finally {
      isSending = false;
      panel.removeAttribute("aria-busy");
      showQuestion();
    }
  });

  panel.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    // The second click of a double click may land on whatever the first one brought under the pointer.
    if (button && (event.detail > 1 || button.ariaDisabled === "true")) return event.preventDefault();
    if (event.target.closest(".dismiss")) {
      event.preventDefault();
      tellUnsent("");
      follow(null);
    }
  });

  const withdraw = (event) => event.target.querySelector("[value=no]").click();
  panel.addEventListener("cancel", withdraw, { capture: true });

  // A phone that wakes, or a page brought back from history, still shows what was true when it was left.
  function wake() {
    if (document.hidden) return;
    if (Date.now() - refreshedAt > PATIENCE_MS) doubt("offline");
    refresh();
  }
  document.addEventListener("visibilitychange", wake);
  addEventListener("pageshow", wake);

  showQuestion();
  keepDoing(refresh, REFRESH_MS);
  loadTrends().catch(() => {});
  keepDoing(loadTrends, TRENDS_MS);
}
