// Opens the compressed bundles of HIP fat binaries. The Rust side is in ../disassemble.rs.

#include "shim.h"

#include "llvm/Object/OffloadBundle.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

// Writes the plain bundle, or else the reason.
extern "C" bool wavediff_decompress_bundle(Str Compressed, Bytes *Out) {
  auto Input = MemoryBuffer::getMemBuffer(Compressed.ref(), "", /*RequiresNullTerminator=*/false);
  auto Plain = object::CompressedOffloadBundle::decompress(*Input);
  if (!Plain) {
    wavediff_append(Out, str(toString(Plain.takeError())));
    return false;
  }
  wavediff_append(Out, str((*Plain)->getBuffer()));
  return true;
}
