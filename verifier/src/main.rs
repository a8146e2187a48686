#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    roundproof_verify::command::run()
}
