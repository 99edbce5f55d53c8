//! The `syncproof` command.

fn main() -> std::process::ExitCode {
    syncproof::main()
}
