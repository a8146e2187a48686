// Each job has a worker of its own, so the page stays alive, and nothing outlasts a check.

let parts;

function unpack() {
  const source = new Blob([byId("worker").textContent], { type: "text/javascript" });
  const address = URL.createObjectURL(source);
  const policy = window.trustedTypes?.createPolicy("checker", { createScriptURL: () => address });
  return {
    script: policy ? policy.createScriptURL("") : address,
    module: Uint8Array.from(atob(byId("module").textContent), (byte) => byte.charCodeAt(0)),
  };
}

/** Gives the output of one of the worker's jobs. A job that is aborted never answers. */
function ask(job, input, signal) {
  return new Promise((resolve, reject) => {
    parts ??= unpack();
    const worker = new Worker(parts.script);
    signal?.addEventListener("abort", () => worker.terminate());
    worker.onerror = worker.onmessageerror = worker.onmessage = ({ data, message }) => {
      worker.terminate();
      if (signal?.aborted) return;
      if (data?.output) resolve(data.output);
      else reject(data?.error ?? message);
    };
    worker.postMessage({ module: parts.module, job, input });
  });
}
