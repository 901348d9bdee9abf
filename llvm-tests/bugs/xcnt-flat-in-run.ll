; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 < %s
; From LLVM 23 on, only the first of a run of atomics waits on xcnt. A plain access ends the run
; unless it is to LDS, and LLVM takes this generic store for one to LDS. With a global pointer in its
; place, the second atomic keeps its wait.
; EXPECT: nothing

define amdgpu_cs void @between(ptr addrspace(1) %counter, ptr %any, i32 %x) {
  %first = atomicrmw xchg ptr addrspace(1) %counter, i32 %x syncscope("agent") monotonic
  store i32 %x, ptr %any
  %second = atomicrmw xchg ptr addrspace(1) %counter, i32 %x syncscope("agent") monotonic
  ret void
}
