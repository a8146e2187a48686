use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::inputs::{self, TrustArguments};
use super::{EXIT_STATUSES, output};
use crate::audit::{Report, Request};
use crate::export::{self, Source};
use crate::findings::{Error, Verdict};
use crate::location;
use crate::words::Word;

const EXAMPLES: &str = "\
Examples:
  roundproof-verify audit volumes --policy audit.policy
  roundproof export entries --ledger night.ledger | roundproof-verify audit -
  roundproof-verify audit entries.jsonl --pit pit-1 --checkpoint pit-1.note --trust audit.pub

Without a checkpoint and its key, `verified` means only that the ledger agrees with itself.
Old rounds wait in a temporary file, in the folder that TMPDIR names.";

/// Decide every event of a ledger again, and compare with the record byte for byte
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{EXIT_STATUSES}"))]
pub struct Arguments {
    /// A directory of volumes, or what `roundproof export entries` printed, gzipped or not;
    /// - is standard input
    source: PathBuf,

    #[command(flatten)]
    trust: TrustArguments,

    /// Only this pit
    #[arg(long)]
    pit: Option<String>,

    /// A verifier key, or a file of them, that vouches for first controls; may repeat
    #[arg(long, value_name = "KEY")]
    root: Vec<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Verdict, Error> {
    let (trust, checkpoints) = arguments.trust.read()?;
    let roots = inputs::keys("--root", &arguments.root)?;
    let request = Request { pit: arguments.pit, checkpoints, trust, roots };
    let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let report = audit(&arguments.source, &request, cores)?;
    if arguments.json { output::print_json(&report) } else { output::print(lines(&report)) }?;
    Ok(report.verdict())
}

fn audit(path: &Path, request: &Request, cores: NonZeroUsize) -> Result<Report, Error> {
    let source = match path.to_str() {
        Some("-") => Source::stream("Standard input", std::io::stdin())?,
        Some(address) if address.starts_with("s3://") => {
            return Err(Error::BadInput(format!(
                "This verifier uses no network. Copy {address} to a directory first, as with \
                 `aws s3 sync {address} volumes`, and audit that."
            )));
        }
        _ if path.is_dir() => return location::audit(path, request, cores),
        _ => Source::open(path)?,
    };
    export::audit(source, request, cores)
}

fn lines(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(width) = report.pits.iter().map(|pit| pit.pit.chars().count().clamp(3, 64)).max() {
        let row = |pit: &str, events: &str, entries: &str, verdict: &str| {
            format!("{pit:width$}  {events:>11}  {entries:>11}  {verdict}")
        };
        lines.push(row("pit", "events", "entries", "verdict"));
        lines.extend(report.pits.iter().map(|it| {
            row(
                &it.pit,
                &output::grouped(it.events),
                &output::grouped(it.entries),
                it.verdict().word(),
            )
        }));
        lines.push(String::new());
    }
    lines.extend(report.notices().map(output::notice));
    lines.extend(output::verdict(report.verdict(), report.findings(), &report.scope()));
    lines
}
