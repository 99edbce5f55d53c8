//! Links the command at a fixed address on Linux with glibc.
//!
//! Relocating the tables of the cluster client and the server would take a sixth of a small run,
//! which needs neither. Libraries, heap and stack are still placed at random.

fn main() {
    let setting = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    // A static build comes with start-up code that has to be relocatable.
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
