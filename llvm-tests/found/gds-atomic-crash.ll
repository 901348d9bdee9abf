; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 < %s
; From gfx10 on, LLVM crashes on this atomic in GDS.
; EXPECT: error llvm-crash on gfx1030
define amdgpu_cs i32 @ticket(ptr addrspace(2) %counter) {
  %old = atomicrmw xchg ptr addrspace(2) %counter, i32 0 monotonic
  ret i32 %old
}
