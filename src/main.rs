//! The program, which only calls the library.

/// It also replaces `malloc` for the linked LLVM, which spends a tenth of its time there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    wavediff::main()
}
