fn main() -> std::process::ExitCode {
    squad::cli::main()
}
