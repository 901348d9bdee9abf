; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 < %s
; s_barrier_signal_isfirst delivers SCC later, on kmcnt; here SCC is read before any s_barrier_wait.
; Right: s_wait_kmcnt 0 between the signal and the instruction that reads SCC.
; EXPECT: nothing
define amdgpu_kernel void @elect(ptr addrspace(1) %out) {
  store i32 0, ptr addrspace(1) %out
  %first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
  %v = select i1 %first, i32 11, i32 22
  %p = getelementptr i32, ptr addrspace(1) %out, i32 8
  store i32 %v, ptr addrspace(1) %p
  call void @llvm.amdgcn.s.barrier.wait(i16 -1)
  ret void
}
declare i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32)
declare void @llvm.amdgcn.s.barrier.wait(i16)
