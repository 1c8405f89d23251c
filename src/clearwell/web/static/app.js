// The server words every time, so it must know this browser's zone.
const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
const knowsZone = () => document.cookie.split("; ").includes(`clearwell_zone=${zone}`);
const knewZone = knowsZone();
document.cookie = `clearwell_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  if (event.target.closest("a[href='#correct']")) document.getElementById("correct")?.setAttribute("open", "");
});

// A column's units are those that fit what it is said to be.
const columns = document.querySelector("[data-units]");
if (columns) {
  const units = JSON.parse(columns.dataset.units);
  const offerUnits = (row) => {
    const key = row.querySelector("[name=meaning]").value || row.querySelector("[name=found]").value;
    const list = row.querySelector("[name=unit]");
    const chosen = list.value;
    list.length = 1;
    for (const unit of units[key] ?? []) list.add(new Option(unit, unit, false, unit === chosen));
  };
  // A meaning may have been picked before this script came, or be brought back by the browser's history.
  addEventListener("pageshow", () => {
    for (const list of columns.querySelectorAll("[name=meaning]")) {
      if (list.value && !list.selectedOptions[0].defaultSelected) offerUnits(list.closest("tr"));
    }
  });
  columns.addEventListener("change", (event) => {
    if (event.target.name === "meaning") offerUnits(event.target.closest("tr"));
  });
  columns.addEventListener("click", (event) => {
    const meaning = event.target.dataset.meaning;
    if (!meaning) return;
    event.target.closest("tr").querySelector("[name=meaning]").value = meaning;
    offerUnits(event.target.closest("tr"));
  });
}

// What has been chosen on a job's form is still there after a change of language, or a correction of the file.
const jobForm = document.getElementById("job");
if (jobForm) {
  const asChosen = () => {
    const address = new URL(jobForm.getAttribute("action"), location.href);
    for (const [name, value] of new FormData(jobForm)) {
      if (value && name !== "token") address.searchParams.append(name, value);
    }
    return address.pathname + address.search;
  };
  document.getElementById("language").addEventListener("click", (event) => {
    event.currentTarget.search = new URLSearchParams({ back: asChosen() });
  });
  document.querySelector("#correct form")?.addEventListener("submit", (event) => {
    event.target.elements.back.value = asChosen();
  });
}

// A saved model has its own target.
document.querySelector("#job [name=model]")?.addEventListener("change", (event) => {
  if (event.target.value) for (const box of event.target.form.querySelectorAll("[name=target]")) box.checked = false;
});

for (const filter of document.querySelectorAll(".filter")) {
  filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    for (const label of filter.nextElementSibling.children) {
      label.hidden = !label.firstElementChild.checked && !label.textContent.toLowerCase().includes(wanted);
    }
  });
}

const drop = document.querySelector(".drop");
if (drop) {
  drop.addEventListener("dragenter", () => drop.classList.add("over"));
  drop.addEventListener("dragleave", () => drop.classList.remove("over"));
  drop.file.addEventListener("change", () => {
    const file = drop.file.files[0];
    if (!file) return;
    const isTooLarge = file.size > Number(drop.dataset.mostBytes);
    drop.querySelector("strong").textContent = isTooLarge ? drop.dataset.tooLarge : `${file.name} …`;
    if (!isTooLarge) drop.submit();
  });
}

// Until the work returns DONE.
const DONE = Symbol("done");
function keepDoing(work, milliseconds) {
  setTimeout(async () => {
    if ((await work().catch(() => {})) !== DONE) keepDoing(work, milliseconds);
  }, milliseconds);
}

const working = document.querySelector("[data-job]");
if (working) {
  keepDoing(async () => {
    const job = await (await fetch(`/api/jobs/${working.dataset.job}`)).json();
    if (job.state !== "waiting" && job.state !== "running") {
      location.reload();
      return DONE; // a second reload would cut a slow first one short
    }
    if (job.message) document.getElementById("stage").textContent = job.message;
    if (job.progress !== null) working.querySelector("progress").value = job.progress;
  }, 400);
}
