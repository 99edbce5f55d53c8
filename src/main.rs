//! The `syncproof` command.

use std::io::Write;
use std::process::ExitCode;

// Parsing is mostly small allocations, at which the system allocators are slow, musl's above all.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let status = syncproof::main();
    if status == ExitCode::SUCCESS && std::io::stdout().flush().is_ok() {
        // At an ordinary exit the allocator gives its pages back one by one, which a small run notices.
        signal_hook::low_level::exit(0);
    }
    status
}
