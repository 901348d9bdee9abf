fn main() -> std::process::ExitCode {
    wavediff::main()
}
