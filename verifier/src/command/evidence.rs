use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::inputs::TrustArguments;
use super::{EXIT_STATUSES, output, round};
use crate::evidence::{self, LARGEST_EVIDENCE, Report};
use crate::findings::{Error, Verdict};

const EXAMPLES: &str = "\
Examples:
  roundproof-verify evidence r42.json --trust audit.pub
  roundproof-verify evidence r42.json --policy audit.policy --checkpoint cosigned.note

The file holds its own checkpoint. A --checkpoint of the same size adds its signatures to that
one, or shows that two histories were signed. One of another size cannot be used.";

/// Check one round's evidence file, and decide the round again
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{EXIT_STATUSES}"))]
pub struct Arguments {
    /// What `roundproof evidence` wrote; - is standard input
    file: PathBuf,

    #[command(flatten)]
    trust: TrustArguments,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Verdict, Error> {
    let (trust, checkpoints) = arguments.trust.read()?;
    let remedy = "Evidence proves nothing without the ledger's key. Give --trust or --policy.";
    let trust = trust.ok_or_else(|| Error::BadInput(remedy.to_owned()))?;
    let (name, file) = read(&arguments.file)?;
    let report = evidence::verify(&name, file, &trust, &checkpoints)?;
    if arguments.json { output::print_json(&report) } else { output::print(lines(&report)) }?;
    Ok(report.verdict())
}

fn read(path: &Path) -> Result<(String, Vec<u8>), Error> {
    let mut bytes = Vec::new();
    let mut take =
        |from: &mut dyn Read| from.take(LARGEST_EVIDENCE as u64 + 1).read_to_end(&mut bytes);
    let (name, taken) = match path.to_str() {
        Some("-") => ("Standard input".to_owned(), take(&mut io::stdin())),
        _ => (path.display().to_string(), File::open(path).and_then(|mut file| take(&mut file))),
    };
    taken.map_err(|cause| Error::BadInput(format!("{name} cannot be read: {cause}.")))?;
    Ok((name, bytes))
}

/// The verdict comes last, where it stays on the screen after a large round.
fn lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(report.warning().into_iter().flat_map(|warning| [warning, String::new()]));
    lines.extend(report.outcome.iter().flat_map(round::lines));
    lines.extend(report.notices.iter().map(output::notice));
    lines.extend(output::verdict(report.verdict(), &report.findings, &report.scope()));
    lines
}
