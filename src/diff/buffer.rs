//! Pairs each buffer operation with the instruction that LLVM selected for it.
