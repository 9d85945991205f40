//! The command line is a crate of its own, so that it can be built for size while the benchmark's peers are built for speed.

fn main() -> std::process::ExitCode {
    keepsake_cli::main()
}
