; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; After a page fault the whole run of loads starts again. By then the last load may have overwritten
; the address of the first. LLVM ends a run with an s_nop if the two are at most five places apart.
; The attribute stands for whatever keeps LLVM from seeing the run before it allocates registers.
; EXPECT: error missing-wait-state in gather on gfx900 from replay-long-run
define i32 @gather(ptr addrspace(1) %p, ptr addrspace(1) %q) "amdgpu-max-memory-clause"="1" {
  %x0 = load i32, ptr addrspace(1) %p
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %q1 = getelementptr i32, ptr addrspace(1) %q, i32 8
  %x1 = load i32, ptr addrspace(1) %q1
  %q2 = getelementptr i32, ptr addrspace(1) %q, i32 16
  %x2 = load i32, ptr addrspace(1) %q2
  %q3 = getelementptr i32, ptr addrspace(1) %q, i32 24
  %x3 = load i32, ptr addrspace(1) %q3
  %q4 = getelementptr i32, ptr addrspace(1) %q, i32 32
  %x4 = load i32, ptr addrspace(1) %q4
  %q5 = getelementptr i32, ptr addrspace(1) %q, i32 40
  %x5 = load i32, ptr addrspace(1) %q5
  %q6 = getelementptr i32, ptr addrspace(1) %q, i32 48
  %x6 = load i32, ptr addrspace(1) %q6
  call void asm sideeffect "; use", "{v4},{v5},{v6},{v7},{v8},{v9}"(i32 %x0, i32 %x1, i32 %x2, i32 %x3, i32 %x4, i32 %x5)
  ret i32 %x6
}
