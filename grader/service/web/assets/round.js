// What a round's pages do with scripts: send a file, and watch it being graded.

const POLL_MS = 1000;

/** @param {HTMLFormElement} form */
function startUploader(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("input"));
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  const alert = /** @type {HTMLElement} */ (form.querySelector("[role=alert]"));
  // Sending one file again after a lost answer must not make a second upload.
  let idempotencyKey = "";
  let sending = false;

  function chosen() {
    idempotencyKey = crypto.getRandomValues(new Uint32Array(4)).join("-");
    alert.textContent = "";
  }

  /**
   * Goes to the upload's page, or returns why the file was refused.
   * @param {File} file
   */
  async function send(file) {
    const { task = "", instance = "", maxBytes } = form.dataset;
    if (file.size > Number(maxBytes)) return "the file is larger than the limit";
    const query = new URLSearchParams({ task, instance, name: file.name });
    const response = await fetch(`/v1/submissions?${query}`, {
      method: "POST",
      headers: { "X-Requested-With": "fetch", "Idempotency-Key": idempotencyKey },
      body: file,
    });
    if (response.status === 401) return "you are signed out; reload the page to sign in";
    const answer = await response.json();
    if (!response.ok) return String(answer.detail);
    location.assign(`/submissions/${answer.id}/`);
    return "";
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const file = input.files?.[0];
    if (!file || sending) return;
    if (!idempotencyKey) chosen();
    sending = true;
    button.textContent = "Uploading…";
    const why = await send(file).catch(() => "no answer came; choose the file and try again");
    alert.textContent = why && `Not uploaded: ${why}.`;
    button.textContent = "Upload";
    sending = false;
  });
  input.addEventListener("change", chosen);

  // On the whole page: a file that missed the box would be opened by the browser, and so run.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    if (event.dataTransfer?.files.length !== 1) {
      alert.textContent = "Drop one file.";
      return;
    }
    input.files = event.dataTransfer.files;
    chosen();
    form.requestSubmit();
  });
  button.disabled = false;
}

/** @param {HTMLElement} notice */
async function watchUpload(notice) {
  const badge = /** @type {Node} */ (document.querySelector("#state .status")?.lastChild);
  let words = "It is safely stored, but the server does not answer just now.";
  const response = await fetch(`/v1/submissions/${notice.dataset.watch}`).catch(() => null);
  const upload = response?.ok && (await response.json().catch(() => null));
  if (response?.status === 401 || upload?.state === "done") {
    location.reload();
    return;
  }
  if (upload) {
    badge.textContent = upload.state;
    const waiting = upload.state === "running" ? "is being graded" : "waits for its turn";
    words = upload.delay
      ? `It is safely stored, and will be tried again: ${upload.delay}.`
      : `It is safely stored, and ${waiting}. The result will appear here.`;
  }
  if (notice.textContent !== words) notice.textContent = words;
  setTimeout(watchUpload, POLL_MS, notice);
}

for (const form of document.forms) {
  if (form.dataset.task) startUploader(form);
}
for (const notice of document.querySelectorAll("p")) {
  if (notice.dataset.watch) watchUpload(notice);
}
