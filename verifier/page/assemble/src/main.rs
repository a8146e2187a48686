//! Usage: assemble-page MODULE.wasm OUT.html, in the verifier's folder.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use wasm_bindgen_cli_support::Bindgen;

/// They become one script, in this order.
const SCRIPTS: [&str; 8] = [
    "phrases/en.js",
    "phrases/zh.js",
    "text.js",
    "verdict.js",
    "round.js",
    "players.js",
    "checker.js",
    "main.js",
];

fn main() -> Result<()> {
    let [_, module, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: assemble-page MODULE.wasm OUT.html");
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).no_modules(true)?.remove_name_section(true);
    let mut bound = bindgen.omit_default_module_path(true).generate_output()?;

    let script = SCRIPTS.into_iter().map(source).collect::<Result<Vec<_>>>()?.join("\n");
    let style = source("style.css")?;
    let parts = [
        ("SCRIPT_HASH", STANDARD.encode(Sha256::digest(&script))),
        ("STYLE_HASH", STANDARD.encode(Sha256::digest(&style))),
        ("STYLE", style),
        ("SCRIPT", script),
        ("WORKER", format!("{}\n{}", bound.js(), source("worker.js")?)),
        ("MODULE", STANDARD.encode(bound.wasm_mut().emit_wasm())),
    ];
    let mut page = source("index.html")?;
    for (name, part) in parts {
        let place = format!("{{{{{name}}}}}");
        ensure!(page.matches(&place).count() == 1, "the page must have {place} exactly once");
        ensure!(!part.contains("</") && !part.contains("<!--"), "{name} would end its element");
        page = page.replace(&place, &part);
    }
    fs::write(out, page).with_context(|| format!("{out} cannot be written"))
}

/// A browser hashes a script with its line ends made LF.
fn source(name: &str) -> Result<String> {
    let text = fs::read_to_string(format!("page/{name}"));
    Ok(text.with_context(|| format!("page/{name} cannot be read"))?.replace("\r\n", "\n"))
}
