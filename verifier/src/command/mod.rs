//! The command `roundproof-verify`, with a file for each of its subcommands.

mod audit;
mod evidence;
mod inputs;
mod output;
mod round;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXIT_STATUSES: &str = "\
Exit statuses:
  0  verified
  1  mismatch: the hashes hold, but a verdict or an amount is not what the rules give
     tampered: something is not what was hashed or signed
  2  the input or the arguments are wrong
  3  incomplete: entries, a trusted signature or a quorum are missing, or it could not finish";

/// Checks what Roundproof recorded, without using any of Roundproof's code.
#[derive(Parser)]
#[command(name = "roundproof-verify", version, after_help = EXIT_STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Audit(audit::Arguments),
    Evidence(evidence::Arguments),
}

pub fn run() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Audit(arguments) => audit::run(arguments),
        Command::Evidence(arguments) => evidence::run(arguments),
    };
    ExitCode::from(match outcome {
        Ok(verdict) => verdict.exit_status(),
        Err(error) => {
            output::complain(&error);
            error.exit_status()
        }
    })
}
