// Does one job. The bindings that precede this in the page define `wasm_bindgen`.

const MIB = 1 << 20;

// One byte more than a limit shows that a file is over it.
const start = async (file, limit) => new Uint8Array(await file.slice(0, limit + 1).arrayBuffer());

const jobs = {
  async sort(files) {
    const sorted = [];
    for (const file of files) {
      const bytes = await start(file, MIB).catch(() => null);
      sorted.push(bytes ? JSON.parse(wasm_bindgen.sort(bytes)) : { kind: "unreadable" });
    }
    return sorted;
  },

  async check({ evidence, keys, policy, checkpoint }) {
    const bytes = await start(evidence, 512 * MIB).catch(() => null);
    if (!bytes) return { trouble: "unreadable" };
    try {
      return JSON.parse(wasm_bindgen.check(bytes, keys, policy, checkpoint));
    } catch (error) {
      if (typeof error !== "string") throw error;
      return { trouble: "not_evidence", detail: error };
    }
  },
};

onmessage = async ({ data: { module, job, input } }) => {
  try {
    await wasm_bindgen({ module_or_path: module });
    postMessage({ output: await jobs[job](input) });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
