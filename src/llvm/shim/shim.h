// What the parts of the shim share. The Rust side of each declaration is in ../ffi.rs.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

namespace llvm {
class AAResults;
class MachineFunction;
class MachineModuleInfo;
} // namespace llvm

// A borrowed Rust string or byte slice.
struct Str {
  const char *Data;
  size_t Size;
  llvm::StringRef ref() const { return {Data, Size}; }
};

inline Str str(llvm::StringRef Text) { return {Text.data(), Text.size()}; }

// A Rust `Vec<u8>`.
struct Bytes;
extern "C" void wavediff_append(Bytes *Out, Str Text);

class BytesStream : public llvm::raw_pwrite_stream {
  Bytes *Out;
  uint64_t Written = 0;
  void write_impl(const char *Data, size_t Size) override {
    wavediff_append(Out, {Data, Size});
    Written += Size;
  }
  // Only object files seek.
  void pwrite_impl(const char *, size_t, uint64_t) override {}
  uint64_t current_pos() const override { return Written; }

public:
  explicit BytesStream(Bytes *Out) : Out(Out) {}
  ~BytesStream() override { flush(); }
};

// A function while the pipeline is paused at one of our taps.
struct Live {
  llvm::MachineFunction &MF;
  llvm::MachineModuleInfo &Module;
  // Null where the pipeline computes no alias analysis.
  llvm::AAResults *Aliases;
};
