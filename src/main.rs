fn main() -> std::process::ExitCode {
    visword::cli::run()
}
